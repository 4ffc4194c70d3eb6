// Package crawler probes a domain by every publishing route, and gives the verdict with its evidence.
package crawler

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// What the zero Config stands for.
const (
	// Product names the crawler to sites. It leaves out the patch version, so that a run resumes after a small upgrade.
	Product           = fetch.Token + "/0.2"
	DefaultUserAgent  = Product + " (Agentic Resource Discovery survey)"
	DefaultTimeout    = 12 * time.Second
	DefaultPerAddress = 25
)

// Config says how to probe. The zero value tries every route over the system's network, obeys
// robots.txt, and dials no private address.
type Config struct {
	Settings   results.Settings
	Politeness fetch.Politeness
	// Network should be shared by all crawlers of a process. If it is nil, the crawler makes its own.
	Network *health.Monitor
	// Place, if set, is all that a probe asks for routes. The probe is given its host as the domain.
	Place evidence.Place
	// GiveWay ends a probe that has not begun with a fetch.CrowdedError, where it would wait for an
	// address. It is for a caller that has other work, and can come back.
	GiveWay bool
	// Pausing, if set, is told of the pause before a second try.
	Pausing func(time.Duration)
	// TryWith, if set, stands in for Crawler.TryRound, so that a test or benchmark can do without the web.
	TryWith func(*Crawler, context.Context, *Visit) error
}

// Crawler probes domains under one set of settings. It is safe for concurrent use.
type Crawler struct {
	Config
	Policy *fetch.Policy

	stopNetwork context.CancelFunc
	idle        chan func()
	// parked is the size of the evidence that waits without a slot.
	parked      atomic.Int64
	faultNotice rate.Sometimes
}

// New returns a crawler, which the caller must close. It fails if it has to check the system's network,
// and that is down.
func New(config Config) (*Crawler, error) {
	c := &Crawler{Config: config, idle: make(chan func()), faultNotice: rate.Sometimes{Interval: time.Minute}}
	var life context.Context
	life, c.stopNetwork = context.WithCancel(context.Background())
	if c.Network == nil {
		var err error
		if c.Network, err = health.New(life, health.Config{}); err != nil {
			c.stopNetwork()
			return nil, err
		}
	}
	if c.TryWith == nil {
		c.TryWith = (*Crawler).TryRound
	}
	settings := &c.Settings
	settings.Timeout, settings.UserAgent = cmp.Or(settings.Timeout, DefaultTimeout), cmp.Or(settings.UserAgent, DefaultUserAgent)
	c.Policy = &fetch.Policy{
		Resolver: c.Network.Resolver.WithTimeout(settings.Timeout), UserAgent: settings.UserAgent, Timeout: settings.Timeout,
		ObeyRobots: settings.Method.ObeysRobots(), Verified: c.Network.Controls.Verified,
	}
	c.SetPoliteness(config.Politeness)
	return c, nil
}

// SetPoliteness takes effect from the next request on.
func (c *Crawler) SetPoliteness(politeness fetch.Politeness) {
	politeness.PerAddress = cmp.Or(politeness.PerAddress, DefaultPerAddress)
	// Domains that wait for a crowded address get a quarter of the slots, and the rest stay free.
	politeness.MostWaiting = (c.Network.Slots.Ceiling + 3) / 4
	c.Policy.SetPoliteness(politeness)
	c.Network.Controls.SetRun(c.Policy, politeness)
}

// Close frees what the crawler holds.
func (c *Crawler) Close() {
	c.Network.Controls.RemoveRun(c.Policy)
	c.stopNetwork()
}
