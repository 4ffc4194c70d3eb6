//go:build unix

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
)

// hiddenDesk has a web that hides two publishers in each way. Until release, the first wave cannot end.
func hiddenDesk(t *testing.T) (d *desk, hidden []string, release func()) {
	cases, hidden := simweb.Hidden{Size: 144, Seed: 1}.Cases()
	released := make(chan struct{})
	cases = append(cases, simweb.Case{Domain: "held.test", Hosts: map[string]*simweb.Host{"mcp.{d}": {Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
			http.NotFound(w, r)
		case <-r.Context().Done():
		}
	})}}})
	return newDesk(t, fleettest.Sites{More: cases}), hidden, func() { close(released) }
}

func (d *desk) exports(pattern string, args ...string) (matches []string) {
	d.Helper()
	for _, match := range regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(d.ardprobe(append([]string{"export"}, args...)...).stdout.String(), -1) {
		matches = append(matches, match[1])
	}
	slices.Sort(matches)
	return matches
}

func (d *desk) holdsEntries(pattern string, want ...string) {
	d.Helper()
	if got := d.exports(`^\{"identifier":"(`+pattern+`)"`, "--format", "entries"); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		d.Errorf("got the entries %q, want %q", got, want)
	}
}

func (d *desk) awaitFirstWave() {
	d.Helper()
	fleettest.Await(d, "rows of the first wave", func() bool {
		waves := d.record().Waves
		return len(waves) > 0 && waves[0].Statuses.Total() > 0
	})
}

func TestExploringFindsWhatIsHiddenAcrossAKill(t *testing.T) {
	d, hidden, release := hiddenDesk(t)
	d.finishes(d.run("--concurrency", "64"))
	d.holdsEntries(`[^"]*:hidden`)
	plain := d.web.Traffic().Requests

	run := d.run("--explore", "--concurrency", "64")
	d.awaitFirstWave()
	d.ardprobe("status").prints("exploring, wave 1")
	run.kill()
	d.start(d.command("export", "--format", "entries", "--run", "2")).exits(exitBadInput, "unfinished")
	d.run().exits(exitBadInput, `exploring was "true"`)
	release()
	d.finishes(d.run("--explore", "--concurrency", "64"), "resuming run 2")
	d.holdsEntries(`[^"]*:hidden`, hidden...)
	if requests := d.web.Traffic().Requests - plain; requests > 3*plain {
		t.Errorf("%d requests, where a plain run took %d", requests, plain)
	}
	if leads := d.exports(`^\{"domain":"([^"]*)"`, "--table", "finds", "--status", "serving,not_serving,no_site,unknown"); len(slices.Compact(slices.Clone(leads))) != len(leads) {
		t.Errorf("some of these were probed twice: %q", leads)
	}
}

func TestAFleetFindsTheSame(t *testing.T) {
	d, hidden, release := hiddenDesk(t)
	url := fleettest.StartNATS(t).ClientURL()
	victim := d.worker("--nats", url, "--name", "victim", "--concurrency", "64")
	run := d.run("--explore", "--nats", url, "--workers", "0")
	d.awaitFirstWave()
	run.kill()
	victim.kill()
	release()
	d.worker("--nats", url, "--name", "a")
	d.worker("--nats", url, "--name", "b")
	d.finishes(d.run("--explore", "--nats", url, "--workers", "0"), "resuming run 1")
	d.holdsEntries(`[^"]*:hidden`, hidden...)
	fleettest.NewOperator(t, url).CheckEmpty(t)
}

