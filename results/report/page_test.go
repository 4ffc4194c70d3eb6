package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/internal/browsertest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/finds"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func fileURL(t testing.TB, r *Report) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(written(t, WriteHTML, r)), 0o666); err != nil {
		t.Fatal(err)
	}
	return "file://" + path
}

// reader uses a page as a person would.
type reader struct {
	browsertest.Tab
	t *testing.T
}

func (r reader) text(expression string) (text string) {
	r.t.Helper()
	if err := json.Unmarshal(r.JSON("String("+expression+")"), &text); err != nil {
		r.t.Fatal(err)
	}
	return text
}

// holds waits for a JavaScript condition.
func (r reader) holds(condition string) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); r.text("!!("+condition+")") != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("at %s, this never held: %s", r.text("location.hash"), condition)
		}
	}
}

func first(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }
func matching(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)]", selector)
}

func (r reader) sees(selector string, wanted ...string) {
	r.t.Helper()
	r.holds(first(selector) + "?.checkVisibility()")
	contains(r.t, r.text(first(selector)+".innerText"), wanted...)
}

func (r reader) hasInView(element string) {
	r.t.Helper()
	r.holds("(b => b.width && b.top >= 0 && b.left >= 0 && b.bottom <= innerHeight && b.right <= innerWidth)(" + element + ".getBoundingClientRect())")
}

func (r reader) search(words string) {
	r.t.Helper()
	r.JSON(first("#search") + `.value = ""`)
	r.Type("#search", words)
	r.holds(first("#others") + `.ariaBusy == "false"`)
}

func (r reader) open(domain string) {
	r.t.Helper()
	r.search(domain)
	r.Click(firstPublisher)
	r.sees("#evidence", domain)
}

// awkward has 64 publishers, all under small TLDs, behind more large TLDs than JSON lists by size.
func awkward() []*site {
	sites := []*site{
		publisher("zapier.test", "a"), publisher("xn--bcher-kva.test", "b"), homeBlocked(publisher("guarded.test", "c")),
		storetest.Publisher("invalid.test", `{"entries":[{"identifier":"urn:air:invalid.test:a","type":"application/json","url":"https://invalid.test/a"}]}`),
		homeBlocked(storetest.Plain("walled.test")), homeBlocked(storetest.Plain("xn--mnchen-3ya.test")), storetest.Plain("plain.test"),
		storetest.Failing("cut.test", evidence.CutBody), storetest.Failing("gone.test", evidence.NXDomain),
	}
	sites[0].Tries[0].Robots = &evidence.Fetch{Hops: []evidence.Hop{{URL: "https://zapier.test/robots.txt", Status: 200}}, Body: evidence.Body{Size: 20}}
	for i := range 60 {
		sites = append(sites, publisher(fmt.Sprintf("maker%d.small%d", i, i%20), fmt.Sprint("tool", strings.Repeat("x", i))))
	}
	for i := range 4 * 110 {
		sites = append(sites, storetest.Plain(fmt.Sprintf("shop%d.large%d", i, i%110)))
	}
	for i, s := range sites {
		s.Rank = uint32(i + 1)
	}
	return sites
}

