package entries

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"iter"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results/store"
)

// Change is what happened to an entry between two listings.
type Change string

// The changes.
const (
	Added   Change = "added"
	Changed Change = "changed"
	Removed Change = "removed"
)

// OpenEarlier opens the listing of the run with that ID, from which to tell the changes up to last.
func OpenEarlier(ctx context.Context, s *store.Store, id uint64, last *store.Run, options Options) (*Listing, error) {
	if id == 0 || id > last.ID {
		return nil, fmt.Errorf("name a run from 1 to %d, the one exported", last.ID)
	}
	run, err := s.Run(id)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; if it was pruned, import the whole export instead", err)
	case run.Simulated != last.Simulated:
		return nil, fmt.Errorf("runs %d and %d cannot be compared: one is simulated and the other real", run.ID, last.ID)
	case run.Partial():
		return nil, fmt.Errorf("run %d is unfinished, so nothing was exported from it: name the run of your last export", run.ID)
	}
	return Open(ctx, s, run, options)
}

// Since yields the entries that were added or changed since an earlier listing, and then those
// that were removed, as last seen. No identifier comes twice. leftOut is as for Entries.
func (l *Listing) Since(ctx context.Context, earlier *Listing, leftOut func(Omission) error) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		unmatched := map[ard.Key]fingerprint{}
		each := func(entries iter.Seq2[*Entry, error], change func(*Entry) Change) bool {
			for e, err := range entries {
				if err != nil {
					yield(nil, err)
					return false
				}
				if e.Change = change(e); e.Change != "" && !yield(e, nil) {
					return false
				}
			}
			return true
		}
		remember := func(e *Entry) Change {
			// Runs without a version of grades were exported by a program that removed a document at
			// its first miss. The importer may lack such an entry, so it is sent again.
			if earlier.run.Grades == 0 && e.Missing != nil {
				unmatched[e.Key] = notImported
			} else {
				unmatched[e.Key] = e.fingerprint()
			}
			return ""
		}
		match := func(e *Entry) Change {
			before, known := unmatched[e.Key]
			delete(unmatched, e.Key)
			switch {
			case !known || before == notImported:
				return Added
			case before != e.fingerprint():
				return Changed
			default:
				return ""
			}
		}
		remove := func(e *Entry) Change {
			if _, gone := unmatched[e.Key]; gone {
				e.Reason, e.Missing, e.Run = l.whyRemoved(e), nil, l.run.ID
				return Removed
			}
			return ""
		}
		if each(earlier.Entries(ctx, nil), remember) && each(l.Entries(ctx, leftOut), match) && len(unmatched) > 0 {
			each(earlier.Entries(ctx, nil), remove)
		}
	}
}

func (l *Listing) whyRemoved(e *Entry) Reason {
	var withDocument Reason
	if h := l.histories.byDomain[e.Domain]; h != nil {
		withDocument = h.whyGone(e.URL)
	}
	return cmp.Or(withDocument, l.refused[domainEntry{e.Domain, e.Key}], Dropped)
}

type fingerprint [16]byte

var notImported fingerprint

// fingerprint covers what an importer would store, and not how it is laid out or where it was found.
func (e *Entry) fingerprint() fingerprint {
	content := e.Normal.Clone()
	_ = content.Canonicalize(lenient) // Normal is JSON of our own making.
	sum := sha256.Sum256(append(content, e.Refused...))
	return fingerprint(sum[:])
}
