package coordinator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/gctune"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// chooseList returns the run to resume, or else the list of a new one, which it describes in wanted.
func (r *Request) chooseList(ctx context.Context, writer *store.Writer, wanted *results.Run) (*store.Run, input, error) {
	if run, err := r.resumableWithoutFetching(writer, wanted); run != nil || err != nil {
		return run, nil, err
	}
	defer gctune.ForList()()
	draft := writer.Draft()
	options := r.Selection
	options.KeepCells = true
	summary, err := domains.Read(ctx, r.Sources, options, func(entry domains.Entry) error {
		return draft.AddWithCells(entry.Name, entry.Rank, string(entry.Cells))
	})
	if err != nil {
		return nil, nil, err
	}
	if r.ListRead != nil {
		r.ListRead(summary)
	}
	wanted.List.Columns = summary.Columns
	var names []string
	for i, read := range summary.Sources {
		source := results.ListSource{Name: storedName(r.Sources[i]), SHA256: read.SHA256}
		if remote := read.Remote; remote != nil {
			source.ID, source.Notes = remote.ID, remote.Notes
			if remote.Claims != nil {
				source.Claims = draft.Keep(remote.Claims)
			}
		}
		wanted.List.Sources, names = append(wanted.List.Sources, source), append(names, source.Name)
	}
	wanted.List.Name, wanted.List.Selection = strings.Join(names, ", "), selection(r.Selection)
	wanted.Exploring = wanted.Settings.Explore
	if !wanted.Exploring && wanted.List.OfPublishers() {
		// The inner pages that publish have no place in a list of hosts, so a wave asks for them.
		_, found, err := entries.Publishers(ctx, writer.Store, time.Now())
		if err != nil {
			return nil, nil, err
		}
		wanted.Exploring = len(found) > 0
	}
	wanted.List.Frame, wanted.List.RankBuckets = frameOf(summary.Frame, r.Selection), summary.RankBuckets
	if summary.AlsoListed != nil {
		wanted.List.AlsoListed = draft.Keep(summary.AlsoListed)
	}
	run, err := r.resumable(writer, wanted, func(run *store.Run) bool { return run.Refresh == nil && run.List.SHA256 == draft.SHA256() })
	if run != nil || err != nil {
		return run, nil, cmp.Or(err, draft.Discard())
	}
	return nil, draft, nil
}

// resumableWithoutFetching looks for a run with the same sources, if one of them is remote. A service
// may give another list by now, so remote sources are matched by name; files must be unchanged.
func (r *Request) resumableWithoutFetching(writer *store.Writer, wanted *results.Run) (run *store.Run, err error) {
	if !slices.ContainsFunc(r.Sources, func(s domains.Source) bool { return s.Remote != nil }) ||
		slices.ContainsFunc(r.Sources, func(s domains.Source) bool { return s.Once }) {
		return nil, nil
	}
	sources := make([]results.ListSource, len(r.Sources))
	for i, source := range r.Sources {
		sources[i].Name = storedName(source)
		if source.Remote == nil {
			if sources[i].SHA256, err = digestOf(source); err != nil {
				return nil, err
			}
		}
	}
	run, err = r.resumable(writer, wanted, func(run *store.Run) bool {
		return run.Refresh == nil && run.List.Selection == selection(r.Selection) &&
			slices.EqualFunc(run.List.Sources, sources, func(had, want results.ListSource) bool {
				return had.Name == want.Name && (want.SHA256.IsZero() || had.SHA256 == want.SHA256)
			})
	})
	// A signed URL changes its name each time, and may still give the list of an unfinished run.
	if errors.Is(err, ErrNothingToResume) {
		return nil, nil
	}
	return run, err
}

func frameOf(sizes *domains.Frame, options domains.Options) *results.Frame {
	if sizes == nil {
		return nil
	}
	frame := &results.Frame{PerBand: options.SamplePerBand}
	for band, size := range sizes {
		if size > 0 {
			first, last := domains.Band(band).Ranks()
			frame.Size, frame.Bands = frame.Size+size, append(frame.Bands, results.FrameBand{FirstRank: first, LastRank: last, Size: size})
		}
	}
	return frame
}

func digestOf(source domains.Source) (evidence.Digest, error) {
	file, err := source.Open()
	if err != nil {
		return evidence.Digest{}, err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return evidence.Digest(sum.Sum(nil)), err
}

// storedName leaves out a file's folders, which say nothing to a report's reader.
func storedName(source domains.Source) string {
	if source.Remote != nil {
		return source.Name
	}
	return filepath.Base(source.Name)
}

// selection is stored with the run, where it tells a reader how to get the same list again.
func selection(options domains.Options) string {
	var words []string
	if options.Column != "" {
		words = append(words, "--column "+options.Column)
	}
	if options.Top > 0 {
		words = append(words, fmt.Sprintf("--top %d", options.Top))
	}
	if options.Sample > 0 {
		words = append(words, fmt.Sprintf("--sample %d --seed %d", options.Sample, options.Seed))
	}
	if options.SamplePerBand > 0 {
		words = append(words, fmt.Sprintf("--sample-per-band %d --seed %d", options.SamplePerBand, options.Seed))
	}
	if len(options.Subdomains) > 0 {
		words = append(words, "--subdomains "+strings.Join(options.Subdomains, ","))
	}
	return strings.Join(words, " ")
}
