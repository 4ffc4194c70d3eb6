package fetch

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// MaxBody is the largest limit that a request may have.
	MaxBody = 16 << 20
	// MaxKept bounds the bodies that are kept of one domain.
	MaxKept = 3 * MaxBody
	// See BodyBudget.
	sharedBudget, heavyPermits = 32 << 20, 2
)

// BodyBudget bounds the bodies that are kept as evidence until they are stored, all domains together.
// Shared counts bytes. When those run out, a domain waits for a Heavy permit, which is good for MaxKept.
type BodyBudget struct{ Shared, Heavy *semaphore.Weighted }

// memory bounds the bodies in flight, all sessions together. A body climbs through four sizes of
// buffer as it grows. The first is free, so a site that drips bytes holds up nobody. The others are
// counted, and whoever holds the largest waits for nothing more, so there is no deadlock.
type memory struct {
	small *buffers
	// counted has a size for heavy pages, which are common enough to queue for the few largest buffers.
	counted []*buffers
	// windows lends no bytes. It counts the decoders that allocate a large window themselves, and is
	// taken before any counted buffer.
	windows *buffers
}

func newMemory() memory {
	return memory{
		small: newBuffers(64<<10, 0), counted: []*buffers{newBuffers(1<<20, 48), newBuffers(3<<20, 12), newBuffers(MaxBody+1, 3)},
		windows: newBuffers(0, 3),
	}
}

// buffers lends buffers of one size.
type buffers struct {
	pool sync.Pool
	// permits is nil if any number may be out.
	permits chan struct{}
}

func newBuffers(size, count int) *buffers {
	b := &buffers{pool: sync.Pool{New: func() any { buffer := make([]byte, size); return &buffer }}}
	if count > 0 {
		b.permits = make(chan struct{}, count)
	}
	return b
}

// loan is a borrowed buffer. Its zero value is none.
type loan struct {
	from   *buffers
	buffer *[]byte
}

func (b *buffers) borrow(ctx context.Context) (loan, error) {
	if b.permits != nil {
		select {
		case b.permits <- struct{}{}:
		case <-ctx.Done():
			return loan{}, context.Cause(ctx)
		}
	}
	return loan{b, b.pool.Get().(*[]byte)}, nil
}

func (l *loan) repay() {
	if l.from == nil {
		return
	}
	l.from.pool.Put(l.buffer)
	if l.from.permits != nil {
		<-l.from.permits
	}
	*l = loan{}
}
