package crawler_test

import (
	"fmt"
	"net/http"
	"testing"

	"golang.org/x/time/rate"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

func TestASiteThatAllowsOneRequestASecondIsSeen(t *testing.T) {
	t.Parallel()
	strict := func(status int) simweb.Host {
		limit := rate.NewLimiter(1, 1)
		return simweb.Host{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.TLS != nil && !limit.Allow() {
				w.WriteHeader(status)
				return
			}
			http.NotFound(w, r)
		})}
	}
	var neighbours []simweb.Case
	for i := range 5 {
		neighbours = append(neighbours, simweb.Case{Domain: fmt.Sprintf("strict%d.test", i), Site: strict(http.StatusTooManyRequests), Want: simweb.Want{Status: "not_serving"}})
	}
	t.Run("several at one provider", func(t *testing.T) {
		t.Parallel()
		score(t, neighbours, unhurried)
	})
	for name, site := range map[string]simweb.Case{
		"429": {Site: strict(http.StatusTooManyRequests)},
		"503": {Site: strict(http.StatusServiceUnavailable)},
		"met by a robots.txt in the middle of a redirect": {
			Site:  simweb.Host{HTTP: map[string]*simweb.Reply{"*": {Redirect: "https://www.{d}/"}}},
			Hosts: map[string]*simweb.Host{"www.{d}": new(strict(http.StatusServiceUnavailable))},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site.Domain, site.Want = "strict.test", simweb.Want{Status: "not_serving"}
			score(t, []simweb.Case{site}, unhurried)
		})
	}
}

// This case has a web of its own: beside a site that answers 403 or 429, a control may ask for its robots.txt again.
func TestNothingIsAskedTwiceWhereRedirectsKeepThePath(t *testing.T) {
	t.Parallel()
	score(t, parseCases(t, `
- domain: keeps-paths.test
  http: {"*": {redirect: "https://www.{d}{path}"}}
  hosts: {"www.{d}": {http: {/robots.txt: {status: 404, then: {never: true}}, /.well-known/ard.json: {status: 404, then: {never: true}}, /: {body: "<p>", then: {never: true}}}}}
  want: {status: not_serving, host: ""}
`), unhurried)
}

func TestAnAddressThatHungIsNotDialledAgainInThatRound(t *testing.T) {
	t.Parallel()
	web := simtest.StartTest(t, simweb.Options{Cases: parseCases(t, `[{domain: a.test, addr: hang, hosts: {www.a.test: {addr: hang}}}]`)})
	row := probe(t, newCrawler(t, web, hurried), "a.test")
	if connections := web.Traffic().Connections; row.Reason() != evidence.Timeout || connections != 2 {
		t.Errorf("%s after %d connections, want one a round", row.Reason(), connections)
	}
}

func TestNarrowerMethodsSpeakOfTheListedNameAlone(t *testing.T) {
	t.Parallel()
	web := simtest.StartTest(t, simweb.Options{Cases: parseCases(t, `
- {domain: a.test, addr: none, hosts: {www.a.test: {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}}
- {domain: b.test, http: {/: {redirect: "https://www.b.test/"}}, hosts: {www.b.test: {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}}
- {domain: c.test, http: {/: {body: "<p>"}, "*": {status: 403}}}
`)})
	full := newCrawler(t, web, unhurried)
	for domain, want := range map[string][2]results.Status{
		"a.test": {results.StatusNoSite, results.StatusNoSite},
		"b.test": {results.StatusNotServing, results.StatusNotServing},
		"c.test": {results.StatusNotServing, results.StatusUnknown},
	} {
		result, err := full.Probe(t.Context(), domain)
		fleettest.Check(t, err)
		if row := result.Row; row.PathsStatus() != want[0] || row.Loose == results.Found || row.Any200 == results.Found {
			t.Errorf("%s: the listed name's paths are %s, loosely %s", domain, row.PathsStatus(), row.Loose)
		}
		for i, method := range []results.Method{results.WellKnown, results.Published} {
			recount, err := quality.GradedRow(&result.Observation, method, result.Bodies)
			if live := probe(t, newCrawler(t, web, results.Settings{Method: method}), domain); err != nil || recount.Status != want[i] || live.Status != want[i] {
				t.Errorf("%s under %s is %s, and recounted %s, want %s (%v)", domain, method, live.Status, recount.Status, want[i], err)
			}
		}
	}
}

func TestARedirectLendsNoAuthorityToTheRootsOwnHeader(t *testing.T) {
	t.Parallel()
	web := simtest.StartTest(t, simweb.Options{Cases: parseCases(t, `
- domain: a.test
  http: {/: {redirect: "https://bank.test/", headers: {Link: "</m>; rel=ard"}}, /m: {body: '{"identifier":"urn:air:bank.test:pay"}'}}
  hosts: {bank.test: {}}
`)})
	result, err := newCrawler(t, web, unhurried).Probe(t.Context(), "a.test")
	fleettest.Check(t, err)
	if len(result.Manifests) != 1 || result.Manifests[0].Provenance.Authority("bank.test").MaySpeak() {
		t.Errorf("got %+v", result.Manifests)
	}
}

func TestRoutesAreAskedAtNoMoreThanSixOrigins(t *testing.T) {
	t.Parallel()
	for _, origins := range []int{6, 7} {
		// Each host's home page leads through the next host to another site.
		site := simweb.Case{Domain: "a.test", Hosts: map[string]*simweb.Host{}}
		site.Site.HTTP = map[string]*simweb.Reply{"/": {Redirect: "https://h1.a.test/welcome"}}
		for i := 1; i < origins; i++ {
			site.Hosts[fmt.Sprintf("h%d.a.test", i)] = &simweb.Host{HTTP: map[string]*simweb.Reply{
				"/welcome": {Redirect: "https://b.test/"}, "/": {Redirect: fmt.Sprintf("https://h%d.a.test/welcome", min(i+1, origins-1))},
			}}
		}
		web := simtest.StartTest(t, simweb.Options{Cases: []simweb.Case{site, {Domain: "b.test"}}})
		result, err := newCrawler(t, web, unhurried).Probe(t.Context(), "a.test")
		fleettest.Check(t, err)
		if asked := result.Observation.Origins(); len(asked) != 6 {
			t.Errorf("of %d origins, these were asked: %v", origins, asked)
		}
	}
}
