package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/plain"
)

const (
	chromeLogList = "https://www.gstatic.com/ct/log_list/v3/log_list.json"
	defaultCTSize = 100_000_000
	// leastCTSize leaves room for tiles after the log list and the checkpoints.
	leastCTSize = 1_000_000
	maxLogs     = 200
)

// certificateLogs is the list ct:, the names in Certificate Transparency logs that match a pattern.
type certificateLogs struct {
	name string
	// size is how many bytes one reading may download.
	size    int64
	pattern pattern
	// source is a log's monitoring prefix or, if it ends in .json, a log list.
	source *url.URL
}

var (
	ctURL  = regexp.MustCompile(`(?i)(^|:)(https?://.*)$`)
	ctSize = regexp.MustCompile(`(?i)^[\d.,_]+ ?([kmgt]i?b?|b)?$`)
)

// parseCT reads SIZE:PATTERN:URL, of which any may be left out.
func parseCT(text string) (list certificateLogs, err error) {
	list = certificateLogs{name: "ct:" + text, size: defaultCTSize}
	source := chromeLogList
	at := ctURL.FindStringSubmatchIndex(text)
	if at != nil {
		list.name, text, source = "ct:"+text[:at[4]], text[:at[0]], text[at[4]:]
	}
	if list.source, err = parseService(source, "the URL of the log or the log list is not well-formed"); err != nil {
		return list, err
	}
	if at != nil {
		list.name += publicName(list.source)
	}
	list.source.Path = strings.TrimSuffix(strings.TrimRight(list.source.Path, "/"), "/checkpoint")

	parts := strings.FieldsFunc(text, func(r rune) bool { return r == ':' })
	if i := slices.IndexFunc(parts, ctSize.MatchString); i >= 0 {
		size, err := humanize.ParseBytes(parts[i])
		// ct:5000000 or ct:5M may be meant as a number of certificates.
		if err != nil || size < leastCTSize || size > math.MaxInt64 || !strings.HasSuffix(strings.ToLower(parts[i]), "b") {
			return list, errors.New("the size is how much to download: at least 1MB, with its unit, as in ct:500MB")
		}
		list.size, parts = int64(size), slices.Delete(parts, i, i+1)
	}
	if len(parts) > 1 {
		return list, errors.New("write ct:SIZE:PATTERN:URL or any of the three, as in ct:500MB or ct:2GB:mcp,*.gov")
	}
	list.pattern, err = parsePattern(cmp.Or(strings.Join(parts, ""), agentWords))
	return list, err
}

func (l certificateLogs) open(c *client, remote *domains.Remote) (io.ReadCloser, error) {
	state, err := loadCTState(c.web.StatePrefix, l.pattern.String()+" in "+publicName(l.source))
	if err != nil {
		return nil, err
	}
	scan := &ctScan{certificateLogs: l, client: c, state: state}
	if err := scan.findLogs(); err != nil {
		return nil, err
	}
	c.web.Log.Info().Msgf("ct: downloading up to %s from %s; names and positions are kept in %s",
		humanize.Bytes(uint64(l.size)), plain.Count(len(scan.logs), "log"), plain.Line(state.path))
	err = scan.run()
	// A tile that is lost for good must not withhold the names that were found before.
	stuck := errors.Is(err, errNoLogRead) && len(state.earlier) > 0 && slices.ContainsFunc(scan.logs, func(log *tiledLog) bool { return log.size > 0 })
	remote.Notes = scan.notes()
	if stuck || errors.Is(err, errTooManyNames) {
		remote.Incomplete, remote.Notes = err, append(remote.Notes, "incomplete: "+err.Error())
	} else if err != nil {
		return nil, err
	}
	names := state.names()
	if len(names) == 0 {
		return nil, fmt.Errorf("no name matches %s; the same command reads further\n%s", l.pattern, strings.Join(remote.Notes, "\n"))
	}
	return io.NopCloser(strings.NewReader(strings.Join(names, "\n") + "\n")), nil
}

// logList is the part of Chrome's log list, version 3, that names tiled logs.
type logList struct {
	Operators []struct {
		TiledLogs []struct {
			MonitoringURL string `json:"monitoring_url"`
			State         *struct {
				Usable    *struct{} `json:"usable"`
				Qualified *struct{} `json:"qualified"`
			} `json:"state"`
			// Expiry bounds the expiry dates of the certificates that the log takes.
			Expiry struct {
				End time.Time `json:"end_exclusive"`
			} `json:"temporal_interval"`
		} `json:"tiled_logs"`
	} `json:"operators"`
}

// findLogs chooses the logs that take new certificates.
func (s *ctScan) findLogs() error {
	if !strings.HasSuffix(s.source.Path, ".json") {
		s.logs = []*tiledLog{{name: publicName(s.source), prefix: s.source}}
		return nil
	}
	list, err := call[logList](s.client, s.source, nil)
	if err != nil {
		return fmt.Errorf("the log list: %w", err)
	}
	for _, operator := range list.Operators {
		for _, listed := range operator.TiledLogs {
			if listed.State != nil && listed.State.Usable == nil && listed.State.Qualified == nil ||
				!listed.Expiry.End.IsZero() && listed.Expiry.End.Before(time.Now()) {
				continue
			}
			log := &tiledLog{name: "a log in the list", err: errors.New("its monitoring_url is no https URL")}
			if u, err := parseService(strings.TrimRight(listed.MonitoringURL, "/"), "no URL"); err == nil && (u.Scheme == "https" || s.source.Scheme == "http") {
				log = &tiledLog{name: publicName(u), prefix: u}
			}
			if !slices.ContainsFunc(s.logs, func(other *tiledLog) bool { return other.name == log.name }) {
				s.logs = append(s.logs, log)
			}
			if len(s.logs) > maxLogs {
				return fmt.Errorf("the log list has more logs than the limit of %d", maxLogs)
			}
		}
	}
	if len(s.logs) == 0 {
		return errors.New("the log list names no tiled log that takes new certificates")
	}
	return nil
}

func (s *ctScan) notes() []string {
	var failed []string
	var read, fromData int
	var gaps int64
	for _, log := range s.logs {
		if log.err != nil {
			failed = append(failed, fmt.Sprintf("failed, and left for next time: %s: %v", log.name, log.err))
		}
		if log.tilesRead > 0 {
			read++
		}
		if log.dataOnly {
			fromData++
		}
		if known := s.state.read[log.name]; len(known) > 0 {
			gaps += known.missing(span{known[0].Start, log.size})
		}
	}
	certificates := "no new certificates"
	if read > 0 {
		certificates = plain.Count(s.certificates, "certificate") + " from " + plain.Count(read, "log")
	}
	notes := []string{
		fmt.Sprintf("downloaded %s (limit %s): %s", humanize.Bytes(uint64(s.downloaded())), humanize.Bytes(uint64(s.size)), certificates),
		fmt.Sprintf("names that match %s: %d new, which come first, and %d from earlier readings", s.pattern, len(s.state.fresh), len(s.state.earlier)),
	}
	if fromData > 0 {
		notes = append(notes, "read from the larger data tiles, for lack of names tiles: "+plain.Count(fromData, "log"))
	}
	if gaps > 0 {
		notes = append(notes, fmt.Sprintf("not yet read, though newer than some that were: %s", plain.Count(int(gaps), "certificate")))
	}
	if s.malformed > 0 {
		notes = append(notes, fmt.Sprintf("malformed certificates left out: %d", s.malformed))
	}
	return append(notes, failed...)
}
