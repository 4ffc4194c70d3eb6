package entries

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func manifestOf(names ...string) string { return storetest.Manifest("a.test", names...) }

func serves(names ...string) *storetest.Site {
	return storetest.Publisher("a.test", manifestOf(names...))
}

// withWWW adds to a visit the try at the site's www host.
func withWWW(listed, www *storetest.Site) *storetest.Site {
	try := www.Tries[0]
	try.Origin, try.DNS = listed.HTTPS(www.Domain), nil
	listed.Tries = append(listed.Tries, try)
	maps.Copy(listed.Bodies, www.Bodies)
	return listed
}

func atWWW(names ...string) *storetest.Site {
	return withWWW(storetest.Failing("a.test", evidence.NXDomain), storetest.Publisher("www.a.test", manifestOf(names...)))
}

func changed(site *storetest.Site, change func(*evidence.Try)) *storetest.Site {
	change(&site.Tries[0])
	return site
}

func timeOut(f *evidence.Fetch) { *f = evidence.Unsent(f.Last().URL, evidence.Timeout) }

func optOut(f *evidence.Fetch) {
	*f = evidence.Unsent(f.Last().URL, evidence.RobotsDisallow)
	f.OptOut = true
}

func withBlocks(blocks ...string) *storetest.Site {
	site := storetest.Plain("a.test")
	for _, block := range blocks {
		site.Tries[0].Blocks = append(site.Tries[0].Blocks, site.Keep(block, evidence.ClassifyBlock))
	}
	return site
}

func (l *Listing) describeSince(t testing.TB, earlier *Listing) string {
	return describe(t, func(func(Omission) error) iter.Seq2[*Entry, error] { return l.Since(t.Context(), earlier, nil) })
}

func TestWhatANightDoes(t *testing.T) {
	type sites = []*storetest.Site
	plain := func() *storetest.Site { return storetest.Plain("a.test") }
	down := func(why evidence.Reason) *storetest.Site { return storetest.Failing("a.test", why) }
	homeUnseen := func(site *storetest.Site) *storetest.Site {
		return changed(site, func(try *evidence.Try) { timeOut(try.Home) })
	}
	link := func(site *storetest.Site, path string, names ...string) *storetest.Site {
		return linking(site, manifestOf(names...), "https://a.test"+path)
	}
	twoLinks := func() *storetest.Site { return link(link(plain(), "/1", "x"), "/2", "y") }
	versioned := func(version string) *storetest.Site {
		return storetest.Publisher("a.test", `{"identifier":"urn:air:a.test:x","url":"/x","version":"`+version+`"}`)
	}
	block := func(name string) string { return `{"identifier":"urn:air:a.test:` + name + `","displayName":"x"}` }
	// The listing is that of the last night, and the feed is from the night before.
	for name, c := range map[string]struct {
		nights        sites
		listing, feed string
	}{
		"another layout":         {sites{serves("x", "y"), storetest.Publisher("a.test", strings.NewReplacer(`,"`, ",\n \"", "urn:air:", "urn:ai:").Replace(manifestOf("y", "x")))}, ":y :x", ""},
		"other entries":          {sites{serves("x", "y"), storetest.Publisher("a.test", strings.Replace(manifestOf("x", "z"), "find x", "seek x", 1))}, ":x :z", "changed:x added:z removed:y(dropped)"},
		"a new version":          {sites{versioned("1"), versioned("2")}, ":x", "changed:x"},
		"a 404":                  {sites{serves("x"), plain()}, ":x(http_404 1)", ""},
		"a maintenance page":     {sites{serves("x"), storetest.Publisher("a.test", "<html>Back soon")}, ":x(html_page 1)", ""},
		"a stray comma":          {sites{serves("x"), storetest.Publisher("a.test", strings.Replace(manifestOf("x"), "]}]", "],}]", 1))}, ":x(malformed 1)", ""},
		"no such name":           {sites{serves("x"), down(evidence.NXDomain), down(evidence.NXDomain)}, ":x(nxdomain 2)", ""},
		"three misses":           {sites{serves("x"), plain(), down(evidence.NXDomain), plain()}, "", "removed:x(http_404)"},
		"timeouts are no miss":   {sites{serves("x"), plain(), down(evidence.Timeout), plain(), down(evidence.Timeout)}, ":x(http_404 2)", ""},
		"a return counts anew":   {sites{serves("x"), plain(), plain(), serves("x"), plain()}, ":x(http_404 1)", ""},
		"a miss, home unseen":    {sites{serves("x"), homeUnseen(plain())}, ":x(http_404 1)", ""},
		"another list":           {sites{serves("x"), storetest.Plain("b.test")}, ":x", ""},
		"excluded":               {sites{serves("x"), changed(plain(), func(try *evidence.Try) { *try = evidence.Try{OptedOut: true} })}, "", "removed:x(opted_out)"},
		"an opt-out":             {sites{twoLinks(), changed(down(evidence.RobotsDisallow), func(try *evidence.Try) { optOut(try.ARDJSON) })}, "", "removed:x(robots_opt_out) removed:y(robots_opt_out)"},
		"all robots forbidden":   {sites{serves("x"), down(evidence.RobotsDisallow)}, ":x", ""},
		"a link's host opts out": {sites{twoLinks(), changed(twoLinks(), func(try *evidence.Try) { optOut(&try.Links[1].Fetch) })}, ":x", "removed:y(robots_opt_out)"},
		"one link times out":     {sites{twoLinks(), changed(twoLinks(), func(try *evidence.Try) { timeOut(&try.Links[1].Fetch) })}, ":x :y", ""},
		"one link is gone":       {sites{twoLinks(), link(plain(), "/1", "x")}, ":x :y(no_tag 1)", ""},
		"a link's query changes": {sites{link(plain(), "/m?1", "x", "y"), link(plain(), "/m?2", "x")}, ":x", "removed:y(dropped)"},
		"a link's home unseen":   {sites{twoLinks(), homeUnseen(plain())}, ":x :y", ""},
		"a link loses TLS":       {sites{link(plain(), "/1", "x"), linking(plain(), manifestOf("x"), "https://a.test/1", "http://a.test/1")}, "plain_http", "removed:x(plain_http)"},
		"dropped, link unseen":   {sites{link(serves("x", "y"), evidence.ARDPath, "x", "y"), homeUnseen(serves("x"))}, ":x", "removed:y(dropped)"},
		"a copy is gone":         {sites{link(serves("x"), "/copy", "x"), link(plain(), "/copy", "x")}, ":x", ""},
		"a move to www":          {sites{serves("x", "y"), atWWW("x")}, ":x", "removed:y(dropped)"},
		"a move from www":        {sites{atWWW("x"), serves("x")}, ":x", ""},
		"www, home unseen":       {sites{atWWW("x"), homeUnseen(plain())}, ":x", ""},
		"www times out":          {sites{atWWW("x"), withWWW(plain(), storetest.Failing("www.a.test", evidence.Timeout))}, ":x", ""},
		"a block is dropped":     {sites{withBlocks(block("x"), block("y")), withBlocks(block("x"))}, ":x", "removed:y(dropped)"},
		"a block breaks":         {sites{withBlocks(block("x"), block("y")), withBlocks(block("x"), block("y")+",")}, ":x :y(malformed 1)", ""},
		"www listed by itself":   {sites{linking(storetest.Plain("www.a.test"), manifestOf("x", "y"), "https://a.test"+evidence.ARDPath), serves("x")}, ":x", "removed:y(dropped)"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNights(t)
			var before, after *Listing
			for _, site := range c.nights {
				before, after = after, n.run(results.Run{}, site)
			}
			if listing, feed := after.describe(t), after.describeSince(t, before); listing != c.listing || feed != c.feed {
				t.Errorf("got %q and the feed %q, want %q and %q", listing, feed, c.listing, c.feed)
			}
		})
	}
}

