package fetch

import (
	"runtime"
	"sync"
)

const (
	// MaxBody is the largest limit that a request may have.
	MaxBody = 16 << 20
	// MaxKept bounds the bodies that are kept of one domain.
	MaxKept = 3 * MaxBody
	// These are the BodyBudget of the bodies that are kept until they are stored.
	sharedBudget, heavyPermits = 32 << 20, 2
)

const (
	chunkSize = 32 << 10
	// Each body may take freeChunks without asking, so that ordinary pages never wait for heavy ones.
	freeChunks = 4
	// These are a BodyBudget for the rest.
	receivingBudget, receivingPermits = 96 << 20, 3
	// A buffer for decoding starts at the smaller size, and is kept for the next body up to the larger.
	smallBuffer, largeBuffer = 512 << 10, 2 << 20
)

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// memory bounds the bodies in flight, all sessions together. A body is received as it was sent, which
// for a slow page is a few chunks. Only then is it decoded, in one of a few buffers that nobody holds
// while waiting for a site.
type memory struct {
	receiving BodyBudget
	buffers   chan []byte
}

func newMemory() memory {
	m := memory{newBodyBudget(receivingBudget, receivingPermits), make(chan []byte, runtime.GOMAXPROCS(0)+1)}
	for range cap(m.buffers) {
		m.buffers <- nil
	}
	return m
}

// received is a body as it came over the wire.
type received struct {
	loan   Loan
	chunks []*[chunkSize]byte
	size   int
}

// addChunk reports false if the body needs a permit to grow.
func (r *received) addChunk() bool {
	if !r.loan.TryGrowTo((len(r.chunks) + 1 - freeChunks) * chunkSize) {
		return false
	}
	r.chunks = append(r.chunks, chunks.Get().(*[chunkSize]byte))
	return true
}

func (r *received) chunk(i int) []byte { return r.chunks[i][:min(chunkSize, r.size-i*chunkSize)] }

func (r *received) release() {
	for _, chunk := range r.chunks {
		chunks.Put(chunk)
	}
	r.loan.Repay()
	r.chunks = nil
}
