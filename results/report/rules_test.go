package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// disputed adds to mixed the sites on which published rules disagree.
func disputed() []*site {
	typed := func(s *site, contentType string) *site {
		s.Tries[0].ARDJSON.Hops[0].ContentType = contentType
		return s
	}
	moved := atOldPath(storetest.Plain("moved.test"), storetest.Manifest("moved.test", "m"))
	moved.Tries[0].AICatalog.Hops = slices.Insert(moved.Tries[0].AICatalog.Hops, 0, evidence.Hop{URL: "https://moved.test/", Status: 301})
	www := storetest.Failing("bare.test", evidence.Refused)
	other := storetest.Plain("www.bare.test").Tries[0]
	other.Origin, other.ARDJSON = "https://www.bare.test", www.Answer("https://www.bare.test"+evidence.ARDPath, 200, storetest.Manifest("bare.test", "w"))
	www.Tries = append(www.Tries, other)
	refusing := storetest.Plain("refusing.test")
	refusing.Tries[0].AICatalog = refusing.Answer("https://refusing.test"+evidence.AICatalogPath, 429, "")
	sites := append(mixed(), moved, www, refusing, storetest.Failing("robots.test", evidence.RobotsDisallow),
		publisher("text.test", "t"), storetest.Publisher("lone.test", `{"identifier":"urn:air:lone.test:a","type":"a/b","url":"https://lone.test/a"}`),
		linking(storetest.Plain("rel.test"), evidence.RelARD, storetest.Manifest("rel.test", "r")))
	for _, s := range sites {
		for _, f := range s.Tries[0].Fetches() {
			f.Hops[len(f.Hops)-1].ContentType = "Application/JSON"
		}
	}
	typed(sites[len(sites)-3], "text/plain")
	return sites
}

func TestBuiltInRulesOnKnownSites(t *testing.T) {
	s, run := stored(t, tempStore(t), record(results.Full), disputed()...)
	for name, want := range map[string]struct {
		domains string
		of      int
	}{
		"agenticresources.dev": {"new old both guarded blog moved text lone", 19},
		"apis.io-2026-07-31":   {"old both blog moved", 19},
		"apis.io":              {"new old both guarded blog moved text", 15},
		"neuronto":             {"new old both guarded blog moved", 19},
		"ai-discovery-radar":   {"old both moved", 13},
		"http-archive":         {"old both soft404 blog", 15},
		"agent-web-census":     {"new old both guarded moved text lone", 19},
		"ietf-client":          {"new both guarded text lone rel", 12},
	} {
		r := build(t, s, run, Options{As: BuiltInRule(name)})
		got := r.AsRule.Result
		equal(t, name, strings.ReplaceAll(strings.Join(got.Domains, " "), ".test", ""), want.domains)
		equal(t, name+" denominator", got.Share.Of, want.of)
		equal(t, name+" unasked", r.CountingRules[slices.Index(RuleNames(), name)].Result.Walk, got.Walk)
		equal(t, name+" is sound", r.AsRule.Rule.Check(), nil)
	}
	r := build(t, s, run, Options{As: BuiltInRule("Neuronto")})
	equal(t, "not asked", r.AsRule.Result.NotAsked, 1)
	var steps []string
	for _, step := range r.AsRule.Result.Walk {
		steps = append(steps, fmt.Sprintf("%s +%d -%d", step.Choice, step.Added, step.Removed))
	}
	equal(t, "walk", steps, []string{"body +1 -1", "content_type +1 -0", "paths +2 -0", "host +1 -0", "robots +0 -0", "denominator +0 -0"})
	for _, write := range []func(io.Writer, *Report) error{WriteText, WriteHTML} {
		contains(t, written(t, write, r), "Counted as “Neuronto”: at least 6 hosts; 6 of 19", "Accept any content type", "app/ingest.py")
	}
}

func TestEveryWalkAddsUpAndEndsAtOurCount(t *testing.T) {
	s, run := stored(t, tempStore(t), record(results.Full), disputed()...)
	rapid.Check(t, func(rt *rapid.T) {
		pick := func(values ...string) string { return rapid.SampledFrom(append(values, "")).Draw(rt, "choice") }
		text := strings.Join([]string{"name: drawn", pick("host: listed", "host: site"), pick("paths: [ard_json]", "paths: [link, ai_catalog_json]"),
			pick("max_redirects: 0"), pick("content_type: json"), pick("body: anything", "body: entries_array", "body: valid"),
			pick("unit: registrable_domains"), pick("denominator: list", "denominator: not_refused")}, "\n")
		rule, err := ReadRule("drawn", strings.NewReader(text))
		if err != nil {
			rt.Fatal(err)
		}
		r := build(t, s, run, Options{As: rule})
		count, share := r.AsRule.Result.Count, r.AsRule.Result.Share
		for _, step := range r.AsRule.Result.Walk {
			if count, share = count+step.Added-step.Removed, step.Share; count != step.Count {
				rt.Fatalf("%+v does not add up to %d", step, count)
			}
		}
		if count != r.AllRoutes.Statuses.Serving || share.Of != r.AllRoutes.Adoption.Of || share.Count != r.AllRoutes.Adoption.Count {
			rt.Fatalf("the walk ends at %d and %+v", count, share)
		}
	})
}

func TestARuleWithoutItsEvidenceGivesNoNumber(t *testing.T) {
	for _, c := range []struct {
		run        results.Run
		rule, want string
	}{
		{record(results.WellKnown), "ietf-client", "only the two well-known paths"},
		{record(results.Published), "ai-discovery-radar", "catch-all"},
		{results.Run{KnownRoutes: 6}, "ietf-client", "older than the route DNS-SD"},
	} {
		s, run := stored(t, tempStore(t), c.run, mixed()...)
		r := build(t, s, run, Options{As: BuiltInRule(c.rule)})
		equal(t, c.rule, r.AsRule.Result, nil)
		contains(t, written(t, WriteText, r), "no number, since", c.want)
	}
}

func TestABadRuleIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"": "empty", "body: json": "use one of anything, entries_or_entry", `{"paths":["ard"]}`: "no route is called", "paths: []": "paths is empty",
		"max_redirects: -1": "negative", "published: [{domains: 1, serving: 2}]": "2 of 1", "name: a\n---\nname: b": "follows", "hots: site": "hots is unknown",
	} {
		_, err := ReadRule("mine.yaml", strings.NewReader(text))
		contains(t, fmt.Sprint(err), "mine.yaml is not a counting rule", want)
	}
}