func TestANarrowerMethodMissesOnlyWhatItAsksFor(t *testing.T) {
	n := newNights(t)
	n.run(results.Run{}, linking(serves("x"), manifestOf("y"), "https://a.test/y"), withWWW(storetest.Failing("b.test", evidence.NXDomain), storetest.Publisher("www.b.test", storetest.Manifest("b.test", "z"))))
	narrow := results.Run{Settings: results.Settings{Method: results.WellKnown}}
	if got := n.run(narrow, storetest.Plain("a.test"), storetest.Failing("b.test", evidence.NXDomain)).describe(t); got != ":x(http_404 1) :y :z" {
		t.Errorf("got %q", got)
	}
}

func TestTwoMissesAreEnoughAfterAWeek(t *testing.T) {
	for pause, want := range map[evidence.Time]string{5: ":x(http_404 2)", 6: ""} {
		n := newNights(t)
		n.run(results.Run{}, serves("x"))
		n.day += pause
		n.run(results.Run{}, storetest.Plain("a.test"))
		if got := n.run(results.Run{}, storetest.Plain("a.test")).describe(t); got != want {
			t.Errorf("%d days after it was seen: got %q, want %q", pause+2, got, want)
		}
	}
}

func TestAMarkedEntryIsSentAgainAfterAnUpgrade(t *testing.T) {
	n, released := newNights(t), results.Run{Rules: 1}
	n.run(released, serves("x"))
	before := n.run(released, storetest.Plain("a.test"))
	if got := n.run(results.Run{}, serves("x")).describeSince(t, before); got != "added:x" {
		t.Errorf("got %q", got)
	}
}

// prune deletes runs, after saving the snapshot of the latest if save is set.
func (n *nights) prune(save bool, ids ...uint64) {
	writer, err := store.OpenWriter(n.path)
	storetest.Check(n, err)
	latest, err := writer.Run(0)
	if err == nil && save {
		err = SaveSnapshot(n.Context(), writer, latest)
	}
	if err == nil && len(ids) > 0 {
		err = Prune(n.Context(), writer, ids)
	}
	storetest.Check(n, errors.Join(err, writer.Close()))
}

