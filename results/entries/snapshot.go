package entries

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// A run that finishes leaves a snapshot: the history of every publisher in the store, as CBOR. A reader
// starts from the latest snapshot and replays only the rows that came after it, which are usually none.
// So its time does not grow with the store, and earlier runs can be pruned.

var snapshotDecoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecMode()

// histories are those of all the domains that have been seen to publish.
type histories struct {
	store    *store.Store
	inOrder  []*publisherHistory
	byDomain map[string]*publisherHistory
	// pagesOf holds the inner pages of each listed domain.
	pagesOf map[string][]*publisherHistory
	// saved says that they are a run's own snapshot.
	saved bool
}

// SaveSnapshot stores the snapshot of a finished run, unless it has one.
func SaveSnapshot(ctx context.Context, w *store.Writer, run *store.Run) error {
	all, err := historiesAt(ctx, w.Store, run)
	if err != nil || all.saved {
		return err
	}
	snapshot, err := cbor.Marshal(all.inOrder)
	if err != nil {
		return err
	}
	var bodies []evidence.Digest
	for _, h := range all.inOrder {
		for _, d := range h.Documents {
			bodies = append(bodies, d.SHA256)
		}
	}
	return w.SaveSnapshot(run, snapshot, bodies)
}

// Prune deletes runs as store.Writer.Prune does. The listings of the runs that stay do not change.
func Prune(ctx context.Context, w *store.Writer, ids []uint64) error {
	if err := w.CheckPrune(ids); err != nil {
		return err
	}
	runs, err := w.Runs()
	if err != nil {
		return err
	}
	for _, run := range runs.Finished() {
		if len(ids) > 0 && run.ID > slices.Min(ids) && !slices.Contains(ids, run.ID) {
			if err := SaveSnapshot(ctx, w, &run); err != nil {
				return err
			}
		}
	}
	return w.Prune(ids)
}

// LapsedFor is how long a domain that has stopped publishing is still among the Publishers.
const LapsedFor = 30 * 24 * time.Hour

// Publishers returns, in order, the domains on the real web that have documents in the store's latest
// listing, or served one within LapsedFor before now. The rows of unfinished runs count too. An inner page
// stands in domains as its listed domain. found holds the leads of those hosts and pages that exploring found.
func Publishers(ctx context.Context, s *store.Store, now time.Time) (domains []string, found []evidence.Lead, err error) {
	runs, err := s.Runs()
	if err != nil {
		return nil, nil, err
	}
	all, err := replay(ctx, s, runs.Where(func(r *store.Run) bool { return !r.Simulated }), nil)
	if err != nil {
		return nil, nil, err
	}
	for _, h := range all.inOrder {
		if len(h.Documents) == 0 && now.Sub(h.Served.UTC()) > LapsedFor {
			continue
		}
		domains = append(domains, h.listedAs())
		if h.Lead != nil {
			found = append(found, *h.Lead)
		}
	}
	slices.Sort(domains)
	return slices.Compact(domains), found, nil
}

// historiesAt returns what was known when a run finished.
func historiesAt(ctx context.Context, s *store.Store, last *store.Run) (*histories, error) {
	runs, err := s.Runs()
	if err != nil {
		return nil, err
	}
	return replay(ctx, s, append(runs.Before(last), *last), last)
}

