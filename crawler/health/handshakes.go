package health

import (
	"cmp"
	"slices"
	"time"
)

const (
	maxTimings = 512
	// A handshake that takes this much more than twice the fastest has lost a packet, or stood in a long queue.
	slowHandshake = 900 * time.Millisecond
)

// Verified takes note of a try's TLS connection.
func (c *Controls) Verified(host string, took time.Duration) {
	if c.isSlow(took) && len(c.OwnCanaries()) >= quorum {
		c.slowHandshake()
	}
	c.noteHandshake(host, took)
}

func (c *Controls) isSlow(took time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fastest = min(cmp.Or(c.fastest, took), took)
	return took > 2*c.fastest+slowHandshake
}

func (c *Controls) noteHandshake(host string, took time.Duration) {
	slow := c.isSlow(took)
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.timings) < maxTimings {
		c.timings = append(c.timings, took)
	}
	c.addCanary(host, slow)
}

// handshakeTime returns the median since it was last asked, or 0 if there are too few to tell.
func (c *Controls) handshakeTime() time.Duration {
	const enough = 8
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.timings) < enough {
		return 0
	}
	slices.Sort(c.timings)
	c.typical, c.timings = c.timings[len(c.timings)/2], c.timings[:0]
	return c.typical
}
