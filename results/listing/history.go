package listing

import (
	"context"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
)

// history is what is known of a domain that has been seen to publish.
type history struct {
	seen      results.Time
	documents []*document
}

// lastSeen returns the documents that no later look has shown to be gone.
func lastSeen(ctx context.Context, s *store.Store, last *store.Run) ([]*document, error) {
	runs, err := s.Runs()
	if err != nil {
		return nil, err
	}
	var inOrder []*history
	byDomain := map[string]*history{}
	for _, run := range runs {
		if run.ID > last.ID || run.Simulated != last.Simulated {
			continue
		}
		// What an earlier run adds on being resumed must not change a listing that was already exported.
		outlasts := run.Partial() || run.Finished.After(last.Finished)
		for record, err := range s.Scan(ctx, &run) {
			if err != nil {
				return nil, err
			}
			if outlasts && record.ProbedAt.UTC().After(last.Finished) {
				continue
			}
			h := byDomain[record.Domain]
			if h == nil && record.Status == results.StatusServing {
				h = new(history)
				// The name is a slice of a whole batch of the list.
				byDomain[strings.Clone(record.Domain)], inOrder = h, append(inOrder, h)
			}
			if h == nil {
				continue
			}
			if err := h.update(s, &run, record); err != nil {
				return nil, err
			}
		}
	}
	var documents []*document
	for _, h := range inOrder {
		documents = append(documents, h.documents...)
	}
	return documents, nil
}

// update takes in a row. A run laid over its parent repeats old rows, so time decides which is last.
func (h *history) update(s *store.Store, run *store.Run, record *store.Record) error {
	if record.Status == results.StatusUnknown || record.ProbedAt < h.seen {
		return nil
	}
	h.seen = record.ProbedAt
	if record.Status == results.StatusOptedOut {
		h.documents = nil
		return nil
	}
	now, err := lookAt(s, run, record)
	if err != nil {
		return err
	}
	// A manifest that several routes serve has its nested catalogs under just one of them.
	unseenRoots := map[results.Digest]bool{}
	var kept []*document
	slices.SortStableFunc(h.documents, func(a, b *document) int { return a.depth - b.depth })
	for _, old := range h.documents {
		switch {
		case slices.ContainsFunc(now.documents, old.samePlace):
		case now.misses(old), old.depth > 0 && unseenRoots[old.root]:
			kept = append(kept, old)
			unseenRoots[old.root] = unseenRoots[old.root] || old.depth == 0 && !now.found(old.root)
		}
	}
	h.documents = slices.Concat(now.documents, kept)
	return nil
}

func (l *look) found(digest results.Digest) bool {
	return slices.ContainsFunc(l.row.Sources, func(source results.Source) bool { return source.SHA256 == digest })
}

// misses reports whether the way to an old document could not be followed this time.
func (l *look) misses(old *document) bool {
	switch outcome := l.row.Outcomes[old.Route]; {
	case l.row.Reasons[old.Route] == results.NotInMethod:
		return l.row.Status != results.StatusNoSite || old.Route == results.DNS
	case outcome != results.Found:
		return outcome == results.Unknown
	case old.Route == results.DNS && l.UnansweredQuery(), old.Route == results.JSONLD && slices.Contains(l.row.PartlySeen, old.Route):
		return true
	default:
		// One pointer that works makes the route found, whatever came of the others.
		return slices.ContainsFunc(old.Way, func(url string) bool {
			return l.Unanswered(url) || slices.Contains(l.unseenCatalogs, url)
		})
	}
}
