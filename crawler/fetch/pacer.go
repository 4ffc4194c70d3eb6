package fetch

import (
	"fmt"
	"maps"
	"net/netip"
	"sync"
	"time"
)

// CrowdedError says that too many connections are waiting for an address. The work should be put
// aside, so that it holds up nothing else.
type CrowdedError struct{ Address netip.Addr }

func (e CrowdedError) Error() string { return fmt.Sprintf("%s is crowded", e.Address) }

const sweepInterval = 10 * time.Second

// addressPacer spaces the connections to each address evenly.
type addressPacer struct {
	mu    sync.Mutex
	next  map[netip.Addr]time.Time
	swept time.Time
}

// reserve returns how long to wait for the address. It refuses a wait of more than patience seconds
// or, at less than one connection a second, that many connections.
func (p *addressPacer) reserve(address netip.Addr, interval time.Duration, patience int) (time.Duration, error) {
	if interval == 0 {
		return 0, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.next == nil {
		p.next = map[netip.Addr]time.Time{}
	}
	if now.Sub(p.swept) > sweepInterval {
		maps.DeleteFunc(p.next, func(_ netip.Addr, next time.Time) bool { return next.Before(now) })
		p.swept = now
	}
	wait := max(0, p.next[address].Sub(now))
	if wait > time.Duration(patience)*max(time.Second, interval) {
		return 0, CrowdedError{address}
	}
	p.next[address] = now.Add(wait + interval)
	return wait, nil
}
