package coordinator

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/internal/version"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results/store"
)

const maxCanaryHosts = 12

// roster knows the run's workers, and keeps telling them its plan.
type roster struct {
	c *coordinator

	mu        sync.Mutex
	plan      wire.Plan
	workers   map[string]member
	refused   map[string]bool
	resolvers map[string]bool
}

type member struct {
	heard     time.Time
	paused    bool
	throttles []health.Throttle
}

func newRoster(c *coordinator, record *store.Run) *roster {
	r := &roster{c: c, workers: map[string]member{}, refused: map[string]bool{}, resolvers: map[string]bool{}}
	r.plan = wire.Plan{
		Hello:    wire.Hello{Protocol: wire.Protocol, Version: version.String(), Queue: record.Queue},
		Settings: record.Settings, Limits: c.Limits, CanaryHosts: record.CanaryHosts,
	}
	for _, resolver := range record.Resolvers {
		r.resolvers[resolver] = true
	}
	return r
}

// start puts the exclusions in the queue first, so that no worker gets a plan without them.
func (r *roster) start(ctx context.Context) (stop func(), err error) {
	if err := r.shareExclusions(ctx); err != nil {
		return nil, err
	}
	stopListening, err := r.c.Queue.Listen(wire.HeartbeatTopic(r.plan.Queue), r.hear)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var loops sync.WaitGroup
	loops.Go(func() {
		for r.tick(); pace.Sleep(ctx, wire.Beat) == nil; {
			r.tick()
		}
	})
	loops.Go(func() {
		for pace.Sleep(ctx, exclusionsPoll) == nil {
			r.c.Exclusions.reload(r.c.Log)
			// A worker that lacks the blob waits, and the next round puts it again.
			_ = r.shareExclusions(ctx)
		}
	})
	return func() {
		cancel()
		stopListening()
		loops.Wait()
	}, nil
}

func (r *roster) shareExclusions(ctx context.Context) error {
	e := r.c.Exclusions
	if len(e.text) == 0 {
		return nil
	}
	r.mu.Lock()
	previous := r.plan.Exclusions
	r.mu.Unlock()
	if err := r.c.queue.PutBlob(ctx, e.digest, e.text); err != nil || previous == e.digest {
		return err
	}
	r.mu.Lock()
	r.plan.Exclusions = e.digest
	r.announce()
	r.mu.Unlock()
	if previous != "" {
		r.c.queue.DeleteBlob(ctx, previous)
	}
	return nil
}

func (r *roster) tick() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, worker := range r.workers {
		if time.Since(worker.heard) > wire.Silence {
			r.c.Log.Warn().Str("worker", name).Msg("a worker has gone silent")
			delete(r.workers, name)
		}
	}
	r.announce()
}

func (r *roster) announce() {
	r.plan.Workers = slices.Sorted(maps.Keys(r.workers))
	r.plan.Throttles = nil
	for _, worker := range r.workers {
		r.plan.Throttles = append(r.plan.Throttles, worker.throttles...)
	}
	r.c.Queue.Announce(wire.PlanTopic, wire.Announce(r.plan))
}

// end tells the workers that the run is over.
func (r *roster) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.plan.Ended = true
	r.announce()
}

func (r *roster) hear(data []byte) {
	hello, beat, ok := wire.Hear[wire.Heartbeat](data)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !ok {
		if !r.refused[hello.Worker] {
			r.c.Log.Error().Str("worker", hello.Worker).Str("its_version", hello.Version).Str("its_protocol", hello.Protocol).
				Str("our_protocol", wire.Protocol).Msg("refused a worker of an incompatible version")
		}
		r.refused[hello.Worker] = true
		return
	}
	_, known := r.workers[beat.Worker]
	r.workers[beat.Worker] = member{time.Now(), beat.Paused, beat.Throttles}
	if beat.Leaving {
		delete(r.workers, beat.Worker)
	}
	for _, resolver := range beat.Resolvers {
		r.resolvers[resolver] = true
	}
	for _, host := range beat.CanaryHosts {
		if known := r.plan.CanaryHosts; !slices.Contains(known, host) {
			r.plan.CanaryHosts = append(slices.Clone(known[max(0, len(known)-maxCanaryHosts+1):]), host)
		}
	}
	if known == beat.Leaving {
		news := "a worker joined"
		if beat.Leaving {
			news = "a worker left"
		}
		if isLocal := r.c.Worker != nil && beat.Worker == r.c.Worker.Name; !isLocal && !r.plan.Ended {
			r.c.Log.Info().Str("worker", beat.Worker).Int("workers", len(r.workers)).Msg(news)
		}
		r.announce()
	}
}

func (r *roster) live() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.plan.Workers
}

// describe adds the workers' resolvers and canary hosts to the record, and returns their state.
func (r *roster) describe(record *store.Run) store.Live {
	r.mu.Lock()
	defer r.mu.Unlock()
	record.Resolvers, record.CanaryHosts = slices.Sorted(maps.Keys(r.resolvers)), r.plan.CanaryHosts
	live := store.Live{Workers: r.plan.Workers, Paused: len(r.workers) > 0}
	for _, worker := range r.workers {
		live.Paused = live.Paused && worker.paused
	}
	return live
}
