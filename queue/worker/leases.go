package worker

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/queue"
	"github.com/ardprobe/ardprobe/queue/wire"
)

// lease is a work message, which stays in the queue until the queue holds word of all its domains.
type lease struct {
	message *queue.Message
	open    map[*job]struct{}
}

type leases struct {
	mu  sync.Mutex
	all map[*lease]struct{}
}

func newLeases() *leases { return &leases{all: map[*lease]struct{}{}} }

func (l *leases) add(message *queue.Message, work wire.Work, room *crawler.Room) []*job {
	taken := &lease{message: message, open: make(map[*job]struct{}, len(work))}
	jobs := make([]*job, len(work))
	for i, task := range work {
		jobs[i] = &job{ordinal: task.Ordinal, lease: taken, visit: room.Visit(task.Domain)}
		taken.open[jobs[i]] = struct{}{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all[taken] = struct{}{}
	return jobs
}

func (l *leases) extend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for taken := range l.all {
		taken.message.Extend()
	}
}

// settle lets go of jobs that the coordinator will hear of.
func (l *leases) settle(ctx context.Context, jobs []*job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, j := range jobs {
		j.visit.Release()
		if delete(j.lease.open, j); len(j.lease.open) == 0 {
			j.lease.message.Done(ctx)
			delete(l.all, j.lease)
		}
	}
}

// unsettled returns every job that the coordinator has not heard of.
func (l *leases) unsettled() (jobs []*job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for taken := range l.all {
		jobs = slices.AppendSeq(jobs, maps.Keys(taken.open))
	}
	return jobs
}