func TestFindsReachEveryReaderAndStayFresh(t *testing.T) {
	var robots, tools atomic.Value
	robots.Store("")
	tools.Store("page")
	manifest := func(name string) string {
		return `{"entries":[{"identifier":"urn:air:silent.test:tool:` + name + `","displayName":"x","type":"text/html","url":"https://silent.test/"}]}`
	}
	d := newDesk(t, fleettest.Sites{Size: 1, More: []simweb.Case{{
		Domain: "silent.test",
		Site: simweb.Host{HTTP: map[string]*simweb.Reply{
			"/": {Body: `<a href="/dev/=1,2">Developers</a>`}, "/dev/=1,2": {Body: `<link rel="ard" href="/tools.json">`},
		}, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, known := map[string]string{"/robots.txt": robots.Load().(string), "/tools.json": manifest(tools.Load().(string))}[r.URL.Path]; known {
				_, _ = w.Write([]byte(body))
			} else {
				http.NotFound(w, r)
			}
		})},
		Hosts: map[string]*simweb.Host{
			"mcp.{d}": {HTTP: map[string]*simweb.Reply{"/.well-known/ard.json": {Body: manifest("host")}}},
			"api.{d}": {HTTP: map[string]*simweb.Reply{"*": {Redirect: "https://mcp.{d}{path}"}}},
		},
	}}})
	const ours, host = `urn:air:silent[^"]*`, "urn:air:silent.test:tool:host"
	first := d.run("--explore")
	d.finishes(first)
	first.prints("At least 1 of 2 sites", "found 1 more host with a manifest; 1 belongs to a listed site", "1 inner page", "1 other lead that only repeated")
	d.holdsEntries(ours, host, "urn:air:silent.test:tool:page")
	if got := d.exports(`^([^\n]*silent.test[^\n]*)`, "--table", "finds", "--format", "csv"); len(got) != 2 || !strings.Contains(got[0], ",guess,,silent.test,1,") {
		t.Errorf("the table of finds has %q", got)
	}
	d.ardprobe("export", "--table", "finds", "--status", "serving").prints(`"copy_of":"mcp.silent.test"`, `"lead":"page","lead_from":"https://silent.test/"`)
	d.ardprobe("report").prints("Who publishes beyond the list?", "mcp.silent.test (a usual subdomain)")
	d.ardprobe("show", "mcp.silent.test").prints("Exploring silent.test led to it")
	d.ardprobe("show", "https://silent.test/dev/=1,2").prints("an inner page", "/tools.json")
	d.ardprobe("export", "--out", "evidence.zip")
	d.ardprobe("verify", "evidence.zip").prints("Verified")
	d.ardprobe("list", "publishers:").prints("mcp.silent.test\nsilent.test\n")

	// Neither kind of refresh explores, and both ask the finds again.
	for name, refresh := range map[string][]string{"a": {"run", "--from", "1", "--status", "serving"}, "b": {"run", "publishers:"}} {
		tools.Store(name)
		d.start(d.onWeb(refresh, nil)).exits(exitDone).prints("Asking earlier finds again gave 1 ")
		d.holdsEntries(ours, host, "urn:air:silent.test:tool:"+name)
		d.ardprobe("diff", "1").prints("Beyond the list", "added urn:air:silent.test:tool:"+name, "removed urn:air:silent.test:tool:page")
	}
	robots.Store("User-agent: ardprobe\nDisallow: /\n")
	d.run().exits(exitDone)
	d.holdsEntries(ours, host)
	d.ardprobe("diff", "1").prints("Not asked now: may still publish (2)")
	reports := must(filepath.Glob(filepath.Join(d.folder, "probe-????-??-??.json")))
	d.ardprobe("diff", "4", reports[0]).prints("Found now: may have published before (2)")

	before := must(os.Stat(d.db())).Size()
	d.ardprobe("prune", "1", "2", "3")
	if d.holdsEntries(ours, host); len(d.record().Waves) > 0 || must(os.Stat(d.db())).Size() >= before {
		t.Error("the waves were not pruned with their runs")
	}
}

func TestAnInnerPageSpeaksOnlyForItsOwnSiteAndUntilItStops(t *testing.T) {
	entry := func(name, more string) string {
		return `{"identifier":"urn:air:site.test:tool:` + name + `","displayName":"x","type":"text/html","url":"https://site.test/"` + more + `}`
	}
	var page atomic.Value
	page.Store(`<link rel="ard" href="/tools.json"><link rel="ard" href="https://stranger.test/tools.json">`)
	d := newDesk(t, fleettest.Sites{Size: 1, More: []simweb.Case{{
		Domain: "site.test",
		Site: simweb.Host{HTTP: map[string]*simweb.Reply{
			"/":                     {Body: `<a href="/developers">Developers</a>`},
			"/.well-known/ard.json": {Body: `{"entries":[` + entry("own", `,"version":"1.0.0"`) + `]}`},
			"/tools.json":           {Body: `{"entries":[` + entry("own", `,"version":"9.0.0"`) + `,` + entry("page", "") + `]}`},
		}, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/developers" {
				http.NotFound(w, r)
				return
			}
			w.Header().Set("Content-Type", "text/html")
			_, _ = w.Write([]byte("<html><body><p>For developers</p>" + page.Load().(string)))
		})},
		Hosts: map[string]*simweb.Host{"stranger.test": {HTTP: map[string]*simweb.Reply{"/tools.json": {Body: `{"entries":[` + entry("forged", "") + `]}`}}}},
	}}})
	d.finishes(d.run("--explore"))
	d.holdsEntries(`urn:air:site.test[^"]*`, "urn:air:site.test:tool:own", "urn:air:site.test:tool:page")
	if versions := d.exports(`urn:air:site.test.*"version":"([^"]*)"`, "--format", "entries"); !slices.Equal(versions, []string{"1.0.0"}) {
		t.Errorf("the site's own entry has the versions %q", versions)
	}

	page.Store("")
	d.finishes(d.run("--explore"))
	d.ardprobe("export", "--format", "entries").prints(`"missing":`)
}
