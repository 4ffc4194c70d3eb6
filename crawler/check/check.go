// Package check explains one domain, or one registry, to the person who runs it.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

const (
	// hostsAtOnce bounds the other hosts that are probed together.
	hostsAtOnce = 4
	// A try that met a fault on our side is made again, this often and this far apart.
	faultTries = 5
	faultPause = time.Second
)

var usualSubdomains = []string{"www", "api", "docs", "developer", "developers", "mcp", "agents", "ai"}

// Checker holds the way to the web.
type Checker struct {
	Web    *fetch.Client
	Policy *fetch.Policy
	// ResolverWorks is asked when a name does not resolve, to tell our fault from the domain's.
	ResolverWorks func(context.Context) error
	// Waiting, if set, is told of the pause before a second try.
	Waiting func(time.Duration)
}

// Domain checks a domain with the code of a run, deep and with sibling documents. An error is a
// fault on our side.
func (c *Checker) Domain(ctx context.Context, domain string) (*Report, error) {
	room := crawler.NewRoom()
	visit := room.Visit(domain)
	defer visit.Release()
	thorough := &crawler.Crawler{Web: c.Web, Policy: c.Policy, Settings: results.Settings{Deep: true, Siblings: true}, Headers: true}
	for {
		if err := try(ctx, thorough, visit); err != nil {
			return nil, err
		}
		last := &visit.Tries[len(visit.Tries)-1]
		if last.Panic != "" {
			return nil, fmt.Errorf("a fault in ardprobe ended the check: %s", last.Panic)
		}
		pause, again := visit.SecondTry()
		if !again {
			break
		}
		if c.Waiting != nil {
			c.Waiting(pause)
		}
		if err := pace.Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
	in, err := quality.Inspect(&visit.Observation, results.Full, visit.Bodies)
	if err != nil {
		return nil, err
	}
	if in.Row.Status == results.StatusUnknown {
		if err := c.ownFault(ctx, latest(&visit.Observation, evidence.ARDJSON).Document); err != nil {
			return nil, err
		}
	}
	r := &Report{Asked: Asked{}}
	r.Asked.observation(&visit.Observation)
	if in.Row.Status != results.StatusServing {
		if r.Elsewhere, err = c.elsewhere(ctx, room, domain, r.Asked); err != nil {
			return nil, err
		}
	}
	r.fill(&visit.Observation, &in, visit.Bodies)
	return r, nil
}

func try(ctx context.Context, c *crawler.Crawler, visit *crawler.Visit) (err error) {
	for range faultTries {
		if err = c.Try(ctx, visit); err == nil || pace.Sleep(ctx, faultPause) != nil {
			break
		}
	}
	return err
}

// ownFault returns an error if the first request of a check failed on our side.
func (c *Checker) ownFault(ctx context.Context, f *evidence.Fetch) error {
	if f == nil || f.Answered() {
		return nil
	}
	switch f.Failure {
	case evidence.DNSServfail, evidence.DNSTimeout, evidence.DNSRefused:
		return c.ResolverWorks(ctx)
	case evidence.DNSFiltered:
		return errors.New("the resolver withholds the address of " + evidence.Host(f.URL()) + "; name another with --resolver")
	case evidence.Unreachable:
		return fmt.Errorf("this machine has no route to %s (%s); check its network, and any --proxy", evidence.Host(f.URL()), f.Last().Address)
	default:
		return nil
	}
}

// elsewhere tries the routes of the usual subdomains, and of the known publishers under the domain.
func (c *Checker) elsewhere(ctx context.Context, room *crawler.Room, domain string, asked Asked) ([]Neighbour, error) {
	hosts, err := neighboursOf(ctx, domain)
	if err != nil {
		return nil, err
	}
	neighbours, seen := make([]Neighbour, len(hosts)), make([]evidence.Observation, len(hosts))
	quick := &crawler.Crawler{Web: c.Web, Policy: c.Policy}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(hostsAtOnce)
	for i, host := range hosts {
		group.Go(func() error {
			visit := room.Visit(host)
			defer visit.Release()
			if err := try(ctx, quick, visit); err != nil {
				return err
			}
			row, err := quality.GradedRow(&visit.Observation, results.Full, visit.Bodies)
			neighbours[i], seen[i] = Neighbour{Domain: host, Status: row.Status, Reason: row.Reason(), Entries: row.Entries}, visit.Observation
			if len(row.Sources) > 0 {
				neighbours[i].URL = row.Sources[0].URL
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i := range seen {
		asked.observation(&seen[i])
	}
	return neighbours, nil
}

func neighboursOf(ctx context.Context, domain string) (hosts []string, err error) {
	base := domain
	if parent, ok := strings.CutPrefix(domain, "www."); ok && results.Under(domain, parent) {
		base = parent
	}
	add := func(host string) {
		// Under a public suffix, each name is someone else's.
		if host != domain && results.Under(host, base) && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	add(base)
	_, err = domains.Read(ctx, []domains.Source{domains.BuiltIn()}, domains.Options{}, func(known domains.Entry) error {
		add(known.Name)
		return nil
	})
	for _, label := range usualSubdomains {
		if host, err := domains.Normalize(label + "." + base); err == nil {
			add(host)
		}
	}
	return hosts, err
}
