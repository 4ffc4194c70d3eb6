package crawler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

const (
	// No new domain is begun while those that wait without a slot hold this many bytes of evidence.
	maxParked = 64 << 20
	// A domain that meets maxFaults faults on our side is given up.
	maxFaults    = 10
	faultPause   = 2 * time.Second
	crowdedPause = 5 * faultPause
	// A round that failed is believed once the chance is below this that it, and the failed rounds before
	// it, all failed through our fault.
	maxOwnFaultChance = 0.003
)

// Result is the verdict on a domain, with the details and the evidence behind it.
type Result struct {
	quality.Inspection
	Observation evidence.Observation
	Bodies      evidence.Bodies
}

// Probe does the whole of one domain: it makes the tries, pauses between them, and waits out faults on
// our own side. An error is never about the site: one that cannot be seen has the status unknown.
func (c *Crawler) Probe(ctx context.Context, domain string) (result *Result, err error) {
	if !c.Place.Named() {
		if domain, err = domains.Normalize(domain); err != nil {
			return nil, err
		}
	}
	ended := make(chan error, 1)
	if err := c.StartProbe(ctx, domain, func(r *Result, err error) { result = r; ended <- err }); err != nil {
		return nil, err
	}
	err = <-ended
	return result, err
}

// StartProbe is Probe for a caller with many domains, whose names are already normal. It returns once
// the machine has room for one more and, unless it fails, calls done from another goroutine. The
// result counts against the crawler's memory until done returns. A name may be the Target of a lead.
func (c *Crawler) StartProbe(ctx context.Context, domain string, done func(*Result, error)) error {
	return c.start(ctx, domain, false, done)
}

// StartSecondLook is StartProbe with one round of tries, which the caller adds to those of an earlier probe.
func (c *Crawler) StartSecondLook(ctx context.Context, domain string, done func(*Result, error)) error {
	return c.start(ctx, domain, true, done)
}

func (c *Crawler) start(ctx context.Context, domain string, oneRound bool, done func(*Result, error)) error {
	for c.parked.Load() > maxParked {
		if err := pace.Sleep(ctx, faultPause/10); err != nil {
			return err
		}
	}
	if err := c.Network.Slots.Acquire(ctx, health.Fresh); err != nil {
		return err
	}
	c.goReusing(func() {
		visit := &Visit{Observation: evidence.Observation{KnownRoutes: evidence.RoutesToday, Place: c.Place}, loan: fetch.Loan{Budget: &c.Network.Web.Kept}}
		visit.Domain, visit.Page = evidence.SplitTarget(domain)
		visit.oneRound = oneRound
		defer visit.Release()
		if err := c.makeTries(ctx, visit); err != nil {
			done(nil, err)
			return
		}
		done(c.judge(visit))
	})
	return nil
}

// goReusing runs a job on a goroutine that has just finished one, if there is any. A new one would have to
// grow its stack for the handshake again.
func (c *Crawler) goReusing(job func()) {
	select {
	case c.idle <- job:
		return
	default:
	}
	go func() {
		for job != nil {
			job()
			select {
			case job = <-c.idle:
			case <-time.After(time.Second):
				job = nil
			}
		}
	}()
}

