package serve

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"

	"github.com/ardprobe/ardprobe/results/store"
)

// nameHashes has a hash for each place in a list, since the store is keyed by place and not by name.
// It takes four bytes a domain, and a million of them are scanned in under a millisecond.
type nameHashes []uint32

var nameSeed = maphash.MakeSeed()

func hashName(name string) uint32 { return uint32(maphash.String(nameSeed, name)) }

// batchesPerRead keeps each read of the store short.
const batchesPerRead = 256

// listOf shares one list's hashes among all its runs.
func (s *server) listOf(run *store.Run) *job[nameHashes] {
	return s.lists.start(s, run.List.SHA256.String(), func(ctx context.Context) (nameHashes, error) {
		hashes := make(nameHashes, 0, run.List.Size)
		for first := 0; first < run.Batches() && ctx.Err() == nil; first += batchesPerRead {
			numbers := make([]int, min(batchesPerRead, run.Batches()-first))
			for i := range numbers {
				numbers[i] = first + i
			}
			batches, err := s.store.List(run, numbers)
			if err != nil {
				return nil, err
			}
			for _, batch := range batches {
				for _, entry := range batch {
					hashes = append(hashes, hashName(entry.Name))
				}
			}
		}
		return hashes, ctx.Err()
	})
}

// places returns where the name may be in the list.
func (h nameHashes) places(name string) (ordinals []uint32) {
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

// sighting is a domain's row in one run.
type sighting struct {
	*store.Record
	Run *store.Run
}

// history returns the domain's rows, newest first. A refresh that left the domain alone adds none.
func (s *server) history(ctx context.Context, name string) (history []sighting, err error) {
	runs := s.state.Load().runs
	lists := make([]*job[nameHashes], len(runs))
	for i := range runs {
		lists[i] = s.listOf(&runs[i])
	}
	places := map[*job[nameHashes]][]uint32{}
	for i, list := range lists {
		if _, scanned := places[list]; !scanned {
			hashes, err := list.wait(ctx)
			if err != nil {
				return nil, err
			}
			places[list] = hashes.places(name)
		}
		for _, ordinal := range places[list] {
			s.reading.Lock()
			record, err := s.store.Record(&runs[i], ordinal)
			s.reading.Unlock()
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			if record != nil && record.Domain == name && (runs[i].Refresh == nil || !slices.ContainsFunc(history, func(old sighting) bool {
				return old.ProbedAt == record.ProbedAt && old.Status == record.Status
			})) {
				history = append(history, sighting{record, &runs[i]})
			}
		}
	}
	slices.Reverse(history)
	return history, nil
}