// replay returns what the runs knew when last finished or, if it is nil, what they know now.
func replay(ctx context.Context, s *store.Store, runs store.History, last *store.Run) (*histories, error) {
	all := &histories{store: s, byDomain: map[string]*publisherHistory{}, pagesOf: map[string][]*publisherHistory{}}
	// What an earlier run adds on being resumed must not change a listing that was already exported.
	outlasts := func(run *store.Run) bool { return last != nil && (run.Partial() || run.Finished.After(last.Finished)) }
	base, err := all.loadLatest(runs.Finished().Where(func(r *store.Run) bool { return !outlasts(r) }))
	all.saved = base != nil && last != nil && base.ID == last.ID
	if err != nil || all.saved {
		return all, err
	}
	if base != nil {
		runs = runs.Where(func(r *store.Run) bool { return r.ID > base.ID || r.ID < base.ID && !r.Updated.Before(base.Finished) })
	}
	for _, run := range slices.Concat(runs, resumedLate(runs)) {
		until := evidence.Time(math.MaxInt64)
		if outlasts(&run) {
			until = evidence.Time(last.Finished.Unix())
		}
		for _, part := range run.WithWaves() {
			if err := all.read(ctx, &part, until); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// loadLatest loads the snapshot of the last run that has one, and returns that run, or nil.
func (all *histories) loadLatest(runs store.History) (*store.Run, error) {
	for _, run := range slices.Backward(runs) {
		snapshot, err := all.store.Snapshot(&run)
		if err != nil {
			return nil, err
		}
		if snapshot == nil {
			continue
		}
		if all.inOrder, err = decodeSnapshot(snapshot); err != nil {
			return nil, fmt.Errorf("%w: the publishers of run %d: %w", store.ErrDamaged, run.ID, err)
		}
		for _, h := range all.inOrder {
			all.index(h)
		}
		return &run, nil
	}
	return nil, nil
}

func decodeSnapshot(snapshot []byte) (inOrder []*publisherHistory, err error) {
	if err := snapshotDecoding.Unmarshal(snapshot, &inOrder); err != nil {
		return nil, err
	}
	unusable := func(d *document) bool { return d == nil || d.Route >= evidence.RouteCount }
	for _, h := range inOrder {
		if h == nil || slices.ContainsFunc(h.Documents, unusable) {
			return nil, errors.New("one is empty, or has a document by no known route")
		}
	}
	return inOrder, nil
}

func (all *histories) index(h *publisherHistory) {
	all.byDomain[h.Domain] = h
	if h.listedAs() != h.Domain {
		all.pagesOf[h.listedAs()] = append(all.pagesOf[h.listedAs()], h)
	}
}

// resumedLate returns the runs that were resumed after the next one began. They are read twice, since
// they may hold the latest probe of a domain that only a later run shows to have published.
func resumedLate(runs store.History) (resumed store.History) {
	for i := 1; i < len(runs); i++ {
		if runs[i-1].Updated.After(runs[i].Started) {
			resumed = append(resumed, runs[i-1])
		}
	}
	return resumed
}

// read takes in the rows that a run had at some time. Reading a row again changes nothing.
func (all *histories) read(ctx context.Context, run *store.Run, until evidence.Time) error {
	parts := ordered.Map(all.store.ScanOwn(ctx, run), func(records []store.Record) (*probedBatch, error) {
		return readServing(all.store, run, records)
	})
	for part, err := range parts {
		for i := 0; err == nil && i < len(part.records); i++ {
			if part.records[i].ProbedAt <= until {
				err = all.applyRow(run, &part.records[i], part.probes[i])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// probedBatch is some records, and the probe results of those that are serving.
type probedBatch struct {
	records []store.Record
	probes  []*probeResult
}

func readServing(s *store.Store, run *store.Run, records []store.Record) (part *probedBatch, err error) {
	part = &probedBatch{records, make([]*probeResult, len(records))}
	for i := 0; i < len(records) && err == nil; i++ {
		if records[i].Status == results.StatusServing {
			part.probes[i], err = readProbe(s, run, &records[i])
		}
	}
	return part, err
}

// applyRow updates the history of a row's domain. now is nil unless the row is serving. A refresh repeats
// old rows, so the time of the probe decides which is the latest.
func (all *histories) applyRow(run *store.Run, record *store.Record, now *probeResult) (err error) {
	if err := all.optOutPages(run, record); err != nil {
		return err
	}
	h := all.byDomain[record.Domain]
	if h == nil && now != nil {
		// The name is a slice of a whole batch of the list.
		h = &publisherHistory{Domain: strings.Clone(record.Domain)}
		if lead := record.Lead; lead != nil {
			h.Lead = &evidence.Lead{Target: h.Domain, Kind: lead.Kind, From: strings.Clone(lead.From), Listed: strings.Clone(lead.Listed)}
		}
		all.inOrder = append(all.inOrder, h)
		all.index(h)
	}
	if h == nil {
		return nil
	}
	sameSecond := record.ProbedAt == h.Looked && run.ID > h.Run
	isNew := record.ProbedAt > h.Looked || sameSecond && !record.Carried()
	if !isNew && (!sameSecond || run.Rules == h.Rules) {
		return nil
	}
	if now == nil {
		if now, err = readProbe(all.store, run, record); err != nil {
			return err
		}
	}
	if !isNew {
		h.rejudge(now)
	} else if !h.update(now) {
		return nil
	}
	h.Looked, h.Run, h.Rules = record.ProbedAt, run.ID, run.Rules
	return nil
}

// optOutPages unlists the inner pages of a domain that has opted out, since not every run asks for them.
func (all *histories) optOutPages(run *store.Run, record *store.Record) error {
	for _, page := range all.pagesOf[record.Domain] {
		now, err := readProbe(all.store, run, record)
		if err != nil || now.optOut() == "" {
			return err
		}
		if record.ProbedAt >= page.Looked {
			page.update(now)
			page.Looked, page.Run, page.Rules = record.ProbedAt, run.ID, run.Rules
		}
	}
	return nil
}

// documents returns every document that is kept. Several domains may lead to one URL, and each then
// gets the revision that was seen last.
func (all *histories) documents() (documents []*document) {
	latest := map[string]*document{}
	shareable := func(d *document) bool { return !d.isBlock() && !d.Registry && !d.Insecure }
	for _, h := range all.inOrder {
		for _, d := range h.Documents {
			documents = append(documents, d)
			if shareable(d) && (latest[d.URL] == nil || d.LastSeen > latest[d.URL].LastSeen) {
				latest[d.URL] = d
			}
		}
	}
	for _, d := range documents {
		if newer := latest[d.URL]; shareable(d) && newer.LastSeen > d.LastSeen && newer.SHA256 != d.SHA256 {
			d.SHA256, d.LastSeen, d.Checks = newer.SHA256, newer.LastSeen, newer.Checks
		}
	}
	return documents
}
