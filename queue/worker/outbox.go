package worker

import (
	"time"

	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	// Results leave together, but none waits long for the rest of its batch.
	flushAfter = 100 * time.Millisecond
	flushBytes = 512 << 10
)

// outgoing is one domain's result, or some domains that are handed back.
type outgoing struct {
	result     *store.Result
	handedBack *wire.Return
	// sent is called once the queue has it.
	sent func()
}

// outbox gathers what is outgoing into deliveries. Its channel has no buffer, so while the result stream
// is full, each result waits with the domain that it came from and counts against the crawler's memory.
type outbox chan outgoing

// deliver runs until the outbox is closed, or send fails.
func (o outbox) deliver(send func(wire.Delivery) error) error {
	for first := range o {
		delivery, parts := o.gather(first)
		if err := send(delivery); err != nil {
			return err
		}
		for _, part := range parts {
			part.sent()
		}
	}
	return nil
}

func (o outbox) gather(next outgoing) (delivery wire.Delivery, parts []outgoing) {
	due := time.After(flushAfter)
	for size, open := 0, true; open; {
		parts = append(parts, next)
		if next.result != nil {
			delivery.Results = append(delivery.Results, *next.result)
			size += next.result.Size()
		} else {
			delivery.Returns = append(delivery.Returns, *next.handedBack)
			size += 32 + len(next.handedBack.Failure) + 5*len(next.handedBack.Ordinals)
		}
		if size >= flushBytes {
			break
		}
		select {
		case next, open = <-o:
		case <-due:
			open = false
		}
	}
	return delivery, parts
}
