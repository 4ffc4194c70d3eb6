package serve

import (
	"cmp"
	"context"
	"hash/maphash"
	"math"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// nameHashes has a hash for each position in a list, since the store is keyed by position and not by name.
// It takes four bytes a domain, and a million of them are scanned in under a millisecond.
// The bits under labelMask come from the site's label alone, so that a site's hosts can be found by it.
type nameHashes []uint32

var nameSeed = maphash.MakeSeed()

const labelMask = 1<<20 - 1

func hashLabel(label string) uint32 { return uint32(maphash.String(nameSeed, label)) & labelMask }

func hashName(name string) uint32 {
	return uint32(maphash.String(nameSeed, name))&^labelMask | hashLabel(siteLabel(name))
}

// siteLabel returns "zapier" for www.zapier.com and for zapier.co.uk.
func siteLabel(name string) string {
	label, _, _ := strings.Cut(evidence.RegistrableDomain(name), ".")
	return label
}

// hashesOf shares one list's hashes among all its runs.
func (s *server) hashesOf(run *store.Run) *job[nameHashes] {
	return s.lists.start(s, run.List.SHA256.String(), func(ctx context.Context) (nameHashes, error) {
		hashes := make(nameHashes, 0, run.List.Size)
		for entry, err := range s.store.Entries(ctx, run) {
			if err != nil {
				return nil, err
			}
			hashes = append(hashes, hashName(entry.Name))
		}
		return hashes, nil
	})
}

// positions returns where the name may be in the list.
func (h nameHashes) positions(name string) (ordinals []uint32) {
	hash := hashName(name)
	for from := 0; ; from++ {
		i := slices.Index(h[from:], hash)
		if i < 0 {
			return ordinals
		}
		from += i
		ordinals = append(ordinals, uint32(from))
	}
}

// maxNamesakes bounds what is read of one list for one label.
const maxNamesakes = 100

// namesakes returns listed names whose site has a label.
func (s *server) namesakes(ctx context.Context, label string) (names []string, err error) {
	runs, searched, wanted := s.state.Load().runs.WithWaves(), map[evidence.Digest]bool{}, hashLabel(label)
	for i := range slices.Backward(runs) {
		if searched[runs[i].List.SHA256] {
			continue
		}
		searched[runs[i].List.SHA256] = true
		hashes, err := s.hashesOf(&runs[i]).wait(ctx)
		if err != nil {
			return nil, err
		}
		var batches []int
		for ordinal, hash := range hashes {
			if hash&labelMask == wanted && len(batches) < maxNamesakes {
				batches = append(batches, ordinal/store.BatchSize)
			}
		}
		if batches == nil {
			continue
		}
		s.reading.Lock()
		lists, err := s.store.List(&runs[i], slices.Compact(batches))
		s.reading.Unlock()
		if err != nil {
			return nil, err
		}
		for _, entry := range slices.Concat(lists...) {
			if _, page := evidence.SplitTarget(entry.Name); page == "" && siteLabel(entry.Name) == label {
				names = append(names, entry.Name)
			}
		}
	}
	return names, nil
}

// runRow is a domain's row in one run.
type runRow struct {
	*store.Record
	Run *store.Run
}

// sameProbe reports whether one of two rows was carried over from the other by a refresh.
func (a runRow) sameProbe(b runRow) bool {
	return (a.Run.Refresh != nil || b.Run.Refresh != nil) && a.ProbedAt == b.ProbedAt && a.Status == b.Status
}

// allRuns asks rowsOf for every row.
const allRuns = math.MaxInt

// rowsOf returns the domain's rows in the latest runs that have one, newest first.
func (s *server) rowsOf(ctx context.Context, name string, most int) (rows []runRow, err error) {
	runs, positions := s.state.Load().runs.WithWaves(), map[evidence.Digest][]uint32{}
	for i := len(runs) - 1; i >= 0 && len(rows) < most; i-- {
		run := &runs[i]
		if _, scanned := positions[run.List.SHA256]; !scanned {
			hashes, err := s.hashesOf(run).wait(ctx)
			if err != nil {
				return nil, err
			}
			positions[run.List.SHA256] = hashes.positions(name)
		}
		for _, ordinal := range positions[run.List.SHA256] {
			s.reading.Lock()
			record, err := s.store.Record(run, ordinal)
			s.reading.Unlock()
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			if record != nil && record.Domain == name {
				rows = append(rows, runRow{record, run})
			}
		}
	}
	return rows, nil
}

// observed is a row's evidence.
type observed struct {
	*evidence.Observation
	bodies    evidence.Bodies
	manifests []*results.Manifest
}

func (s *server) observe(row runRow) (o observed, err error) {
	s.reading.Lock()
	if o.Observation, err = row.Observation(); err == nil {
		o.bodies, err = s.store.Bodies(o.Digests())
	}
	s.reading.Unlock()
	if err == nil {
		o.manifests, err = results.Manifests(o.Observation, row.Run.Settings.Method, o.bodies)
	}
	return o, err
}
