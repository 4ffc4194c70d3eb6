package simweb

import (
	"maps"
	"net/netip"
	"sync"
	"time"
)

// Traffic is what a Web has seen since it started.
type Traffic struct {
	Connections int // made to addresses in Network
	Requests    int
	DNSQueries  int // answered or not
	Forbidden   int // attempts to connect outside Network
	// PeakPerAddress is the most connections to one address in one second of the clock.
	PeakPerAddress int
	RequestsByHost map[string]int
}

// Traffic returns a copy of the counts so far.
func (w *Web) Traffic() Traffic {
	m := &w.traffic
	m.mu.Lock()
	defer m.mu.Unlock()
	seen := m.seen
	seen.RequestsByHost = maps.Clone(seen.RequestsByHost)
	return seen
}

type meter struct {
	mu         sync.Mutex
	seen       Traffic
	second     int64
	thisSecond map[netip.Addr]int
}

func (m *meter) connected(to netip.Addr) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now := time.Now().Unix(); now != m.second {
		m.second, m.thisSecond = now, map[netip.Addr]int{}
	}
	m.thisSecond[to]++
	m.seen.Connections++
	m.seen.PeakPerAddress = max(m.seen.PeakPerAddress, m.thisSecond[to])
}

func (m *meter) requested(host string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.seen.RequestsByHost == nil {
		m.seen.RequestsByHost = map[string]int{}
	}
	m.seen.Requests++
	m.seen.RequestsByHost[host]++
}

func (m *meter) queried() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen.DNSQueries++
}

func (m *meter) forbid() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen.Forbidden++
}
