package serve

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"

	"github.com/ardprobe/ardprobe/results/store"
)

// nameHashes has a hash for each position in a list, since the store is keyed by position and not by name.
// It takes four bytes a domain, and a million of them are scanned in under a millisecond.
type nameHashes []uint32

var nameSeed = maphash.MakeSeed()

func hashName(name string) uint32 { return uint32(maphash.String(nameSeed, name)) }

// batchesPerRead keeps each read of the store short.
const batchesPerRead = 256

// hashesOf shares one list's hashes among all its runs.
func (s *server) hashesOf(run *store.Run) *job[nameHashes] {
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

// historyRow is a domain's row in one run.
type historyRow struct {
	*store.Record
	Run *store.Run
}

// history returns the domain's rows, newest first. A refresh that left the domain alone adds none.
func (s *server) history(ctx context.Context, name string) (history []historyRow, err error) {
	runs := s.state.Load().runs
	lists := make([]*job[nameHashes], len(runs))
	for i := range runs {
		lists[i] = s.hashesOf(&runs[i])
	}
	positions := map[*job[nameHashes]][]uint32{}
	for i, list := range lists {
		if _, scanned := positions[list]; !scanned {
			hashes, err := list.wait(ctx)
			if err != nil {
				return nil, err
			}
			positions[list] = hashes.positions(name)
		}
		for _, ordinal := range positions[list] {
			s.reading.Lock()
			record, err := s.store.Record(&runs[i], ordinal)
			s.reading.Unlock()
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			if record != nil && record.Domain == name && (runs[i].Refresh == nil || !slices.ContainsFunc(history, func(old historyRow) bool {
				return old.ProbedAt == record.ProbedAt && old.Status == record.Status
			})) {
				history = append(history, historyRow{record, &runs[i]})
			}
		}
	}
	slices.Reverse(history)
	return history, nil
}
