package worker

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results/store"
)

func TestTheOutboxSendsWhenFullOrDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, sizes := make(outbox), make(chan int, 8)
		var sent atomic.Int32
		go func() {
			_ = box.deliver(func(d wire.Delivery) error { sizes <- len(d.Results); return t.Context().Err() })
		}()
		put := func(bytes int) {
			box <- outgoing{result: &store.Result{Row: make([]byte, bytes)}, sent: func() { sent.Add(1) }}
		}
		put(1)
		put(1)
		if synctest.Wait(); len(sizes) > 0 || sent.Load() > 0 {
			t.Fatal("results left before they were due")
		}
		time.Sleep(flushAfter + 1)
		put(1)
		put(1)
		put(flushBytes)
		synctest.Wait()
		if close(box); len(sizes) != 2 || !slices.Equal([]int{<-sizes, <-sizes}, []int{2, 3}) || sent.Load() != 5 {
			t.Errorf("%d results were settled", sent.Load())
		}
	})
}

func TestTheOutboxSettlesNothingThatWasNotSent(t *testing.T) {
	box, refused := make(outbox, 1), errors.New("refused")
	box <- outgoing{handedBack: &wire.Return{Ordinals: []uint32{7}}, sent: func() { t.Error("settled") }}
	close(box)
	if err := box.deliver(func(wire.Delivery) error { return refused }); !errors.Is(err, refused) {
		t.Errorf("got %v", err)
	}
}
