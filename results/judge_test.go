package results_test

import (
	"crypto/sha256"
	"net/netip"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/results"
)

// evidence builds observations of a.test, and keeps their bodies.
type evidence results.Bodies

func answered(status int) *results.Fetch {
	return &results.Fetch{Hops: []results.Hop{{URL: "https://a.test/m", Address: netip.MustParseAddr("192.0.2.1"), Status: status}}}
}

func failed(why results.Reason) *results.Fetch {
	f := answered(0)
	if f.Failure = why; why == results.NXDomain || why == results.DNSServfail {
		f.Hops[0].Address = netip.Addr{}
	}
	return f
}

func (e evidence) served(text string) *results.Fetch {
	f := answered(200)
	if f.Body.Kind, _ = results.Classify([]byte(text)); f.Body.Kind.Stored() {
		f.Body.SHA256 = sha256.Sum256([]byte(text))
		e[f.Body.SHA256] = []byte(text)
	}
	return f
}

// alike is a try in which every request went the same way.
func alike(f *results.Fetch) results.Try {
	return results.Try{Robots: f, ARDJSON: f, AICatalog: f, Home: f, DNS: []results.DNSName{{Label: results.LabelEntries}}}
}

func (e evidence) judge(t rapid.TB, tries ...results.Try) results.Row {
	row, err := results.Judge(&results.Observation{Domain: "a.test", Tries: tries}, results.Full, results.Bodies(e))
	if err != nil {
		t.Fatal(err)
	}
	return row
}

func TestNoSiteNeedsBothTriesToAgree(t *testing.T) {
	for _, c := range []struct {
		first, second results.Reason
		want          results.Status
	}{
		{results.Refused, results.Refused, results.StatusNoSite},
		{results.DNSServfail, results.NXDomain, results.StatusNoSite},
		{results.Refused, results.Timeout, results.StatusUnknown},
		{results.Timeout, results.Refused, results.StatusUnknown},
		{results.Timeout, results.NXDomain, results.StatusUnknown},
		{results.Refused, results.DNSServfail, results.StatusUnknown},
	} {
		if got := (evidence{}).judge(t, alike(failed(c.first)), alike(failed(c.second))).Status; got != c.want {
			t.Errorf("%s, then %s is %s", c.first, c.second, got)
		}
	}
}

func TestDocumentThatChangesBetweenTriesCountsOnce(t *testing.T) {
	e := evidence{}
	try := func(stamp string) results.Try {
		manifest := e.served(`{"made":"` + stamp + `","entries":[{"identifier":"urn:air:a.test:a"}]}`)
		return results.Try{Robots: answered(200), Agentmaps: []results.Pointer{{Via: results.ViaAgentmap, Fetch: *manifest}}}
	}
	row := e.judge(t, try("first"), try("second"))
	if _, entries := row.RouteSource(results.Agentmap); entries != 1 || row.Entries != 1 {
		t.Errorf("the route has %d entries, and the row %d", entries, row.Entries)
	}
}

func TestIncompleteEvidenceIsRefused(t *testing.T) {
	for _, tries := range [][]results.Try{nil, {alike(evidence{}.served(`{"identifier":"urn:air:a.test:a"}`))}} {
		if _, err := results.Judge(&results.Observation{Domain: "a.test", Tries: tries}, results.Full, nil); err == nil {
			t.Errorf("%d tries and no body were judged", len(tries))
		}
	}
}

func TestSecondTryLosesNothing(t *testing.T) {
	e := evidence{}
	fetches := rapid.SampledFrom([]*results.Fetch{
		answered(404), answered(403), answered(503), failed(results.Timeout), e.served("<html>"), e.served(`["urn:air:a.test:a",`),
		e.served(`{"identifier":"urn:air:a.test:a"}`), e.served(`[{"identifier":"urn:air:a.test:a"},{"identifier":"urn:air:a.test:b"}]`),
	})
	tries := rapid.Custom(func(t *rapid.T) results.Try {
		try := alike(fetches.Draw(t, "home"))
		try.ARDJSON, try.AICatalog = fetches.Draw(t, "ard"), fetches.Draw(t, "catalog")
		for _, f := range rapid.SliceOfN(fetches, 0, 2).Draw(t, "links") {
			try.Links = append(try.Links, results.Pointer{Via: results.ViaTag, Fetch: *f})
		}
		return try
	})
	rapid.Check(t, func(t *rapid.T) {
		both := results.Observation{Domain: "a.test", Tries: rapid.SliceOfN(tries, 2, 2).Draw(t, "tries")}
		first, second, joined := e.judge(t, both.Tries[0]), e.judge(t, both.Tries[1]), e.judge(t, both.Tries...)
		for route, outcome := range joined.Outcomes {
			a, b := first.Outcomes[route], second.Outcomes[route]
			if (outcome == results.Found) != (a == results.Found || b == results.Found) || outcome.Conclusive() != (a.Conclusive() || b.Conclusive()) {
				t.Fatalf("%s, then %s is %s", a, b, outcome)
			}
			if (outcome == results.Found) != (joined.Reasons[route] == results.NoReason) {
				t.Fatalf("%s has the reason %q", outcome, joined.Reasons[route])
			}
		}
		if joined.Entries < first.Entries {
			t.Fatalf("%d entries became %d", first.Entries, joined.Entries)
		}
		var stored results.Observation
		if data, err := results.Encode(&both); err != nil || results.Decode(data, &stored) != nil || !reflect.DeepEqual(e.judge(t, stored.Tries...), joined) {
			t.Fatalf("stored evidence gives another verdict (%v)", err)
		}
	})
}
