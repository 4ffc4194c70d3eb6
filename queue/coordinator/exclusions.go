package coordinator

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	exclusionsPoll = 500 * time.Millisecond
	maxExclusions  = 32 << 20
)

// Exclusions are the opt-outs of a run: those that its store has kept, and those of a file that is read
// again when it changes. They only grow. The zero value has no file.
type Exclusions struct {
	// Reset drops those that the store has kept, so that the file's alone apply.
	Reset bool

	path string
	// file is its text, and read its state, when it was last read; seen is its state when last looked at.
	file       string
	read, seen fileState

	kept store.Exclusions
	// text is all that is in force, as workers get it.
	text   []byte
	digest string
	parsed *domains.Exclusions

	writer  *store.Writer
	unsaved bool
}

type fileState struct {
	size     int64
	modified int64
}

// OpenExclusions reads the file.
func OpenExclusions(path string) (*Exclusions, error) {
	e := &Exclusions{path: path}
	e.read = e.state()
	return e, e.load()
}

// Parsed returns the exclusions that are in force.
func (e *Exclusions) Parsed() *domains.Exclusions { return e.parsed }

// Inherit adds the opt-outs that a store has kept, unless Reset is set.
func (e *Exclusions) Inherit(s *store.Store) error {
	if e.Reset {
		return nil
	}
	kept, err := s.Exclusions()
	if err != nil {
		return err
	}
	return e.add(kept)
}

// keepIn makes the store's opt-outs and these the same, now and whenever the file adds some.
func (e *Exclusions) keepIn(writer *store.Writer, log zerolog.Logger) error {
	if err := e.Inherit(writer.Store); err != nil {
		return err
	}
	own, _ := domains.ParseExclusions(strings.NewReader(e.file))
	if more := e.parsed.Len() - own.Len(); more > 0 {
		log.Info().Msgf("opt-outs that the store has kept from earlier stay in force: %d", more)
	}
	e.writer = writer
	if e.path == "" && !e.Reset {
		return nil
	}
	return writer.SaveExclusions(e.kept)
}

// state is zero for a pipe, which can be read only once, and for a file that is gone.
func (e *Exclusions) state() fileState {
	info, err := os.Stat(e.path)
	if err != nil || !info.Mode().IsRegular() {
		return fileState{}
	}
	return fileState{info.Size(), info.ModTime().UnixNano()}
}

func (e *Exclusions) load() error {
	file, err := os.Open(e.path)
	if err != nil {
		return err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxExclusions+1))
	if len(raw) > maxExclusions {
		err = fmt.Errorf("larger than %d MiB", maxExclusions>>20)
	}
	if err == nil {
		raw, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	}
	// The beginning of what was read before, as during a download, holds nothing new but a cut line.
	if err == nil && (e.file == "" || !strings.HasPrefix(e.file, string(raw))) {
		if _, err = domains.ParseExclusions(bytes.NewReader(raw)); err == nil {
			e.file = string(raw)
			end := strings.LastIndexAny(e.file, "\r\n") + 1
			err = e.add(store.Exclusions{Text: e.file[:end], Unended: []string{e.file[end:]}})
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", e.path, err)
	}
	return nil
}

// add takes the union. An unended line is in force too, until the file shows that it was the beginning of
// a longer one: "example.co" of "example.com", or "10.0.0.0/1" of "10.0.0.0/16".
func (e *Exclusions) add(more store.Exclusions) error {
	whole, err := domains.ParseExclusions(strings.NewReader(e.kept.Text + more.Text))
	if err != nil {
		return err
	}
	lines := strings.FieldsFunc(e.file, func(r rune) bool { return r == '\r' || r == '\n' })
	unended := slices.DeleteFunc(slices.Concat(e.kept.Unended, more.Unended), func(last string) bool {
		continues := func(line string) bool { return len(line) > len(last) && strings.HasPrefix(line, last) }
		return last == "" || !strings.HasSuffix("\n"+strings.ReplaceAll(e.file, "\r", "\n"), "\n"+last) && slices.ContainsFunc(lines, continues)
	})
	kept := store.Exclusions{Text: whole.String(), Unended: slices.Compact(slices.Sorted(slices.Values(unended)))}
	text := []byte(kept.Text + strings.Join(kept.Unended, "\n"))
	parsed, err := domains.ParseExclusions(bytes.NewReader(text))
	if err == nil {
		e.kept, e.text, e.parsed, e.digest = kept, text, parsed, fmt.Sprintf("%x", sha256.Sum256(text))
	}
	return err
}

// reload waits until a changed file has stayed the same for one poll, since it may be half written.
func (e *Exclusions) reload(log zerolog.Logger) {
	state := e.state()
	settled := state == e.seen
	e.seen = state
	if settled && state != e.read {
		e.read = state
		if err := e.load(); err != nil {
			log.Error().Err(err).Msg("cannot use the changed exclusions; the earlier ones stay in force")
		} else {
			e.unsaved = true
			defer log.Info().Str("file", e.path).Msg("read the changed exclusions")
		}
	}
	// A store that cannot be written ends the run at the collector's next commit.
	e.unsaved = e.unsaved && e.writer.SaveExclusions(e.kept) != nil
}
