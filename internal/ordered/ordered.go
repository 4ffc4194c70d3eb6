// Package ordered spreads work on a sequence over the processor's cores, and keeps its order.
package ordered

import (
	"iter"
	"runtime"
	"sync"
)

// maxAhead bounds the items in memory on a machine with many cores.
const maxAhead = 8

// Map yields work's result for each item. It ends after an error, of items or of work, and no work
// outlasts it. Only work is called concurrently.
func Map[In, Out any](items iter.Seq2[In, error], work func(In) (Out, error)) iter.Seq2[Out, error] {
	type result struct {
		out Out
		err error
	}
	return func(yield func(Out, error) bool) {
		var working sync.WaitGroup
		defer working.Wait()
		ahead := make(chan chan result, min(2*runtime.GOMAXPROCS(0), maxAhead))
		yieldOldest := func() bool {
			r := <-<-ahead
			return yield(r.out, r.err) && r.err == nil
		}
		for item, err := range items {
			if len(ahead) == cap(ahead) && !yieldOldest() {
				return
			}
			done := make(chan result, 1)
			if ahead <- done; err != nil {
				done <- result{err: err}
				break
			}
			working.Go(func() {
				out, err := work(item)
				done <- result{out, err}
			})
		}
		for len(ahead) > 0 {
			if !yieldOldest() {
				return
			}
		}
	}
}

// Each yields the elements of the slices one by one, without copying them. It ends after an error.
func Each[T any](slices iter.Seq2[[]T, error]) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for elements, err := range slices {
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range elements {
				if !yield(&elements[i], nil) {
					return
				}
			}
		}
	}
}
