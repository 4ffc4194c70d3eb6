package domains

import (
	"cmp"
	"container/heap"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
)

// shortlist keeps the entries with the lowest scores; of two that tie, the earlier.
type shortlist struct {
	size    int
	score   func(Entry) uint64
	emit    func(Entry) error
	offered int
	kept    worstFirst
}

// byRank puts names with no rank after all that have one.
func byRank(entry Entry) uint64 {
	return cmp.Or(uint64(entry.Rank), math.MaxUint64)
}

// byHash scores a name by a hash, so that a sample does not depend on the list's order,
// the machine or the Go version, and anyone can draw it again.
func byHash(seed uint64) func(Entry) uint64 {
	prefix := fmt.Appendf(make([]byte, 0, 2*maxName), "%d:", seed)
	return func(entry Entry) uint64 {
		sum := sha256.Sum256(append(prefix, entry.Name...))
		return binary.BigEndian.Uint64(sum[:])
	}
}

func (s *shortlist) offer(entry Entry) error {
	s.offered++
	score := s.score(entry)
	full := len(s.kept) == s.size
	if full && score >= s.kept[0].score {
		return nil
	}
	entry.Name = strings.Clone(entry.Name) // or it would keep its whole row alive
	if full {
		s.kept[0] = candidate{entry, score, s.offered}
		heap.Fix(&s.kept, 0)
	} else if s.kept = append(s.kept, candidate{entry, score, s.offered}); len(s.kept) == s.size {
		heap.Init(&s.kept)
	}
	return nil
}

// flush emits the entries kept, in the order in which they were offered.
func (s *shortlist) flush() error {
	slices.SortFunc(s.kept, func(a, b candidate) int { return cmp.Compare(a.position, b.position) })
	for _, kept := range s.kept {
		if err := s.emit(kept.Entry); err != nil {
			return err
		}
	}
	return nil
}

type candidate struct {
	Entry
	score    uint64
	position int
}

type worstFirst []candidate

func (w worstFirst) Len() int      { return len(w) }
func (w worstFirst) Swap(i, j int) { w[i], w[j] = w[j], w[i] }
func (w worstFirst) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(w[i].score, w[j].score), cmp.Compare(w[i].position, w[j].position)) > 0
}
func (w *worstFirst) Push(c any) { *w = append(*w, c.(candidate)) }
func (w *worstFirst) Pop() any {
	last := (*w)[len(*w)-1]
	*w = (*w)[:len(*w)-1]
	return last
}
