package serve

import (
	"context"
	"maps"
	"sync"
)

// cache holds values that take too long to make within a request. Each is made once, in the
// background, and one at a time. Its zero value is empty.
type cache[T any] struct {
	mu       sync.Mutex
	jobs     map[string]*job[T]
	building sync.Mutex
}

type job[T any] struct {
	done   chan struct{}
	cancel context.CancelFunc
	value  T
	err    error
}

// start returns the job that makes the key's value. One that fails is forgotten.
func (c *cache[T]) start(s *server, key string, build func(context.Context) (T, error)) *job[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if j := c.jobs[key]; j != nil {
		return j
	}
	if c.jobs == nil {
		c.jobs = map[string]*job[T]{}
	}
	ctx, cancel := context.WithCancel(s.lifetime)
	j := &job[T]{done: make(chan struct{}), cancel: cancel}
	c.jobs[key] = j
	s.work.Go(func() {
		defer close(j.done)
		c.building.Lock()
		defer c.building.Unlock()
		j.value, j.err = build(ctx)
		if ctx.Err() != nil {
			j.err = errNotReady
		} else if j.err != nil {
			c.keep(func(other string) bool { return other != key })
		}
	})
	return j
}

// keep drops the other keys, and stops the work on them.
func (c *cache[T]) keep(wanted func(key string) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.jobs, func(key string, j *job[T]) bool {
		if !wanted(key) {
			j.cancel()
		}
		return !wanted(key)
	})
}

func (j *job[T]) wait(ctx context.Context) (value T, err error) {
	if err := await(ctx, j.done); err != nil {
		return value, err
	}
	return j.value, j.err
}