func TestPublishersOutliveTheirRuns(t *testing.T) {
	n := newNights(t)
	publisher := func(domain string) *storetest.Site {
		return storetest.Publisher(domain, storetest.Manifest(domain, "x"))
	}
	n.run(results.Run{}, publisher("lapsed.test"), publisher("unseen.test"), storetest.Plain("never.test"))
	n.run(results.Run{Simulated: true}, publisher("made-up.test"))
	for range 3 {
		n.run(results.Run{}, storetest.Plain("lapsed.test"), storetest.Failing("unseen.test", evidence.Timeout))
	}
	s := n.run(results.Run{}, publisher("alone.test")).store
	n.prune(false, 1, 3, 4, 5)
	for days, want := range map[evidence.Time]string{31: "alone.test lapsed.test unseen.test", 32: "alone.test unseen.test"} {
		if got, _, err := Publishers(t.Context(), s, (days * day).UTC()); err != nil || strings.Join(got, " ") != want {
			t.Errorf("on day %d: got %v and error %v, want %s", days, got, err, want)
		}
	}
}

// anySite draws a night's visit. Its few identifiers meet in several versions, documents and hosts.
func anySite(t *rapid.T, domain string) *storetest.Site {
	entry := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(`{"identifier":"urn:air:a.test:%d","type":"a/b"%s%s}`, rapid.IntRange(0, 3).Draw(t, "name"),
			rapid.SampledFrom([]string{"", `,"version":"1"`, `,"version":"2"`}).Draw(t, "version"),
			rapid.SampledFrom([]string{"", `,"url":"/x"`, `,"url":"/x","description":"d"`}).Draw(t, "rest"))
	})
	manifest := func() string {
		text := `{"entries":[` + strings.Join(rapid.SliceOfN(entry, 0, 3).Draw(t, "entries"), ",") + "]}"
		return rapid.SampledFrom([]string{text, text, text, inline(text), text + ",", "<html>"}).Draw(t, "form")
	}
	switch rapid.IntRange(0, 7).Draw(t, "night") {
	case 0:
		return storetest.Plain(domain)
	case 1:
		return storetest.Failing(domain, rapid.SampledFrom([]evidence.Reason{evidence.NXDomain, evidence.Timeout}).Draw(t, "failure"))
	case 2:
		return changed(storetest.Failing(domain, evidence.RobotsDisallow), func(try *evidence.Try) { optOut(try.ARDJSON) })
	case 3:
		return withWWW(storetest.Failing(domain, evidence.NXDomain), storetest.Publisher("www."+domain, manifest()))
	case 4:
		return linking(storetest.Publisher(domain, manifest()), manifest(), "https://cdn.test/m")
	case 5:
		site := storetest.Plain(domain)
		return changed(site, func(try *evidence.Try) { try.AICatalog = site.Answer(try.AICatalog.URL(), http.StatusOK, manifest()) })
	default:
		return storetest.Publisher(domain, manifest())
	}
}

func TestTheFeedKeepsAnIndexEqualToTheExport(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		n, index := newNights(t), map[string]string{}
		imported := n.run(results.Run{}, storetest.Plain("b.test"))
		for range rapid.IntRange(1, 5).Draw(rt, "nights") {
			n.day += evidence.Time(rapid.SampledFrom([]int{0, 0, 7}).Draw(rt, "pause"))
			l := n.run(results.Run{}, anySite(rt, "a.test"), anySite(rt, "api.a.test"))
			sent := map[string]bool{}
			for _, e := range collect(t, l.Since(t.Context(), imported, nil)) {
				old, known := index[e.Identifier]
				if sent[e.Identifier] || known == (e.Change == Added) || e.Change == Changed && old == string(e.Normal) || (e.Change == Removed) == (e.Reason == "") {
					rt.Fatalf("a needless or wrong line: %s %s (%s), over %q", e.Change, e.Normal, e.Reason, old)
				}
				if sent[e.Identifier], index[e.Identifier] = true, string(e.Normal); e.Change == Removed {
					delete(index, e.Identifier)
				}
			}
			exported, all := map[string]string{}, collect(t, l.Entries(t.Context(), nil))
			for _, e := range all {
				exported[e.Identifier] = string(e.Normal)
			}
			if !maps.Equal(index, exported) || len(all) != len(exported) {
				rt.Fatalf("the index holds %v, and the export's %d lines give %v", index, len(all), exported)
			}
			// Neither a snapshot nor the loss of the night before may change the listing.
			lines, pruned := linesOf(t, l), []uint64{imported.run.ID}
			n.prune(rapid.Bool().Draw(rt, "save"), pruned[:rapid.IntRange(0, 1).Draw(rt, "prune")]...)
			again, err := OpenEarlier(t.Context(), l.store, l.run.ID, &store.Run{Run: l.run}, Options{})
			if storetest.Check(t, err); linesOf(t, again) != lines {
				rt.Fatalf("the listing\n%s\nbecame\n%s", lines, linesOf(t, again))
			}
			imported = again
		}
	})
}

func linesOf(t *testing.T, l *Listing) string {
	var out strings.Builder
	_, err := l.WriteEntries(t.Context(), &out, nil, nil)
	storetest.Check(t, err)
	return out.String()
}
