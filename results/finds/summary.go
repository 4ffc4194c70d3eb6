package finds

import (
	"context"
	"fmt"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// Summary is what a run found beyond its list. None of it enters the list's counts or shares.
type Summary struct {
	// Explored is false for a run that only asked the finds of earlier runs again.
	Explored bool `json:"explored"`
	// Hosts and Pages count the finds: the leads that publish something which the run had not seen yet.
	Hosts int `json:"hosts"`
	Pages int `json:"pages"`
	// HostsOfSilentSites and PagesOfSilentSites are those that belong to a listed site which does not serve.
	HostsOfSilentSites int `json:"hosts_of_silent_sites"`
	PagesOfSilentSites int `json:"pages_of_silent_sites"`
	// Copies counts the leads that only repeat a document of a listed domain or an earlier find.
	Copies         int                           `json:"copies"`
	LeadsOverLimit int                           `json:"leads_over_limit"`
	ByLead         [evidence.LeadKindCount]Yield `json:"by_lead"`
	Finds          []Find                        `json:"finds"`
}

// Yield is what one kind of lead cost, and gave.
type Yield struct {
	Kind   evidence.LeadKind `json:"kind"`
	Probed int               `json:"probed"`
	Finds  int               `json:"finds"`
	Unseen int               `json:"unseen"`
	// Requests counts those that looked for such leads, and those that probed them. Questions counts
	// the DNS questions that sifted them.
	Requests  int `json:"requests"`
	Questions int `json:"dns_questions"`
}

// Find is a host or an inner page that publishes, and is not on the list.
type Find struct {
	evidence.Lead
	Entries      int              `json:"entries"`
	Sources      []results.Source `json:"sources"`
	UnseenRoutes []evidence.Route `json:"unseen_routes,omitempty"`
	// SilentSite is the listed domain that it belongs to, if that does not serve.
	SilentSite string `json:"silent_site,omitempty"`
}

// Counter sums up a run's finds. It is shown the rows of the waves in order, and then those of the list.
type Counter struct {
	summary Summary
	serving []results.Row
	// owners maps each name that one of those rows may belong to, if it is listed, to its status.
	owners map[string]*results.Status
	// seenAt maps the documents of the list, and later of the finds, to the first domain that served each.
	seenAt map[document]string
}

// document is a body at one URL, or anywhere on one site. Many sites have the same body by template.
type document struct {
	place  string
	sha256 evidence.Digest
}

func documentsOf(row *results.Row, source results.Source) [2]document {
	host, _ := evidence.SplitTarget(row.Domain)
	// A file may change between two requests. One page may hold several blocks.
	atURL := document{place: source.URL}
	if source.Route == evidence.JSONLD {
		atURL.sha256 = source.SHA256
	}
	return [2]document{atURL, {evidence.RegistrableDomain(host), source.SHA256}}
}

// NewCounter returns nil for a run that neither explored nor has a wave.
func NewCounter(run *results.Run, waves []results.Run) *Counter {
	if !run.Settings.Explore && len(waves) == 0 {
		return nil
	}
	c := &Counter{owners: map[string]*results.Status{}, seenAt: map[document]string{}}
	c.summary = Summary{Explored: run.Settings.Explore, LeadsOverLimit: run.LeadsOverLimit, Finds: []Find{}}
	for kind := range evidence.LeadKindCount {
		c.summary.ByLead[kind].Kind = kind
	}
	for i := range waves {
		c.summary.LeadsOverLimit += waves[i].LeadsOverLimit
	}
	return c
}

// ownersOf returns the names that a target belongs to if they are listed: its host, the names above that
// up to the registrable domain, and that domain's www.
func ownersOf(target string) (names []string) {
	host, _ := evidence.SplitTarget(target)
	site := evidence.RegistrableDomain(host)
	for names = []string{host}; host != site && host != ""; names = append(names, host) {
		_, host, _ = strings.Cut(host, ".")
	}
	return append(names, "www."+site)
}

// Add takes in a row. With no evidence, its requests are not counted.
func (c *Counter) Add(row *results.Row, o *evidence.Observation) {
	if row.Lead == nil {
		c.addListed(row, o)
		return
	}
	yield := &c.summary.ByLead[row.Lead.Kind]
	if yield.Probed++; o != nil {
		for f := range o.Fetches() {
			yield.Requests += requestsIn(*f)
		}
	}
	switch row.Status {
	case results.StatusUnknown:
		yield.Unseen++
	case results.StatusServing:
		c.serving = append(c.serving, *row)
		for _, name := range ownersOf(row.Domain) {
			c.owners[name] = nil
		}
	}
}

func (c *Counter) addListed(row *results.Row, o *evidence.Observation) {
	if _, owner := c.owners[row.Domain]; owner {
		c.owners[row.Domain] = new(row.Status)
	}
	if c.copyOf(row); o == nil {
		return
	}
	byLead := &c.summary.ByLead
	for _, e := range o.Explorations() {
		byLead[evidence.LeadPage].Requests += requestsIn(e.Pages...)
		byLead[evidence.LeadSibling].Requests += requestsIn(e.Cards...)
		for kind, questions := range e.Questions {
			byLead[kind].Questions += questions
		}
	}
}

// requestsIn counts the hops that were answered. The others may not have been sent.
func requestsIn(fetches ...evidence.Fetch) (requests int) {
	for _, f := range fetches {
		for _, hop := range f.Hops {
			if hop.Status != 0 {
				requests++
			}
		}
	}
	return requests
}

// copyOf notes a row's documents. If none is new, it returns the domain that served one before.
func (c *Counter) copyOf(row *results.Row) (original string) {
	anyNew := false
	for _, source := range row.Sources {
		documents := documentsOf(row, source)
		if earlier := max(c.seenAt[documents[0]], c.seenAt[documents[1]]); earlier != "" && earlier != row.Domain {
			original = earlier
			continue
		}
		name := strings.Clone(row.Domain)
		anyNew, c.seenAt[documents[0]], c.seenAt[documents[1]] = true, name, name
	}
	if anyNew {
		return ""
	}
	return original
}

// Close returns the summary and, for each lead that is only a copy, the domain that it repeats.
func (c *Counter) Close() (summary *Summary, copyOf map[string]string) {
	s, copyOf := &c.summary, map[string]string{}
	for i := range c.serving {
		row := &c.serving[i]
		if original := c.copyOf(row); original != "" {
			s.Copies, copyOf[row.Domain] = s.Copies+1, original
			continue
		}
		find := Find{Lead: *row.Lead, Entries: row.Entries, Sources: row.Sources, UnseenRoutes: row.UnseenRoutes(), SilentSite: c.silentOwner(row.Domain)}
		all, silent := &s.Hosts, &s.HostsOfSilentSites
		if find.Kind == evidence.LeadPage {
			all, silent = &s.Pages, &s.PagesOfSilentSites
		}
		if *all++; find.SilentSite != "" {
			*silent++
		}
		s.ByLead[find.Kind].Finds++
		s.Finds = append(s.Finds, find)
	}
	return s, copyOf
}

func (c *Counter) silentOwner(target string) (owner string) {
	for _, name := range ownersOf(target) {
		switch status := c.owners[name]; {
		case status != nil && *status == results.StatusServing:
			return ""
		case status != nil && owner == "":
			owner = name
		}
	}
	return owner
}

// Count reads a run into a Counter, and closes that. The summary is nil if there is no Counter. It reads
// no evidence, and so counts no requests or questions.
func Count(ctx context.Context, s *store.Store, run *store.Run) (summary *Summary, copyOf map[string]string, err error) {
	c := NewCounter(&run.Run, run.Waves.Records())
	if c == nil {
		return nil, nil, nil
	}
	for _, part := range append(run.WithWaves()[1:], *run) {
		for record, err := range s.Scan(ctx, &part) {
			if err != nil {
				return nil, nil, err
			}
			c.Add(&record.Row, nil)
		}
	}
	summary, copyOf = c.Close()
	return summary, copyOf, nil
}

// Sentences says what was found.
func (s *Summary) Sentences() []string {
	begin := "Exploring found "
	if !s.Explored {
		begin = "Asking earlier finds again gave "
	}
	silent := func(n int) string {
		switch n {
		case 0:
			return "."
		case 1:
			return "; 1 belongs to a listed site that showed nothing."
		}
		return fmt.Sprintf("; %s belong to listed sites that showed nothing.", plain.Number(n))
	}
	all := []string{begin + plain.Count(s.Hosts, "more host") + " with a manifest" + silent(s.HostsOfSilentSites)}
	switch pages := plain.Count(s.Pages, "inner page") + " with entries" + silent(s.PagesOfSilentSites); {
	case s.Pages == 0:
	case s.Hosts == 0:
		// A run of the known publishers has the hosts on its list, and "0 more" would read as their loss.
		all[0] = begin + pages
	default:
		all = append(all, "It also found "+pages)
	}
	if s.Copies > 0 {
		all = append(all, "Not counted: "+plain.Count(s.Copies, "other lead")+" that only repeated a manifest already seen.")
	}
	if s.LeadsOverLimit > 0 {
		all = append(all, "The limits of exploring left "+plain.Count(s.LeadsOverLimit, "lead")+" unprobed.")
	}
	return append(all, "No find is part of the list's counts or shares.")
}
