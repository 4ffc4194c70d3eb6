package health

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	maxCanaries = 8
	// Canaries are replaced as fast as controls use them, so that each is asked about once.
	canaryEvery = calmSpacing
)

// ShareCanaries takes the canaries that a run's workers have found.
func (c *Controls) ShareCanaries(hosts []string, inFleet bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shared, c.inFleet = hosts, inFleet
}

// addCanary keeps one host for each site, and drops the oldest. The caller holds the lock.
func (c *Controls) addCanary(host string, slow bool) {
	if len(c.own) == maxCanaries && (slow || time.Since(c.lastAdded) < canaryEvery) {
		return
	}
	site := evidence.RegistrableDomain(host)
	if !slices.ContainsFunc(c.own, func(known string) bool { return evidence.RegistrableDomain(known) == site }) {
		c.own, c.lastAdded = append(c.own[max(0, len(c.own)-maxCanaries+1):], host), time.Now()
	}
}

// OwnCanaries returns a few hosts that this process has reached of late.
func (c *Controls) OwnCanaries() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.own)
}

// Proven reports whether this process has ever verified a connection.
func (c *Controls) Proven() bool { return len(c.OwnCanaries()) > 0 }

func (c *Controls) canaries() []string {
	c.mu.Lock()
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.own, c.shared))))
	c.mu.Unlock()
	all = slices.DeleteFunc(all, c.excluded)
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

func (c *Controls) excluded(host string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.optedOut[host] || fetch.Strictest(maps.Values(c.runs)).Excluded.HasName(host)
}
