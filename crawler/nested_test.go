package crawler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

type replies = map[string]*simweb.Reply

func catalog(entries ...string) *simweb.Reply {
	return &simweb.Reply{Body: `{"specVersion":"1.0","entries":[` + strings.Join(entries, ",") + `]}`}
}

func box(name, content string) string {
	return `{"identifier":"urn:air:{d}:box:` + name + `","displayName":"Box","type":"application/ai-catalog+json",` +
		`"representativeQueries":["a","b"],` + content + `}`
}

func boxAt(name string) string { return box(name, `"url":"https://{d}/`+name+`"`) }

func describeQuality(q *results.Quality) string {
	return fmt.Sprintf("%v %v nested %d unseen %d", q.Ladder[:results.RungArtifacts], q.Findings, q.NestedEntries, q.NestedUnseen)
}

func TestQuality(t *testing.T) {
	t.Parallel()
	const sound = "[passed passed passed passed] "
	chain := replies{evidence.ARDPath: catalog(boxAt("1"))}
	for i := 1; i <= 5; i++ {
		chain[fmt.Sprint("/", i)] = catalog(boxAt(fmt.Sprint(i + 1)))
	}
	var boxes []string
	for i := range results.MaxNestedFetches + 3 {
		boxes = append(boxes, boxAt(fmt.Sprint(i)))
	}
	sites := map[string]struct {
		http replies
		want string
	}{
		"sound":   {replies{evidence.ARDPath: catalog("{entry a}"), evidence.AICatalogPath: catalog("{entry a}")}, sound + "[] nested 0 unseen 0"},
		"old":     {replies{evidence.AICatalogPath: catalog("{entry a}")}, sound + "[{legacy-path 1}] nested 0 unseen 0"},
		"empty":   {replies{evidence.ARDPath: catalog()}, "[passed failed passed failed] [] nested 0 unseen 0"},
		"invalid": {replies{evidence.ARDPath: catalog("{entry a}", "7", "8")}, "[passed passed failed passed] [{entry-object 2}] nested 0 unseen 0"},
		"foreign": {
			replies{evidence.ARDPath: catalog(`{"identifier":"urn:air:b.test:x","displayName":"X","type":"a/b","data":{},"representativeQueries":["a","b"]}`)},
			"[passed passed passed failed] [{foreign-publisher 1} {type-unknown 1}] nested 0 unseen 0",
		},
		"plain": {
			replies{evidence.ARDPath: {Redirect: "http://{d}/m"}, "/m": catalog("{entry a}")},
			"[passed passed passed failed] [] nested 0 unseen 0",
		},
		"inline": {
			replies{evidence.ARDPath: catalog("{entry a}", box("in", `"data":`+catalog("{entry a}", "{entry b}", boxAt("far")).Body)), "/far": catalog("{entry c}")},
			sound + "[] nested 3 unseen 0",
		},
		"cycle": {
			replies{evidence.ARDPath: catalog(boxAt("a")), "/a": catalog(boxAt("b")), "/b": catalog(boxAt("a"), box("top", `"url":"https://{d}`+evidence.ARDPath+`"`))},
			sound + "[] nested 2 unseen 0",
		},
		"deep":    {chain, sound + "[] nested 4 unseen 1"},
		"wide":    {replies{evidence.ARDPath: catalog(boxes...), "*": {Status: 404}}, sound + "[{nested 64}] nested 0 unseen 3"},
		"faulty":  {replies{evidence.ARDPath: catalog(boxAt("a")), "/a": catalog("{entry a}", "7")}, sound + "[{nested 1}] nested 2 unseen 0"},
		"stalled": {replies{evidence.ARDPath: catalog(boxAt("a")), "/a": {Fault: simweb.FaultStall}}, sound + "[] nested 0 unseen 1"},
		"flaky":   {replies{evidence.ARDPath: catalog(boxAt("a")), "/a": {Status: 503, Then: catalog("{entry a}")}}, sound + "[] nested 1 unseen 0"},
		"late": {
			replies{evidence.ARDPath: {Status: 503, Then: catalog(boxAt("a"))}, "/a": catalog("{entry a}")},
			sound + "[] nested 1 unseen 0",
		},
		// Were the catalog asked for first, its answer would bar the link's second try.
		"barring": {
			replies{evidence.ARDPath: catalog(boxAt("a")), "/": {Status: 503, Then: &simweb.Reply{Body: "<p>"}}, "/a": {Status: 429, Headers: map[string]string{"Retry-After": "999"}}},
			sound + "[] nested 0 unseen 1",
		},
		"local": {replies{evidence.ARDPath: catalog(box("a", `"url":"https://127.0.0.1/a"`))}, sound + "[{nested 1} {url-private 1}] nested 0 unseen 0"},
	}
	var cases []simweb.Case
	for name, site := range sites {
		cases = append(cases, simweb.Case{Domain: name + ".test", Site: simweb.Host{HTTP: site.http}})
	}
	web := simtest.StartTest(t, simweb.Options{Cases: cases})
	crawlers := map[bool]*crawler.Crawler{false: newCrawler(t, web, unhurried), true: newCrawler(t, web, hurried)}
	rows := map[string]<-chan results.Row{}
	for _, c := range cases {
		rows[c.Domain] = probeInBackground(t, crawlers[hangs(c)], c.Domain)
	}
	for name, site := range sites {
		row := <-rows[name+".test"]
		if row.Status != results.StatusServing || row.Outcomes[evidence.Link] != results.Absent {
			t.Errorf("%s: %v, routes %v", name, row.Status, row.Outcomes)
		} else if got := describeQuality(row.Quality); got != site.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, site.want)
		}
	}
	if forbidden := web.Traffic().Forbidden; forbidden > 0 {
		t.Errorf("%d connections to forbidden addresses", forbidden)
	}
}
