package finds

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// naming returns a manifest that has an entry for each host, by its publisher or by its artifact in turn.
func naming(domain string, hosts []string) string {
	entries := make([]string, len(hosts))
	for i, host := range hosts {
		publisher, artifact := host, domain
		if i%2 == 1 {
			publisher, artifact = domain, host
		}
		entries[i] = fmt.Sprintf(`{"identifier":"urn:air:%s:tool:t%d","displayName":"x","type":"text/html","url":"https://%s/"}`, publisher, i, artifact)
	}
	return `{"entries":[` + strings.Join(entries, ",") + `]}`
}

// explore follows the leads of a web in which each host's manifest names what names gives. Like a run that
// is killed after each wave, it keeps nothing but the store.
func explore(t *testing.T, names func(host string) []string, list ...string) (s *store.Store, run *store.Run, probed []evidence.Lead) {
	siteAt := func(host string) *storetest.Site {
		if named := names(host); named != nil {
			return storetest.Publisher(host, naming(host, named))
		}
		return storetest.Plain(host)
	}
	path := filepath.Join(t.TempDir(), "test.db")
	storetest.Write(t, path, results.Run{Settings: results.Settings{Explore: true}, Exploring: true}, len(list), func(i int) *storetest.Site { return siteAt(list[i]) })
	w, err := store.OpenWriter(path)
	storetest.Check(t, err)
	defer w.Close()
	for {
		run, err = w.Run(0)
		storetest.Check(t, err)
		planner, err := NewPlanner(t.Context(), w.Store, run)
		storetest.Check(t, err)
		last, first := run.WithWaves().Latest(), len(probed)
		draft := w.DraftWave(last)
		last.LeadsOverLimit, err = planner.Follow(t.Context(), last, func(lead evidence.Lead) error {
			probed = append(probed, lead)
			return draft.Add(lead)
		})
		storetest.Check(t, err)
		storetest.Check(t, w.Save(last))
		wave, err := draft.Begin()
		if storetest.Check(t, err); wave == nil {
			run, err = w.Run(0)
			storetest.Check(t, err)
			return w.Store, run, probed
		}
		journal, err := w.Journal(wave)
		storetest.Check(t, err)
		for i, lead := range probed[first:] {
			site := siteAt(lead.Target)
			result, err := store.NewResult(uint32(i), &site.Observation, results.Full, site.Bodies)
			storetest.Check(t, err)
			storetest.Check(t, journal.Add(result))
		}
		storetest.Check(t, journal.Commit())
	}
}

func numbered(count int, format string) (hosts []string) {
	for i := range count {
		hosts = append(hosts, fmt.Sprintf(format, i))
	}
	return hosts
}

func TestNoListedDomainTakesOverARun(t *testing.T) {
	s, run, probed := explore(t, func(host string) []string {
		switch {
		case host == "at-limit.test":
			return numbered(MaxPerPublisher, "a%d.test")
		case host == "past-limit.test":
			return numbered(MaxPerPublisher+1, "b%d.test")
		case strings.HasSuffix(host, "farm.test"):
			return numbered(10, "n%d."+host)
		case strings.HasSuffix(host, "hydra.test"):
			return numbered(10, "n%d-"+host)
		case strings.HasSuffix(host, "chain.test"):
			return []string{"x" + host}
		case host == "honest.test":
			return []string{"tools.farm.test", "www.at-limit.test", "a1.test", "localhost", "192.0.2.1", "honest.test", "www.honest.test"}
		}
		return nil
	}, "at-limit.test", "past-limit.test", "farm.test", "hydra.test", "chain.test", "honest.test")

	got, targets := map[string]int{}, map[string]bool{}
	for _, lead := range probed {
		if got[lead.Listed]++; targets[lead.Target] {
			t.Errorf("%s was probed twice", lead.Target)
		}
		targets[lead.Target] = true
	}
	// The honest site's one new host is in the farm, which then spends that site's budget for it, and no more.
	for listed, want := range map[string]int{
		"at-limit.test": MaxPerPublisher, "past-limit.test": MaxPerPublisher, "farm.test": MaxPerSite, "hydra.test": MaxPerListed,
		"chain.test": MaxWaves, "honest.test": MaxPerSite,
	} {
		if got[listed] != want {
			t.Errorf("%s led to %d hosts, want %d", listed, got[listed], want)
		}
	}
	if summary, _, err := Count(t.Context(), s, run); err != nil || run.LeadsOverLimit != 1 || summary.LeadsOverLimit < MaxPerListed || !targets["tools.farm.test"] {
		t.Errorf("got %+v and %v, with %d of the list's leads over the limit", summary, err, run.LeadsOverLimit)
	}
}

func TestWhatCountsAsAFind(t *testing.T) {
	row := func(name, url string, body byte) *results.Row {
		r := &results.Row{Domain: name, Status: results.StatusNotServing}
		if url != "" {
			r.Status, r.Sources = results.StatusServing, []results.Source{{URL: url, SHA256: evidence.Digest{body}}}
		}
		return r
	}
	c := NewCounter(&results.Run{Settings: results.Settings{Explore: true}}, nil)
	for _, r := range []*results.Row{
		row("mcp.silent.test", "https://mcp.silent.test/", 1), row("api.silent.test", "https://api.silent.test/", 1), row("docs.silent.test", "", 0),
		row("silent.test/dev", "https://silent.test/tools", 2),
		row("api.loud.test", "https://api.loud.test/", 3), row("mcp.loud.test", "https://mcp.loud.test/", 4),
		row("alias.test", "https://loud.test/", 5), row("same-template.test", "https://same-template.test/", 3),
	} {
		if r.Lead = (&evidence.Lead{Target: r.Domain}); strings.Contains(r.Domain, "/") {
			r.Lead.Kind = evidence.LeadPage
		}
		c.Add(r, nil)
	}
	c.Add(row("www.silent.test", "", 0), nil)
	c.Add(row("loud.test", "https://loud.test/", 3), nil)
	s, copyOf := c.Close()
	if got := fmt.Sprint(copyOf); got != "map[alias.test:loud.test api.loud.test:loud.test api.silent.test:mcp.silent.test]" {
		t.Errorf("copies: %s", got)
	}
	want := []string{
		"Exploring found 3 more hosts with a manifest; 1 belongs to a listed site that showed nothing.",
		"It also found 1 inner page with entries; 1 belongs to a listed site that showed nothing.",
		"Not counted: 3 other leads that only repeated a manifest already seen.",
	}
	if got := s.Sentences(); !slices.Equal(got[:3], want) {
		t.Errorf("got %q", got)
	}
}