func TestReadingThePage(t *testing.T) {
	path := tempStore(t)
	stored(t, path, record(results.Full), awkward()...)
	s, run := stored(t, path, record(results.Full), awkward()...)
	page := fileURL(t, build(t, s, run, Options{Evidence: true}))
	recount := fileURL(t, build(t, s, run, Options{Evidence: true, Method: new(results.WellKnown)}))
	withFinds := build(t, s, run, Options{Evidence: true})
	withFinds.Finds = &finds.Summary{Explored: true, Hosts: 1, Finds: []finds.Find{{Lead: evidence.Lead{Target: "mcp.plain.test", Kind: evidence.LeadGuess}}}}
	explored := fileURL(t, withFinds)
	s, run = stored(t, tempStore(t), record(results.Full), storetest.Plain("a.test"), storetest.Plain("b.test"), storetest.Plain("c.test"),
		homeBlocked(storetest.Plain("walled.test")), storetest.Failing("gone.test", evidence.NXDomain))
	none := fileURL(t, build(t, s, run, Options{Evidence: true}))
	const closed = `!document.querySelector("#evidence").open`

	cases := map[string]func(reader){
		"a search tells the unseen from those that do not publish": func(r reader) {
			for query, want := range map[string]string{
				"https://www.walled.test/": "Could not be seen: it refused us", "münchen": "Could not be seen", "shop.walled.test": "walled.test — Could not",
				"plain.test": "Does not publish", "gone.test": "No website", "unlisted.test": "did not probe it",
			} {
				r.search(query)
				r.sees("#others", want)
			}
		},
		"a search knows the finds of exploring": func(r reader) {
			r.Load(explored)
			r.sees("#finds", "mcp.plain.test (a usual subdomain)")
			for query, want := range map[string]string{"mcp.plain.test": "Publishes, but is not on the list", "plain.test": "mcp.plain.test — Publishes", "unlisted.test": "nothing that exploring found"} {
				r.search(query)
				r.sees("#others", want)
			}
		},
		"a search takes a name in any form": func(r reader) {
			for query, want := range map[string]string{
				"www.zapier.test": "zapier.test", "HTTPS://Zapier.test:443/a?b#c": "zapier.test", "me@docs.zapier.test.": "zapier.test",
				"bücher": "xn--bcher-kva.test", "http://www.b%C3%BCcher.test": "xn--bcher-kva.test",
			} {
				r.search(query)
				r.sees(firstPublisher, want)
			}
		},
		"a link opens the same view, and Back closes it": func(r reader) {
			r.open("zapier.test")
			link := r.text("location.href")
			r.JSON("history.back()")
			r.holds(closed + ` && document.activeElement.textContent == "zapier.test"`)
			r.JSON("history.forward()")
			r.sees("#evidence", "zapier.test")
			r.Press(browsertest.Escape)
			r.holds(closed + ` && !location.hash.includes("site=")`)
			r.Load(link)
			r.sees("#evidence", "zapier.test")
			r.Click("#close")
			r.holds(closed + ` && !location.hash.includes("site=")`)
			r.sees("#matches", "1 to 1 of 1")
			r.Load(page + "#site=walled.test&sort=__proto__&page=-3")
			r.sees("#others", "it refused us")
		},
		"the first figures agree": func(r reader) {
			r.sees(".stats div:nth-child(2)", "Share that publish", "63 of the 504 sites seen in full")
			r.sees("header", "At least 64 of 509", "Of the 64 publishers, we saw 1 only in part and 63 in full")
			r.holds(matching("#rank tbody tr, #tld tbody tr") + `.every(row => {
				const [sites, ...parts] = [...row.querySelectorAll(".count")].map(cell => +cell.textContent);
				return sites == parts.reduce((a, b) => a + b) })`)
			r.sees("#tld", "small0", "small19")
		},
		"a newcomer meets no bare code": func(r reader) {
			r.holds("!" + first("#unseen-reason") + ".checkVisibility()")
			r.JSON(matching(".fold") + ".forEach(fold => fold.open = true)")
			r.sees("#unseen-reason", "Its answer broke off")
			r.sees("#findings", "An entry has no display name")
			r.sees("#warnings", "no example searches")
			text := r.text(matching("header, section:not(#method)") + ".map(part => part.innerText)")
			equal(r.t, "codes", regexp.MustCompile(`(?i)\b[a-z]+_[a-z0-9]+\b|ladder|\brung|2026-09-04 rule|serving`).FindAllString(text, -1), nil)
			r.sees("#methods", "We probed 509 sites", "ardprobe/1.0.0", "Wilson")
			r.sees("#citation", "top.csv", "2 January 2027", "SHA-256")
		},
		"a run with no publisher": func(r reader) {
			r.Load(none)
			r.sees("h1", "None of the 3 sites that we could see", "1 could not be seen")
			r.holds(`!document.querySelector("main").textContent.includes("0 of 0")`)
			r.search("walled.test")
			r.sees("#others", "it refused us")
		},
		"evidence gives reasons": func(r reader) {
			r.open("invalid.test")
			r.sees("#evidence", "Not valid", "Errors An entry has no display name")
			r.Load(page + "#site=zapier.test")
			r.sees("#evidence", "robots.txt -> 200, read")
			r.holds("!" + first("#evidence") + `.textContent.includes("unread")`)
		},
		"paper has every publisher, and the evidence once": func(r reader) {
			r.open("zapier.test")
			paper := browsertest.TextOf(r.t, r.Print())
			equal(r.t, "made-up publishers on paper", len(regexp.MustCompile(`maker\d+\.small\d+ +\d+ +1 `).FindAllString(paper, -1)), 60)
			equal(r.t, "copies of the evidence", strings.Count(paper, "Manifests found"), 1)
			contains(r.t, paper, "Not seen, by reason", "DNS resolvers")
			r.holds(matching("#directory tbody tr") + ".length == 1")
		},
		"paging by keyboard keeps the focus in view": func(r reader) {
			r.JSON(first("#next") + ".focus()")
			r.Press(browsertest.Enter)
			r.sees("#matches", "51 to 64 of 64")
			r.holds("document.activeElement == " + first(firstPublisher))
			r.hasInView("document.activeElement")
		},
		"a phone has the rank and Close in reach": func(r reader) {
			r.Resize(360)
			defer r.Resize(1280)
			r.JSON(matching(".fold") + ".forEach(fold => fold.open = true)")
			r.holds("innerWidth < 700 && document.documentElement.scrollWidth <= innerWidth")
			r.open("zapier.test")
			r.sees("td.rank", "1")
			r.Click("#evidence summary")
			r.JSON(first("#evidence") + ".scrollTop = 1e6")
			r.hasInView(first("#close"))
		},
		"charts download, and one row is no chart": func(r reader) {
			r.holds(matching("figure") + `.every(figure => !figure.querySelector("svg") == !figure.querySelector("[download$='.svg']"))`)
			r.holds("!" + first("#unseen-worker svg") + " && " + first("#change .curve") + " && " + first("#walk .adds, #walk .removes, #walk line"))
			r.holds("(await Promise.all(" + matching("[download$='.svg']") + `.map(link => Object.assign(new Image, {src: link.href}).decode()))).length > 5`)
			r.Load(recount)
			r.holds(matching("[download]") + `.every(link => link.download.startsWith("recount-as-well-known-"))`)
			contains(r.t, r.text("atob("+first("#status [download$='.csv']")+`.href.split(",")[1])`), "Publish,64,recount as well-known")
		},
	}
	browsertest.InEach(t, func(t *testing.T, tab browsertest.Tab) {
		for name, check := range cases {
			t.Run(name, func(t *testing.T) {
				tab.Load(page)
				check(reader{tab, t})
			})
		}
	})
}

