package entries

import (
	"context"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// history is what is known of a domain that has been seen to publish.
type history struct {
	seen      evidence.Time
	documents []*document
}

// lastSeen returns the documents that no later look has shown to be gone.
func lastSeen(ctx context.Context, s *store.Store, last *store.Run) ([]*document, error) {
	runs, err := s.Runs()
	if err != nil {
		return nil, err
	}
	runs = append(runs.Before(last), *last)
	all := histories{store: s, last: last, byDomain: map[string]*history{}}
	for _, run := range slices.Concat(runs, overtaken(runs)) {
		if err := all.read(ctx, &run); err != nil {
			return nil, err
		}
	}
	var documents []*document
	for _, h := range all.inOrder {
		documents = append(documents, h.documents...)
	}
	return documents, nil
}

// overtaken returns the runs that were resumed after the next one began. They are read twice, since
// they may have the last word on a domain that only a later run shows to have published.
func overtaken(runs store.History) (resumed store.History) {
	for i := 1; i < len(runs); i++ {
		if runs[i-1].Updated.After(runs[i].Started) {
			resumed = append(resumed, runs[i-1])
		}
	}
	return resumed
}

type histories struct {
	store    *store.Store
	last     *store.Run
	inOrder  []*history
	byDomain map[string]*history
}

func (all *histories) read(ctx context.Context, run *store.Run) error {
	// What an earlier run adds on being resumed must not change a listing that was already exported.
	outlasts := run.Partial() || run.Finished.After(all.last.Finished)
	parts := ordered.Map(all.store.ScanOwn(ctx, run), func(records []store.Record) (*lookedAt, error) {
		if outlasts {
			records = slices.DeleteFunc(records, func(r store.Record) bool { return r.ProbedAt.UTC().After(all.last.Finished) })
		}
		return lookAtPublishers(all.store, run, records)
	})
	for part, err := range parts {
		for i := 0; err == nil && i < len(part.records); i++ {
			err = all.see(run, &part.records[i], part.looks[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lookedAt is some records, and the looks of those that are serving.
type lookedAt struct {
	records []store.Record
	looks   []*look
}

func lookAtPublishers(s *store.Store, run *store.Run, records []store.Record) (part *lookedAt, err error) {
	part = &lookedAt{records, make([]*look, len(records))}
	for i := 0; i < len(records) && err == nil; i++ {
		if records[i].Status == results.StatusServing {
			part.looks[i], err = lookAt(s, run, &records[i])
		}
	}
	return part, err
}

// see takes in a row, and its look if it is serving. A refresh repeats old rows, so time decides which is last.
func (all *histories) see(run *store.Run, record *store.Record, now *look) (err error) {
	h := all.byDomain[record.Domain]
	if h == nil && now != nil {
		h = new(history)
		// The name is a slice of a whole batch of the list.
		all.byDomain[strings.Clone(record.Domain)], all.inOrder = h, append(all.inOrder, h)
	}
	if h == nil || record.Status == results.StatusUnknown || record.ProbedAt < h.seen {
		return nil
	}
	h.seen = record.ProbedAt
	if record.Status == results.StatusOptedOut {
		h.documents = nil
		return nil
	}
	if now == nil {
		if now, err = lookAt(all.store, run, record); err != nil {
			return err
		}
	}
	h.update(now)
	return nil
}

// update keeps, of the old documents, those that the look could not reach.
func (h *history) update(now *look) {
	// A manifest that several routes serve has its nested catalogs under just one of them.
	unseenRoots := map[evidence.Digest]bool{}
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
}

func (l *look) found(digest evidence.Digest) bool {
	return slices.ContainsFunc(l.row.Sources, func(source results.Source) bool { return source.SHA256 == digest })
}

// misses reports whether the way to an old document could not be followed this time.
func (l *look) misses(old *document) bool {
	switch outcome := l.row.Outcomes[old.Route]; {
	case l.row.Reasons[old.Route] == evidence.NotInMethod:
		return l.row.Status != results.StatusNoSite || old.Route.InDNS()
	case outcome != results.Found:
		// The way to another host of the site may have been through the home page.
		viaHome := !old.Route.InDNS() && len(old.FetchChain) > 0 && evidence.Host(old.FetchChain[0]) != l.Domain
		return outcome == results.Unknown || viaHome && !l.row.Outcomes[evidence.Link].Conclusive() && l.row.Status != results.StatusNoSite
	case l.UnansweredQuery(old.Route), old.Route == evidence.JSONLD && slices.Contains(l.row.PartlySeen, old.Route):
		return true
	default:
		// One pointer that works makes the route found, whatever came of the others.
		return slices.ContainsFunc(old.FetchChain, func(url string) bool {
			return results.Unanswered(l.Observation, url) || slices.Contains(l.unseenCatalogs, url)
		})
	}
}
