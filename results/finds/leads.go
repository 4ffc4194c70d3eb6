// Package finds works out from a run's evidence which hosts and pages to probe beyond its list, and counts
// what they gave. The leads are a pure function of the store, so a fleet or a resumed run follows the same.
package finds

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// These bound the hosts that manifests lead to. The budgets are each listed domain's own, so a hostile
// manifest or a farm of subdomains takes nothing from any other.
const (
	// MaxWaves is the length of the longest chain of leads.
	MaxWaves = 10
	// MaxPerPublisher is how many hosts one publisher's manifests may add.
	MaxPerPublisher = 50
	// MaxPerListed is how many hosts all the chains from one listed domain may add.
	MaxPerListed = 200
	// MaxPerSite is how many of those may lie under one registrable domain.
	MaxPerSite = 16
)

// Planner draws up the waves of one run.
type Planner struct {
	store *store.Store
	// visited holds the targets that the run's list and waves have.
	visited *domains.NameSet
	spent   map[budget]int
}

// budget is that of a listed domain, for one site or, with no site, for all.
type budget struct{ listed, site string }

// NewPlanner reads from the store what the run has visited.
func NewPlanner(ctx context.Context, s *store.Store, run *store.Run) (*Planner, error) {
	p := &Planner{store: s, visited: domains.NewNameSet(), spent: map[budget]int{}}
	for _, part := range run.WithWaves() {
		for entry, err := range s.Entries(ctx, &part) {
			if err != nil {
				return nil, err
			}
			if entry.Lead != nil {
				p.take(entry.Lead)
			} else {
				p.visited.Add(entry.Name)
			}
		}
	}
	return p, nil
}

func budgetsOf(lead *evidence.Lead) (all, site budget) {
	return budget{listed: lead.Listed}, budget{lead.Listed, evidence.RegistrableDomain(lead.Target)}
}

// take marks a lead as visited, and charges its budgets.
func (p *Planner) take(lead *evidence.Lead) {
	p.visited.Add(lead.Target)
	if lead.Kind == evidence.LeadManifest {
		all, site := budgetsOf(lead)
		p.spent[all]++
		p.spent[site]++
	}
}

// Revisit adds those finds of earlier runs that a domain of this run's list led to, and that the run has not visited.
func (p *Planner) Revisit(earlier []evidence.Lead, add func(evidence.Lead) error) error {
	for _, lead := range earlier {
		if !p.visited.Has(lead.Listed) || p.visited.Has(lead.Target) {
			continue
		}
		p.take(&lead)
		if err := add(lead); err != nil {
			return err
		}
	}
	return nil
}

// Follow adds each new lead that the rows of a list or wave give, and counts those that a limit rules out.
func (p *Planner) Follow(ctx context.Context, from *store.Run, add func(evidence.Lead) error) (overLimit int, err error) {
	for row, err := range ordered.Each(ordered.Map(p.store.ScanBatches(ctx, from), func(records []store.Record) ([]rowLeads, error) {
		return p.leadsOf(from, records)
	})) {
		if err != nil {
			return 0, err
		}
		overLimit += row.overLimit
		named := 0
		for _, lead := range row.leads {
			all, site := budgetsOf(&lead)
			switch byManifest := lead.Kind == evidence.LeadManifest; {
			// A site and its www are one, unless its own probe showed that they may differ.
			case p.visited.Has(lead.Target), byManifest && p.visited.Has(evidence.Twin(lead.Target)):
				continue
			case from.Wave >= MaxWaves, byManifest && (named == MaxPerPublisher || p.spent[all] >= MaxPerListed || p.spent[site] >= MaxPerSite):
				overLimit++
				continue
			case byManifest:
				named++
			}
			p.take(&lead)
			if err := add(lead); err != nil {
				return 0, err
			}
		}
	}
	return overLimit, nil
}

type rowLeads struct {
	leads     []evidence.Lead
	overLimit int
}

func (p *Planner) leadsOf(from *store.Run, records []store.Record) (all []rowLeads, err error) {
	for i := range records {
		record, row := &records[i], rowLeads{}
		if record.Status != results.StatusServing && !from.Settings.Explore {
			continue
		}
		o, err := record.Observation()
		if err != nil {
			return nil, err
		}
		for _, exploration := range o.Explorations() {
			row.leads, row.overLimit = append(row.leads, exploration.Leads...), exploration.OverLimit
		}
		if record.Status == results.StatusServing && !results.FindSite(o, results.Full).RobotsForbidAll(o) {
			bodies, err := p.store.Bodies(o.Digests())
			if err != nil {
				return nil, err
			}
			manifests, err := results.Manifests(o, results.Full, bodies)
			if err != nil {
				return nil, err
			}
			row.leads = append(row.leads, namedIn(o, manifests)...)
		}
		// The name is a slice of a whole batch of the list.
		listed := strings.Clone(cmp.Or(record.Lead, &evidence.Lead{Listed: record.Domain}).Listed)
		row.leads = slices.DeleteFunc(row.leads, func(lead evidence.Lead) bool { return !wellFormed(lead) })
		for k := range row.leads {
			row.leads[k].Listed = listed
		}
		if len(row.leads)+row.overLimit > 0 {
			all = append(all, row)
		}
	}
	return all, nil
}

// namedIn returns the hosts that manifests name: the publishers first, and then the hosts of artifacts and catalogs.
func namedIn(o *evidence.Observation, manifests []*results.Manifest) []evidence.Lead {
	var publishers, hosts []evidence.Lead
	for _, m := range manifests {
		for _, entry := range m.Document.Entries {
			fields := entry.Fields()
			publishers = append(publishers, evidence.Lead{Target: ard.Publisher(fields.Identifier), Kind: evidence.LeadManifest, From: m.URL})
			if fields.URL != "" {
				hosts = append(hosts, evidence.Lead{Target: evidence.Host(evidence.Resolve(m.URL, fields.URL)), Kind: evidence.LeadManifest, From: m.URL})
			}
		}
	}
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(append(publishers, hosts...), func(lead evidence.Lead) bool {
		repeated := seen[lead.Target]
		seen[lead.Target] = true
		return repeated || o.Reached("https://"+lead.Target+evidence.ARDPath)
	})
}

// wellFormed leaves out addresses, names such as localhost, and whatever would not fit in a line of a list.
func wellFormed(lead evidence.Lead) bool {
	host, _ := evidence.SplitTarget(lead.Target)
	normal, err := domains.Normalize(host)
	return err == nil && normal == host && lead.Kind < evidence.LeadKindCount && !strings.ContainsFunc(lead.Target+lead.From, unicode.IsControl)
}
