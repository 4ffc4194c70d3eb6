package worker

import (
	"context"
	"sync"

	"github.com/ardprobe/ardprobe/queue"
)

// leases holds each work message in the queue until a result or a return has been sent for all its domains.
type leases struct {
	mu sync.Mutex
	// open counts the domains of each message that have neither yet.
	open map[*queue.Message]int
}

func (l *leases) add(message *queue.Message, domains int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open[message] = domains
}

func (l *leases) extend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for message := range l.open {
		message.Extend()
	}
}

// settle lets go of that many of a message's domains.
func (l *leases) settle(ctx context.Context, message *queue.Message, domains int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[message] -= domains; l.open[message] == 0 {
		message.Done(ctx)
		delete(l.open, message)
	}
}
