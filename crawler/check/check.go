// Package check explains one site, manifest or registry to the person who runs it.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// hostsAtOnce bounds the other hosts that are probed together.
const hostsAtOnce = 4

// Site checks a target with the code of a run, deep and with sibling documents. An error is a
// fault on our side.
func Site(ctx context.Context, config crawler.Config, target Target) (*Report, error) {
	thorough := config
	thorough.Place, thorough.Settings.Deep, thorough.Settings.Siblings = target.Place, true, target.Manifest == ""
	if target.Manifest != "" {
		// This method follows no link, should it have to read the home page to tell what a denial means.
		thorough.Settings.Method = results.WellKnown
	}
	c, err := crawler.New(thorough)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	c.Policy.AllowLoopback(target.Base)
	result, err := c.Probe(ctx, target.Domain)
	if err != nil {
		return nil, err
	}
	if err := ownFault(ctx, c.Network, result); err != nil {
		return nil, err
	}
	r := &Report{Siblings: []Sibling{}, Asked: Asked{}}
	documents := manifestLookups(&result.Observation, result.Manifests)
	if err := askHeaders(c.Network.Web.Session(ctx, c.Policy), &result.Observation, documents); err != nil {
		return nil, err
	}
	r.Asked.observation(&result.Observation)
	if result.Row.Status != results.StatusServing && !target.Named() {
		config.Network, config.Pausing = c.Network, nil
		if r.Elsewhere, err = elsewhere(ctx, config, target.Domain, r.Asked); err != nil {
			return nil, err
		}
	}
	r.fill(&result.Observation, &result.Inspection, result.Bodies, documents)
	return r, nil
}

// ErrFiltered is wrapped by the error for a resolver that will not tell a domain's address.
var ErrFiltered = errors.New("the resolver withholds the address")

// ownFault returns an error for a failure that a run would record, but that says nothing to the site's owner.
func ownFault(ctx context.Context, network *health.Monitor, result *crawler.Result) error {
	for _, try := range result.Observation.Tries {
		if try.Panic != "" {
			return fmt.Errorf("a fault in ardprobe ended the check: %s", try.Panic)
		}
	}
	for f := range result.Observation.Fetches() {
		// Nothing has shown yet that this resolver's denials can be believed.
		if network.Unwatched && f.Failure.NamesNoHost() {
			_, err := resolver.Working(ctx, network.Resolvers)
			return err
		}
	}
	if result.Row.Status != results.StatusUnknown {
		return nil
	}
	return unsentByOurFault(latest(&result.Observation, evidence.ARDJSON).Document)
}

func unsentByOurFault(f *evidence.Fetch) error {
	switch {
	case f == nil || f.Answered():
		return nil
	case f.Failure == evidence.DNSFiltered:
		return fmt.Errorf("%w of %s", ErrFiltered, evidence.Host(f.URL()))
	case f.Failure == evidence.Unreachable:
		return fmt.Errorf("this machine has no route to %s (%s); check its network, and any proxy", evidence.Host(f.URL()), f.Last().Address)
	default:
		return nil
	}
}

// elsewhere tries the routes of the usual subdomains, and of the known publishers under the domain.
func elsewhere(ctx context.Context, config crawler.Config, domain string, asked Asked) ([]Neighbour, error) {
	hosts, err := neighboursOf(ctx, domain)
	if err != nil {
		return nil, err
	}
	c, err := crawler.New(config)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	probed := make([]*crawler.Result, len(hosts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(hostsAtOnce)
	for i, host := range hosts {
		group.Go(func() error {
			// A guess that does not exist is not worth the pause before a second look.
			answers, err := c.Policy.Resolver.Ask(ctx, resolver.Question{Name: host, Type: resolver.TypeA})
			if err == nil && answers[0].Failure == resolver.NoSuchName {
				probed[i] = new(crawler.Result)
				probed[i].Row = results.Row{Domain: host, Status: results.StatusNoSite, Reasons: [evidence.RouteCount]evidence.Reason{evidence.NXDomain}}
				return nil
			}
			probed[i], err = c.Probe(ctx, host)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	neighbours := make([]Neighbour, len(hosts))
	for i, result := range probed {
		row := &result.Row
		neighbours[i] = (Neighbour{Domain: row.Domain, Status: row.Status, Reason: row.Reason(), Entries: row.Entries})
		if len(row.Sources) > 0 {
			neighbours[i].URL = row.Sources[0].URL
		}
		asked.observation(&result.Observation)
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
	for _, label := range crawler.UsualLabels {
		if host, err := domains.Normalize(label + "." + base); err == nil {
			add(host)
		}
	}
	return hosts, err
}