// makeTries is called with a slot for the first round. It holds none between rounds.
func (c *Crawler) makeTries(ctx context.Context, visit *Visit) error {
	for faults, ownFault := 0, 1.0; ; {
		before, pause := len(visit.Tries), time.Duration(0)
		err := c.confirmedRound(ctx, visit)
		permit, throttled := errors.AsType[health.Permit](err)
		switch crowded := errors.As(err, new(fetch.CrowdedError)); {
		case err == nil:
			again := planSecondRound(&visit.Observation)
			visit.permits, visit.slowSites = nil, append(visit.slowSites, again.slow...)
			ownFault *= visit.ownFault.Chance
			if ownFault > maxOwnFaultChance && len(again.avoid) == 0 {
				pause = again.pause
				visit.dropFrom(before)
				break
			}
			ownFault, pause = 1, again.pause
			if before > 0 || visit.oneRound || !again.wanted() {
				return nil
			}
			if c.Pausing != nil {
				c.Pausing(pause)
			}
			// The wait for the controls counts towards the pause.
			pause -= time.Since(visit.endedAt)
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, health.ErrNetwork), crowded && c.GiveWay && before == 0:
			return err
		case errors.Is(err, errNetworkFailed):
		case throttled:
			if err := c.parking(visit, func() error { return permit.Wait(ctx) }); err != nil {
				return err
			}
			visit.permits = append(visit.permits, permit)
		case crowded:
			pause = crowdedPause
		default:
			if faults++; faults == maxFaults {
				return err
			}
			// One that has worked is waited for, as the network is. One that never has is set wrong.
			if errors.Is(err, fetch.ErrProxy) && faults > 1 && !c.Network.Controls.Proven() {
				return fmt.Errorf("%w: %w", health.ErrNetwork, err)
			}
		}
		if err := c.parking(visit, func() error { return c.awaitSlot(ctx, pause) }); err != nil {
			return err
		}
	}
}

var errNetworkFailed = errors.New("the network failed during the try")

// confirmedRound adds a round to the visit unless the network was down. It gives up its slot.
func (c *Crawler) confirmedRound(ctx context.Context, visit *Visit) error {
	epoch, err := c.Network.Epoch(ctx)
	if err != nil {
		c.Network.Slots.Release()
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(epoch, cancel)()
	before := len(visit.Tries)
	start, err := c.tryInSlot(ctx, visit)
	visit.endedAt = time.Now()
	if err == nil {
		err = c.parking(visit, func() error {
			ownFault, err := c.Network.Confirm(ctx, epoch, visit.Tries[before:], start, visit.ownFault)
			if err == nil {
				visit.ownFault = ownFault
			}
			return err
		})
	}
	if err == nil {
		return nil
	}
	visit.dropFrom(before)
	if cause := context.Cause(epoch); errors.Is(cause, health.ErrNetwork) {
		return cause
	} else if cause != nil {
		return errNetworkFailed
	}
	return err
}

func (c *Crawler) tryInSlot(ctx context.Context, visit *Visit) (start time.Time, err error) {
	defer c.Network.Slots.Release()
	if err := c.Network.AwaitLink(ctx); err != nil {
		return start, err
	}
	start = time.Now()
	switch err = c.TryWith(c, ctx, visit); {
	case err == nil:
		c.Network.Counts.Tries.Add(1)
	case ctx.Err() != nil:
	case errors.As(err, new(fetch.CrowdedError)), errors.As(err, new(health.Permit)):
		c.Network.Counts.Deferred.Add(1)
	default:
		c.Network.Counts.Faults.Add(1)
		c.Network.Slots.NoteFault()
		c.faultNotice.Do(func() {
			c.Network.Log.Warn().Err(err).Msg("a fault on this machine's side; slowing down, and trying again")
		})
		// The slot is kept for a while, or a machine that is out of files or ports would take the most work.
		_ = pace.Sleep(ctx, faultPause)
	}
	return start, err
}

// parking counts the visit's evidence against maxParked while it waits.
func (c *Crawler) parking(visit *Visit, wait func() error) error {
	size := visit.size()
	c.parked.Add(size)
	defer c.parked.Add(-size)
	return wait()
}

func (c *Crawler) awaitSlot(ctx context.Context, pause time.Duration) error {
	if err := pace.Sleep(ctx, pause); err != nil {
		return err
	}
	return c.Network.Slots.Acquire(ctx, health.Begun)
}

func (c *Crawler) judge(visit *Visit) (result *Result, err error) {
	inspect := func() (*Result, error) {
		in, err := quality.Inspect(&visit.Observation, c.Settings.Method, visit.Bodies)
		return &Result{in, visit.Observation, visit.Bodies}, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			visit.Tries = []evidence.Try{panicked(visit.Tries[0].At, fmt.Sprint(cause))}
			result, err = inspect()
		}
	}()
	return inspect()
}
