package explain

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func TestEveryReasonHasWords(t *testing.T) {
	for reason := evidence.NoReason + 1; !strings.HasPrefix(reason.String(), "code_"); reason++ {
		if reasonWords[reason] == "" {
			t.Errorf("%s has no words", reason)
		}
	}
}

func lines(o *evidence.Observation, method results.Method) (all []string) {
	for _, try := range Tries(o, method) {
		all = append(all, try.Title)
		for _, row := range try.Rows {
			for _, step := range row.Steps {
				all = append(all, strings.TrimSuffix(row.Label+": "+step.Text+" ("+step.Detail+")", " ()"))
			}
		}
	}
	return all
}

func TestEveryRouteInDNSShowsItsOwnName(t *testing.T) {
	for route := range evidence.RouteCount {
		for _, label := range route.Labels() {
			o := &evidence.Observation{Domain: "a.test", Tries: []evidence.Try{{DNS: []evidence.DNSName{{Label: label}}}}}
			want := route.Label() + ": no record at " + route.Owner(label, "a.test")
			if got := lines(o, results.Full)[1:]; !slices.Equal(got, []string{want}) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestTries(t *testing.T) {
	answer := func(path string, status int) *evidence.Fetch {
		return &evidence.Fetch{Hops: []evidence.Hop{{URL: "https://a.test" + path, Status: status}}}
	}
	address := netip.MustParseAddr("192.0.2.1")
	moved := &evidence.Fetch{Body: evidence.Body{Kind: evidence.KindUnmarked, Size: 1200}, Control: answer("/made-up", 404), Hops: []evidence.Hop{
		{URL: "https://a.test/m", Status: 301, Address: address},
		{URL: "https://www.a.test/m", Status: 200, Address: address, ContentType: "application/json"},
	}}
	o := &evidence.Observation{Domain: "a.test", Tries: []evidence.Try{
		{ARDJSON: moved, Robots: answer("/robots.txt", 200), Nested: []evidence.Fetch{*answer("/nested", 503)}},
		{At: 60, OptedOut: true},
	}}
	want := []string{
		"Try 1, 1970-01-01 00:00:00 UTC",
		"ard.json: https://a.test/m -> 301 to www.a.test -> 200, a manifest with no ARD identifier (application/json · 1,200 bytes · 192.0.2.1)",
		"ard.json: a made-up path, to rule out a catch-all: https://a.test/made-up -> 404 Not Found",
		"Agentmap: https://a.test/robots.txt -> 200, read; no Agentmap line",
		"Other requests: https://a.test/nested -> 503 Service Unavailable",
		"Try 2, 1970-01-01 00:01:00 UTC: the domain has opted out, so nothing was sent to it",
	}
	if got := lines(o, results.Full); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	// A method that does not look for Agentmap lines cannot say that there is none.
	want[3] = "Other requests: https://a.test/robots.txt -> 200, read"
	if got := lines(o, results.WellKnown); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}
