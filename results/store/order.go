package store

import (
	"math"
	"math/big"
	"math/rand/v2"
)

// Order is the shuffled order in which batches are probed. It steps through the list by its golden
// section, so that any stretch of the run covers all ranks evenly.
type Order struct {
	Batches int64 `json:"batches"`
	Start   int64 `json:"start"`
	Step    int64 `json:"step"`
	// Inverse undoes Step, modulo Batches.
	Inverse int64 `json:"inverse"`
}

func newOrder(batches int) Order {
	n := int64(batches)
	for step := int64(float64(n) / math.Phi); ; step++ {
		if inverse := new(big.Int).ModInverse(big.NewInt(step), big.NewInt(n)); inverse != nil {
			return Order{Batches: n, Start: rand.Int64N(n), Step: step, Inverse: inverse.Int64()}
		}
	}
}

// Batch returns the batch that is probed at a shuffled index.
func (o Order) Batch(shuffled int) int { return int((o.Start + int64(shuffled)*o.Step) % o.Batches) }

// shuffledIndex is the inverse of Batch. Results are keyed by it, so that they are written nearly in order.
func (o Order) shuffledIndex(batch int) uint64 {
	return uint64((int64(batch) + o.Batches - o.Start) * o.Inverse % o.Batches)
}