func TestALongListSaysWhatASearchCannotCover(t *testing.T) {
	r := &Report{AllRoutes: AllRoutes{Statuses: Statuses{NotServing: 1, Unknown: 1}}}
	var others otherSites
	others.add(&results.Row{Domain: "plain.test", Status: results.StatusNotServing})
	others.add(&results.Row{Domain: "walled.test", Status: results.StatusUnknown})
	packed, _ := others.pack(r)
	contains(t, packed.Gap, "cannot cover the whole list", "every site that could not be seen")
	for range maxUnseenNamed {
		others.add(&results.Row{Domain: "walled.test", Status: results.StatusUnknown})
		r.AllRoutes.Statuses.Unknown++
	}
	packed, _ = others.pack(r)
	contains(t, packed.Gap, "only 250,000 of the 250,001 sites that could not be seen")
}

func TestStepsFloatBetweenTheTotals(t *testing.T) {
	c := newChart(figure{Steps: true, Columns: []string{"Adds", "Removes", "Count"}, Lines: []line{
		countLine("Theirs", 0, 0, 100), countLine("Stricter", 0, 40, 60), countLine("Wider", 25, 5, 80), countLine("Same", 0, 0, 80), countLine("Ours", 0, 0, 80),
	}}, &Report{})
	var bars []string
	for _, row := range c.Rows {
		bars = append(bars, fmt.Sprint(row.Start, "+", row.Bar, row.Tone))
	}
	equal(t, "bars", bars, []string{"0+100", "60+40removes", "60+20adds", "80+0", "0+80"})
}

func TestARefreshNamesEveryUserAgent(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := tempStore(t)
	s, run := stored(t, path, record(results.Full), storetest.Plain("kept.test"), storetest.Failing("slow.test", evidence.Timeout), publisher("a.test", "a"))
	writer, err := store.OpenWriter(path)
	must(err)
	defer writer.Close()
	for i, again := range []*site{storetest.Plain("slow.test"), publisher("a.test", "a")} {
		chosen, err := writer.Choose(t.Context(), run, nil, again.Domain)
		must(err)
		next := record(results.Full)
		next.Settings.UserAgent = fmt.Sprint("night/", i+2)
		run, err = chosen.Begin(next)
		must(err)
		journal, err := writer.Journal(run)
		must(err)
		result, err := store.NewResult(uint32(i+1), &again.Observation, results.Full, again.Bodies)
		must(err)
		must(errors.Join(journal.Add(result), journal.Commit()))
		run, err = s.Run(0)
		must(err)
	}
	r := build(t, s, run, Options{})
	equal(t, "User-Agents", r.UserAgents, []string{"night/3", "night/2", "ardprobe/1.0.0"})
	contains(t, written(t, WriteHTML, r), "night/3 and, for rows kept from earlier runs, night/2 or ardprobe/1.0.0")
	must(writer.Prune([]uint64{2}))
	equal(t, "User-Agents after pruning", build(t, s, run, Options{}).UserAgents, []string{"night/3", "(that of run 2, which was pruned)", "ardprobe/1.0.0"})
}
