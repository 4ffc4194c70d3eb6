package coordinator

import (
	"crypto/sha256"
	"errors"
	"io"
	"slices"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// KeptList returns the list of the unfinished run that was begun with these sources, if one of them
// is remote, and otherwise nil. A service may give another list by now, so remote sources are matched
// by name and not fetched; files must be unchanged.
func KeptList(writer *store.Writer, sources []domains.Source, options domains.Options, settings results.Settings, start Start) (Input, error) {
	if !slices.ContainsFunc(sources, func(s domains.Source) bool { return s.Remote != nil }) ||
		slices.ContainsFunc(sources, func(s domains.Source) bool { return s.Once }) {
		return nil, nil
	}
	wanted := make([]results.ListSource, len(sources))
	for i, source := range sources {
		if wanted[i].Name = storedName(source); source.Remote == nil {
			var err error
			if wanted[i].SHA256, err = digestOf(source); err != nil {
				return nil, err
			}
		}
	}
	record, err := unfinished(writer, settings, start, func(run *store.Run) bool {
		return run.Refresh == nil && run.List.Selection == selection(options) &&
			slices.EqualFunc(run.List.Sources, wanted, func(had, want results.ListSource) bool {
				return had.Name == want.Name && (want.SHA256.IsZero() || had.SHA256 == want.SHA256)
			})
	})
	// A signed URL changes its name each time, and may still give the list of an unfinished run.
	if errors.Is(err, errNothingToResume) {
		return nil, nil
	}
	if record == nil {
		return nil, err
	}
	return keptList{record}, nil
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

type keptList struct{ run *store.Run }

func (k keptList) Size() int { return k.run.List.Size }

func (k keptList) Unfinished(results.Settings, Start) (*store.Run, error) { return k.run, nil }

// Begin has nothing to do, since the run has begun.
func (k keptList) Begin(results.Settings, bool) (*store.Run, error) { return k.run, nil }
