package report

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/finds"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestTheLargestRuleFile(t *testing.T) {
	text := "name: a\n#"
	text += strings.Repeat("x", maxRuleSize-len(text))
	_, err := ReadRule("a", strings.NewReader(text))
	storetest.Check(t, err)
	_, err = ReadRule("a", strings.NewReader(text+"x"))
	contains(t, fmt.Sprint(err), "larger than 1 MiB")
}

func TestTheLongestListsInARule(t *testing.T) {
	for field, item := range map[string]string{"paths": "dns,", "published": "{},", "assumed": "x,"} {
		start := field + ": [" + strings.Repeat(item, maxRuleItems)
		_, err := ReadRule("a", strings.NewReader(start+"]"))
		storetest.Check(t, err)
		_, err = ReadRule("a", strings.NewReader(start+item+"]"))
		contains(t, fmt.Sprint(err), "100 items at most")
	}
}

func TestTheMostGroups(t *testing.T) {
	g := newGrouping(new(store.Run), "id", "t.csv")
	for i := range maxGroups {
		_, err := g.index("v" + strconv.Itoa(i))
		storetest.Check(t, err)
	}
	_, err := g.index("V0")
	storetest.Check(t, err)
	_, err = g.index("one more")
	contains(t, fmt.Sprint(err), "over 100,000 different values")
}

// A lone group past a limit keeps its name, since "(other)" would take a line too.
func TestLongTablesAreCut(t *testing.T) {
	groups := func(n int) (all []Group) {
		for i := range n {
			all = append(all, Group{Name: strconv.Itoa(i + 1), Domains: 1, Serving: 1})
		}
		return all
	}
	end := func(s section) string {
		lines := s.Figures[len(s.Figures)-1].Lines
		return fmt.Sprint(len(lines), " ", lines[len(lines)-1].Label)
	}
	byColumn := func(n int) string {
		return end(breakdownSections(&Report{Breakdowns: []Breakdown{{Groups: groups(n)}}})[0])
	}
	equal(t, "groups", []string{byColumn(shownGroups + 1), byColumn(shownGroups + 2)}, []string{"51 51", "51 (other)"})
	byTLD := func(n int) string {
		return end(whoSection(&Report{Publishers: make([]Publisher, n), TLDsByPublishers: groups(n)}))
	}
	equal(t, "TLDs", []string{byTLD(shownTLDs + 1), byTLD(shownTLDs + 2)}, []string{"31 31", "31 (other)"})
	for n, note := range map[int]string{shownFinds: "", shownFinds + 1: "These are the first 50 of 51; the JSON report has them all."} {
		found := findSections(&Report{Finds: &finds.Summary{Finds: make([]finds.Find, n)}})[0].Figures[1]
		equal(t, "finds", len(found.Lines), shownFinds)
		equal(t, "note on the finds", found.Note, note)
	}
}

func TestThePageNamesSoManyUnseenSites(t *testing.T) {
	var others otherSites
	r, row := new(Report), results.Row{Domain: "a.test", Status: results.StatusUnknown}
	for range maxUnseenNamed - 1 {
		others.add(&row)
	}
	for _, want := range []string{"", "only 250,000 of the 250,001 sites"} {
		r.AllRoutes.Statuses.Unknown = others.unseen + 1
		others.add(&row)
		page, err := others.pack(r)
		storetest.Check(t, err)
		contains(t, page.Gap, want)
		equal(t, "a gap", page.Gap != "", want != "")
	}
}

func TestRulesOfAnyAnswerNeedAShortListOrAName(t *testing.T) {
	for size, lacks := range map[int]string{MaxNamed: "", MaxNamed + 1: tooLongForEvery200} {
		r := ofRows(t, size)
		var got string
		for _, rule := range r.CountingRules {
			if rule.Rule.Name == "http-archive" {
				got = rule.Lacks
			}
		}
		equal(t, "lacks", got, lacks)
	}
}

func TestRulesCountEachPublisherOnceAcrossFetches(t *testing.T) {
	for _, size := range []int{domainsPerFetch, domainsPerFetch + 2} {
		s, run := writeMadeUp(t, tempStore(t), 0, size, 1)
		r := build(t, s, run, Options{As: &CountingRule{Choices: Choices{Body: BodyOneOrMore}}})
		equal(t, "hosts", []int{r.AsRule.Result.Hosts, len(r.AsRule.Result.Domains)}, []int{r.Units.Hosts, r.Units.Hosts})
		equal(t, "publishers", r.Units.Hosts, size)
	}
}

func TestAnInterceptorNeedsEnoughSitesAndProviders(t *testing.T) {
	for _, c := range []struct {
		signed, others, providers int
		want                      string
	}{
		{20, 0, 3, "Proxy"}, {19, 0, 3, ""}, {20, 0, 2, ""},
		// It must sign for four fifths of the sample, and sites past the sample do not count.
		{issuerSample * 4 / 5, issuerSample, 3, "Proxy"}, {issuerSample*4/5 - 1, issuerSample, 3, ""},
	} {
		var sites []*site
		for i := range c.signed + c.others {
			s := storetest.Plain(fmt.Sprintf("s%d.test", i))
			for f := range s.Fetches() {
				hop := &f.Hops[0]
				hop.Address, hop.TLS.Issuer = netip.MustParseAddr("192.0.2.1"), "Proxy"
				hop.Platform.Server = []string{"cloudflare", "Vercel", "Netlify"}[i%c.providers]
				if i >= c.signed {
					hop.TLS.Issuer = "Public CA"
				}
			}
			sites = append(sites, s)
		}
		for i := range obstacleExamples + 1 {
			sites = append(sites, storetest.Failing(fmt.Sprintf("slow%d.test", i), evidence.Timeout))
		}
		s, run := stored(t, tempStore(t), record(results.Full), sites...)
		o, err := ObstaclesOf(t.Context(), s, run)
		storetest.Check(t, err)
		equal(t, fmt.Sprint(c), o.Interceptor, c.want)
		equal(t, "unseen", o.Unseen, []Obstacle{{evidence.Timeout, 3, []string{"slow0.test", "slow1.test"}}})
	}
}

func TestEvidenceIsDecodedOnce(t *testing.T) {
	run := record(results.Full)
	run.List.Size, run.Settings.Explore = 1, true
	a := publisher("a.test", "a")
	s, stored := stored(t, tempStore(t), run, a)
	record, err := s.Record(stored, 0)
	storetest.Check(t, err)
	aggregator, calls := NewAggregator(run, results.Full, s.Bodies), 0
	aggregator.CountFinds(nil)
	storetest.Check(t, aggregator.Add(&record.Row, func() (*evidence.Observation, error) {
		calls++
		return record.Observation()
	}))
	equal(t, "calls", calls, 1)
}
