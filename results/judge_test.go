package results_test

import (
	"crypto/sha256"
	"net/netip"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

// builder builds observations of a.test, and keeps their bodies.
type builder evidence.Bodies

func answered(status int) *evidence.Fetch {
	return &evidence.Fetch{Hops: []evidence.Hop{{URL: "https://a.test/m", Address: netip.MustParseAddr("192.0.2.1"), Status: status}}}
}

func failed(why evidence.Reason) *evidence.Fetch {
	f := answered(0)
	if f.Failure = why; why == evidence.NXDomain || why == evidence.DNSServfail {
		f.Hops[0].Address = netip.Addr{}
	}
	return f
}

func (e builder) served(text string) *evidence.Fetch {
	f := answered(200)
	if f.Body.Kind, _ = evidence.Classify([]byte(text)); f.Body.Kind.Stored() {
		f.Body.SHA256 = sha256.Sum256([]byte(text))
		e[f.Body.SHA256] = []byte(text)
	}
	return f
}

// alike is a try in which every request went the same way.
func alike(f *evidence.Fetch) evidence.Try {
	return evidence.Try{Robots: f, ARDJSON: f, AICatalog: f, Home: f, DNS: []evidence.DNSName{{Label: evidence.LabelEntries}}}
}

func (e builder) judge(t rapid.TB, tries ...evidence.Try) results.Row {
	row, err := quality.GradedRow(&evidence.Observation{Domain: "a.test", Tries: tries}, results.Full, evidence.Bodies(e))
	if err != nil {
		t.Fatal(err)
	}
	return row
}

func TestNoSiteNeedsBothTriesToAgree(t *testing.T) {
	for _, c := range []struct {
		first, second evidence.Reason
		want          results.Status
	}{
		{evidence.Refused, evidence.Refused, results.StatusNoSite},
		{evidence.DNSServfail, evidence.NXDomain, results.StatusNoSite},
		{evidence.Refused, evidence.Timeout, results.StatusUnknown},
		{evidence.Timeout, evidence.Refused, results.StatusUnknown},
		{evidence.Timeout, evidence.NXDomain, results.StatusUnknown},
		{evidence.Refused, evidence.DNSServfail, results.StatusUnknown},
	} {
		if got := (builder{}).judge(t, alike(failed(c.first)), alike(failed(c.second))).Status; got != c.want {
			t.Errorf("%s, then %s is %s", c.first, c.second, got)
		}
	}
}

func TestDocumentThatChangesBetweenTriesCountsOnce(t *testing.T) {
	e := builder{}
	try := func(stamp string) evidence.Try {
		manifest := e.served(`{"made":"` + stamp + `","entries":[{"identifier":"urn:air:a.test:a"}]}`)
		return evidence.Try{Robots: answered(200), Agentmaps: []evidence.Pointer{{Via: evidence.ViaAgentmap, Fetch: *manifest}}}
	}
	row := e.judge(t, try("first"), try("second"))
	if _, entries := row.RouteSource(evidence.Agentmap); entries != 1 || row.Entries != 1 {
		t.Errorf("the route has %d entries, and the row %d", entries, row.Entries)
	}
}

func TestIncompleteEvidenceIsRefused(t *testing.T) {
	for _, tries := range [][]evidence.Try{nil, {alike(builder{}.served(`{"identifier":"urn:air:a.test:a"}`))}} {
		if _, err := quality.GradedRow(&evidence.Observation{Domain: "a.test", Tries: tries}, results.Full, nil); err == nil {
			t.Errorf("%d tries and no body were judged", len(tries))
		}
	}
}

func TestSecondTryLosesNothing(t *testing.T) {
	e := builder{}
	fetches := rapid.SampledFrom([]*evidence.Fetch{
		answered(404), answered(403), answered(503), failed(evidence.Timeout), e.served("<html>"), e.served(`["urn:air:a.test:a",`),
		e.served(`{"identifier":"urn:air:a.test:a"}`), e.served(`[{"identifier":"urn:air:a.test:a"},{"identifier":"urn:air:a.test:b"}]`),
	})
	tries := rapid.Custom(func(t *rapid.T) evidence.Try {
		try := alike(fetches.Draw(t, "home"))
		try.ARDJSON, try.AICatalog = fetches.Draw(t, "ard"), fetches.Draw(t, "catalog")
		for _, f := range rapid.SliceOfN(fetches, 0, 2).Draw(t, "links") {
			try.Links = append(try.Links, evidence.Pointer{Via: evidence.ViaTag, Fetch: *f})
		}
		return try
	})
	rapid.Check(t, func(t *rapid.T) {
		both := evidence.Observation{Domain: "a.test", Tries: rapid.SliceOfN(tries, 2, 2).Draw(t, "tries")}
		first, second, joined := e.judge(t, both.Tries[0]), e.judge(t, both.Tries[1]), e.judge(t, both.Tries...)
		for route, outcome := range joined.Outcomes {
			a, b := first.Outcomes[route], second.Outcomes[route]
			if (outcome == results.Found) != (a == results.Found || b == results.Found) || outcome.Conclusive() != (a.Conclusive() || b.Conclusive()) {
				t.Fatalf("%s, then %s is %s", a, b, outcome)
			}
			if (outcome == results.Found) != (joined.Reasons[route] == evidence.NoReason) {
				t.Fatalf("%s has the reason %q", outcome, joined.Reasons[route])
			}
		}
		if joined.Entries < first.Entries {
			t.Fatalf("%d entries became %d", first.Entries, joined.Entries)
		}
		var stored evidence.Observation
		if data, err := results.Encode(&both); err != nil || results.Decode(data, &stored) != nil || !reflect.DeepEqual(e.judge(t, stored.Tries...), joined) {
			t.Fatalf("stored evidence gives another verdict (%v)", err)
		}
	})
}
