package report

import (
	"fmt"
	"iter"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// The values are those of Newcombe (1998), Statistics in Medicine 17:857, as others quote them.
// TestWilsonBoundsSolveTheScoreEquation needs no source.
func TestWilsonMatchesPublishedValues(t *testing.T) {
	for _, c := range []struct {
		count, of int
		want      string
	}{{81, 263, "0.2553 0.3662"}, {15, 148, "0.0624 0.1605"}, {0, 20, "0.0000 0.1611"}, {1, 29, "0.0061 0.1718"}} {
		e := newShare(c.count, c.of).Estimate
		equal(t, fmt.Sprint(c.count, " of ", c.of), fmt.Sprintf("%.4f %.4f", e.Low, e.High), c.want)
	}
}

// By definition, the observed share is 1.96 standard errors from each bound. This finds the bounds by bisection.
func TestWilsonBoundsSolveTheScoreEquation(t *testing.T) {
	z := math.Sqrt2 * math.Erfinv(0.95)
	rapid.Check(t, func(t *rapid.T) {
		of := rapid.IntRange(1, 100_000_000).Draw(t, "of")
		count := rapid.IntRange(0, of).Draw(t, "count")
		observed := float64(count) / float64(of)
		bound := func(outside float64) float64 {
			inside := observed
			for range 80 {
				if p := (inside + outside) / 2; math.Abs(observed-p) <= z*math.Sqrt(p*(1-p)/float64(of)) {
					inside = p
				} else {
					outside = p
				}
			}
			return inside
		}
		if e := newShare(count, of).Estimate; math.Abs(e.Low-bound(0)) > 1e-9 || math.Abs(e.High-bound(1)) > 1e-9 {
			t.Fatalf("got %+v, want %v to %v", e, bound(0), bound(1))
		}
	})
}

func TestPercentNeverRoundsToNoneOrAll(t *testing.T) {
	for proportion, want := range map[float64]string{0: "0%", 1: "100%", 0.62: "62.0%", 0.01: "1.0%", 0.0027: "0.27%", 1e-7: "0.000010%", 0.9999: "99.990%"} {
		equal(t, fmt.Sprint(proportion), percent(proportion), want)
	}
	equal(t, "a narrow interval", newShare(13_889, 9_226_099).interval(), "0.148–0.153%")
}

func shopTemplate(domain, name string) *site {
	return storetest.Publisher(domain, fmt.Sprintf(`{"host":{"displayName":"Shop %[1]d"},"entries":[{"identifier":"urn:air:%[2]s:shop:cart",`+
		`"displayName":"%[3]s cart","type":"application/mcp-server+json","url":"https://www.%[2]s/mcp"}]}`, len(name), domain, name))
}

func TestRedirectsTemplatesAndCopiesDoNotInflateTheCount(t *testing.T) {
	brand, platform := storetest.Manifest("brand.test", "a", "b"), storetest.Manifest("platform.test", "help")
	twins := storetest.Manifest("twin.test", "c")
	r := reportOn(t, record(results.Full),
		redirecting("old-brand.test", "brand.test", brand), storetest.Publisher("brand.test", brand), publisher("api.brand.test", "d"),
		shopTemplate("joespizza.test", "Joe's Pizza"), shopTemplate("blue-bikes.test", "Blue Bikes"), shopTemplate("x.test", "X"),
		linking(shopTemplate("maker.test", "Maker"), evidence.RelARD, storetest.Manifest("maker.test", "e")),
		storetest.Publisher("platform.test", platform), storetest.Publisher("one.test", platform), storetest.Publisher("two.test", platform),
		storetest.Publisher("twin.test", twins), storetest.Publisher("twin.example", twins),
		redirecting("moved.test", "unlisted.test", storetest.Manifest("unlisted.test", "f")),
	)
	equal(t, "units", r.Units, Units{
		Hosts: 13, RegistrableDomains: 12, Independent: 6, Redirecting: 2, Templated: 6, Copying: 1, Documents: 10, Entries: 11,
	})
	equal(t, "templates", len(r.Templates), 2)
	equal(t, "shops", r.Templates[0].Sites, 4)
	equal(t, "examples", r.Templates[1].Examples, []string{"platform.test", "one.test", "two.test"})
	equal(t, "the redirect's owner", r.Publishers[0].Owner, "brand.test")
	equal(t, "types", r.Types, Types{
		Raw:        []Count{{"application/mcp-server-card+json", 7}, {"application/mcp-server+json", 4}},
		Normalised: []Count{{"application/mcp-server-card+json", 11}},
	})
}

func TestACopyEarlierInTheListIsStillTheCopy(t *testing.T) {
	original := storetest.Manifest("maker.test", "a")
	r := reportOn(t, record(results.Full),
		linking(publisher("fan.test", "b"), evidence.RelARD, original), storetest.Publisher("maker.test", original))
	equal(t, "the maker's origin", r.Publishers[1].Origin, OriginOwn)
	equal(t, "independent publishers", r.Units.Independent, 2)
}

func TestDocumentsTellWhatChanged(t *testing.T) {
	const entry = `{"identifier":"urn:air:a.test:x","displayName":"One"}`
	embedded := storetest.Plain("e.test")
	embedded.Tries[0].Blocks = []evidence.Body{embedded.Keep(`{"@graph":[{"name":"page"},`+entry+`]}`, evidence.ClassifyBlock)}
	r := reportOn(t, record(results.Full),
		storetest.Publisher("a.test", entry),
		storetest.Publisher("b.test", `[{ "displayName": "One", "identifier": "urn:air:a.test:x" }]`),
		storetest.Publisher("c.test", strings.Replace(entry, "One", "Two", 1)),
		embedded,
		storetest.Publisher("d.test", "["+entry+strings.Repeat(",1", MaxListed+4)+"]"),
	)
	first, changed := r.Documents[0].Entries[0], r.Documents[2].Entries[0]
	equal(t, "a respelled entry", r.Documents[1].Entries, []Entry{first})
	equal(t, "an entry in JSON-LD", r.Documents[3].Entries, []Entry{first})
	if changed.Key != first.Key || changed.Content == first.Content {
		t.Errorf("a changed entry is %+v, and was %+v", changed, first)
	}
	equal(t, "unlisted", r.Documents[4].Unlisted, 5)
	equal(t, "distinct entries", r.Units.Entries, 2)
}

// ofRows aggregates rows that no store holds. Each serving row gets a manifest.
func ofRows(t *testing.T, size int, rows ...results.Row) *Report {
	t.Helper()
	run := record(results.Full)
	run.List.Size = size
	aggregator := NewAggregator(run, results.Full, func(iter.Seq[evidence.Digest]) (evidence.Bodies, error) {
		return evidence.Bodies{{1}: []byte(storetest.Manifest("a.test", "a"))}, nil
	})
	for i, row := range rows {
		row.Domain = fmt.Sprintf("site%d.test", i)
		for route := range row.Outcomes {
			row.Outcomes[route] = results.Absent
		}
		switch {
		case row.Status == results.StatusUnknown:
			row.Outcomes[evidence.ARDJSON], row.Reasons[evidence.ARDJSON] = results.Unknown, evidence.Challenge
		case row.Status == results.StatusServing && row.Sources == nil:
			row.Outcomes[evidence.ARDJSON], row.Sources = results.Found, []results.Source{{SHA256: evidence.Digest{1}}}
		}
		if err := aggregator.Add(&row, func() (*evidence.Observation, error) { return new(evidence.Observation), nil }); err != nil {
			t.Fatal(err)
		}
	}
	r, err := aggregator.Report()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestQualityAndSiblings(t *testing.T) {
	graded := func(valid results.Grade, findings ...results.FindingCount) results.Row {
		q := &results.Quality{Findings: findings}
		q.Ladder[results.RungValid], q.Ladder[results.RungOwnDomain] = valid, results.Unverifiable
		return results.Row{Status: results.StatusServing, Quality: q, Siblings: []results.SiblingResult{{Kind: "x402", Outcome: results.Found}}}
	}
	sibling := func(outcome results.Outcome) results.Row {
		return results.Row{Status: results.StatusNotServing, Siblings: []results.SiblingResult{{Kind: "x402", Outcome: outcome}}}
	}
	rows := []results.Row{
		graded(results.Passed), graded(results.Failed, results.FindingCount{Code: "urn", Count: 7}), sibling(results.Absent), sibling(results.Unknown),
	}
	r := ofRows(t, 4, rows...)
	equal(t, "valid only", *r.Rules[5].Count, RuleCount{1, newShare(1, 4)})
	equal(t, "findings", r.Quality.Findings, []Finding{{"urn", 7, newShare(1, 2)}})
	equal(t, "siblings", r.Siblings, []Sibling{{"x402", newShare(2, 3), newShare(2, 2)}})
	contains(t, written(t, WriteText, r), "Is valid 0 0 1 of 2 50.0%", "Speaks for its own domain 2 0 – –", "A signature verifies: not measured")

	r = ofRows(t, 5, append(rows, results.Row{Status: results.StatusServing})...)
	equal(t, "valid only, with a publisher not validated", r.Rules[5].Count, nil)
	contains(t, written(t, WriteText, ofRows(t, 1, results.Row{Status: results.StatusServing})),
		"They were not measured", "Sibling documents were not measured", "A valid manifest, with no errors: not measured")
}

func TestBreakdowns(t *testing.T) {
	r := ofRows(t, 4,
		results.Row{Status: results.StatusServing, Rank: 100, ProbedAt: noon + 86_400, Worker: "b"},
		results.Row{Status: results.StatusNotServing, Rank: 101, ProbedAt: noon, Worker: "a"},
		results.Row{Status: results.StatusUnknown, Rank: math.MaxUint32, ProbedAt: noon + 3599, Worker: "b"},
		results.Row{Status: results.StatusNotServing, ProbedAt: noon, Worker: "a"},
	)
	contains(t, r.Headline, "between 2 January 2027 and 3 January 2027")
	equal(t, "hours", r.Unseen.ByHour, []Named{{"2027-01-02T12:00:00Z", newShare(1, 3)}, {"2027-01-03T12:00:00Z", newShare(0, 1)}})
	equal(t, "workers", r.Unseen.ByWorker, []Named{{"a", newShare(0, 2)}, {"b", newShare(1, 2)}})
	equal(t, "bands", r.Ranks, []Group{
		{"1 to 100", 1, 1, 0, newShare(1, 1)}, {"101 to 1,000", 1, 0, 0, newShare(0, 1)},
		{"1,000,000,001 to 10,000,000,000", 1, 0, 1, Share{}}, {"unranked", 1, 0, 0, newShare(0, 1)},
	})
	equal(t, "folded", foldGroups(r.Ranks, 1)[1], Group{otherLabel, 3, 0, 1, newShare(0, 2)})
}

func TestARegistryIsNoDocument(t *testing.T) {
	r := ofRows(t, 1, results.Row{Status: results.StatusServing, Sources: []results.Source{{Route: evidence.DNS, SHA256: evidence.Digest{2}, Registry: true}}})
	equal(t, "units", r.Units, Units{Hosts: 1, RegistrableDomains: 1, Independent: 1})
	contains(t, r.Headline, "an ARD manifest or registry")
}

func TestALongListNamesOnlyPublishers(t *testing.T) {
	rows := []results.Row{{Status: results.StatusServing}, {Status: results.StatusNotServing}, {Status: results.StatusUnknown}}
	equal(t, "names at the limit", ofRows(t, MaxNamed, rows...).NotServing, []string{"site1.test"})
	text := written(t, WriteJSON, ofRows(t, MaxNamed+1, rows...))
	contains(t, text, `"names_omitted": true`, `"not_serving": 1`, "site0.test")
	if strings.Contains(text, "site1.test") || strings.Contains(text, "site2.test") || strings.Contains(text, `"not_serving": [`) {
		t.Errorf("a non-publisher is named, or an empty list stands for them:\n%s", text)
	}
}
