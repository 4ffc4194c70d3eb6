package report

import (
	"context"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// Obstacles is what kept a run from seeing sites, in the detail that can point to a fault on its own side.
// Unlike a Report, it leaves out the rows that a refresh only carries over.
type Obstacles struct {
	// Sites counts the domains probed that may have a website, and Broken those with a broken route.
	Sites, Broken int
	// Unseen has the commonest reason first.
	Unseen []Obstacle
	// IPv6Only counts the sites that were unseen because there was no route to their only kind of address.
	IPv6Only int
	// Untrusted is the commonest issuer of the certificates that were not trusted.
	Untrusted Count
	// Interceptor is a trusted issuer that signs for nearly every site, whichever provider serves it, or else "".
	Interceptor string
}

// Obstacle counts the domains that were unseen for one reason, and names the first few.
type Obstacle struct {
	Reason   evidence.Reason
	Domains  int
	Examples []string
}

// UnseenFor counts the domains that were unseen for any of the reasons.
func (o *Obstacles) UnseenFor(reasons ...evidence.Reason) (domains int) {
	for _, obstacle := range o.Unseen {
		if slices.Contains(reasons, obstacle.Reason) {
			domains += obstacle.Domains
		}
	}
	return domains
}

const (
	obstacleExamples = 2
	// issuerSample is the number of sites whose trusted certificates are compared.
	issuerSample = 200
)

type obstacleTally struct {
	Obstacles
	reasons   table[evidence.Reason, Obstacle]
	untrusted table[string, int]
	// trusted has, for each issuer, the provider of each sampled site that it signs for.
	trusted table[string, []string]
	sampled int
}

// ObstaclesOf reads a run's own rows, and the evidence of a few.
func ObstaclesOf(ctx context.Context, s *store.Store, run *store.Run) (*Obstacles, error) {
	var t obstacleTally
	for record, err := range ordered.Each(s.ScanOwn(ctx, run)) {
		if err == nil && !record.Carried() {
			err = t.add(&record.Row, record.Observation)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, obstacle := range t.reasons.sorted() {
		t.Unseen = append(t.Unseen, *obstacle)
	}
	largestFirst(t.Unseen, func(o Obstacle) int { return o.Domains })
	if issuers := commonest(t.untrusted); len(issuers) > 0 {
		t.Untrusted = issuers[0]
	}
	// One provider's sites share an issuer, but several providers' do not. A proxy may exempt some sites.
	const fewestSites, fewestProviders = 20, 3
	for issuer, sites := range t.trusted {
		providers := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(*sites))), func(name string) bool { return name == "" })
		if len(*sites) >= max(fewestSites, t.sampled*4/5) && len(providers) >= fewestProviders {
			t.Interceptor = issuer
		}
	}
	return &t.Obstacles, nil
}

func (t *obstacleTally) add(row *results.Row, observe Observer) error {
	if slices.Contains(row.Outcomes[:], results.Broken) {
		t.Broken++
	}
	if row.Status == results.StatusNoSite || row.Status == results.StatusOptedOut {
		return nil
	}
	t.Sites++
	reason := row.Reason()
	if row.Status == results.StatusUnknown {
		obstacle := t.reasons.at(reason)
		obstacle.Reason = reason
		obstacle.Domains++
		if obstacle.Domains <= obstacleExamples {
			obstacle.Examples = append(obstacle.Examples, strings.Clone(row.Domain))
		}
	}
	if reason != evidence.Unreachable && reason != evidence.CertUntrusted && (reason != evidence.NoReason || t.sampled == issuerSample) {
		return nil
	}
	o, err := observe()
	if err != nil {
		return err
	}
	var hops []evidence.Hop
	for f := range o.Fetches() {
		if hop := f.Last(); f.Failure == reason && hop.Address.IsValid() {
			hops = append(hops, hop)
		}
	}
	switch {
	case hops == nil:
	case reason == evidence.CertUntrusted:
		*t.untrusted.at(hops[0].TLS.Issuer)++
	case reason == evidence.Unreachable:
		if !slices.ContainsFunc(hops, func(hop evidence.Hop) bool { return hop.Address.Is4() }) {
			t.IPv6Only++
		}
	case hops[0].TLS.Issuer != "":
		sites := t.trusted.at(hops[0].TLS.Issuer)
		*sites = append(*sites, hops[0].FrontEnd())
		t.sampled++
	}
	return nil
}
