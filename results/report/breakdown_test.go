package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// brief gives each group as its name, domains, and share.
func brief(b Breakdown) string {
	var parts []string
	for _, g := range b.Groups {
		parts = append(parts, fmt.Sprint(g.Name, " ", g.Domains, " ", g.Adoption.fraction()))
	}
	for _, g := range []*Group{b.NoValue, b.NoRow} {
		if g != nil {
			parts = append(parts, fmt.Sprint(g.Name, " ", g.Domains, " ", g.Adoption.fraction()))
		}
	}
	return strings.Join(parts, "; ")
}

func TestJoinAsPeopleSaveIt(t *testing.T) {
	s, run := stored(t, tempStore(t), record(results.Full), publisher("a.test", "a"), storetest.Plain("www.b.test"),
		homeBlocked(publisher("c.test", "c")), storetest.Plain("d.test"), storetest.Plain("e.test"), storetest.Plain("f.test"))
	const want = "Bank 3 1 of 2; =Café 1 0 of 1; (empty) 1 0 of 1; (not in t.csv) 1 0 of 1"
	for table, want := range map[string]string{
		"domain,sector\na.test,Bank\nb.test,Bank\nc.test,Bank\nd.test,=Café\ne.test,\nz.test,Bank\n":                                                                             want,
		"\ufeffOur firms;\r\n\r\n Sector ;Web\r\nBank;https://www.A.test/x\r\n bank\u00a0;b.test\r\nBANK;c.test\r\nBank;c.test\r\n=Cafe\u0301;d.test\r\n;e.test\r\n":             want,
		"domain\tsector\nwww.a.test\tShop\na.test\tBank\nwww.b.test\tBank\nb.test\tShop\nc.test\t\nc.test\tBank\nd.test\t=Café\ne.test\n":                                        want,
		`[{"domain":"e.test"},{"sector":"Bank","domain":"a.test"},{"domain":"b.test","sector":"Bank"},{"domain":"c.test","sector":"Bank"},{"domain":"d.test","sector":"=Café"}]`: want,
		"domain,sector\na.test,Bank\na.test,Shop\n":    `a.test has two rows, with "Bank" and "Shop"`,
		"domain,name,sector\na.test,Acme, Inc.,Bank\n": "line 2 has more cells than the header",
		"domain,sector,sector\na.test,Bank,Shop\n":     `could be "sector (column 2)" or "sector (column 3)"`,
		"domain,trade\na.test,Bank\n":                  `beside its domains it has "trade"`,
		"domain,sector\nelsewhere.test,Bank\n":         "names none of the domains of run 1",
	} {
		by, err := GroupBy(t.Context(), s, run, []string{"sector"}, &Join{Source: domains.Stream("t.csv", strings.NewReader(table))})
		if err != nil {
			contains(t, err.Error(), want)
			continue
		}
		r := build(t, s, run, Options{By: by})
		equal(t, table, brief(r.Breakdowns[0]), want)
		contains(t, breakdownSections(r)[0].Figures[0].csv(r), "'=Café")
	}
}

func TestByHost(t *testing.T) {
	hosted := func(s *site, platform evidence.Platform, cname string) *site {
		s.Tries[0].Home.Hops[0].Platform, s.Tries[0].Home.Hops[0].CNAME = platform, cname
		return s
	}
	moved := hosted(storetest.Plain("moved.test"), evidence.Platform{Server: "nginx"}, "notfastly.net")
	moved.Tries[0].Home.Hops = append(moved.Tries[0].Home.Hops, evidence.Hop{URL: "https://other.test/", Status: 200, Platform: evidence.Platform{Server: "Vercel"}})
	homeless := storetest.Failing("blog.test", evidence.Timeout)
	homeless.Tries[0].Robots.Hops[0].Status, homeless.Tries[0].Robots.Hops[0].Platform.Server = 404, "Netlify"
	s, run := stored(t, tempStore(t), record(results.Full), homeless)
	by, err := GroupBy(t.Context(), s, run, []string{"cdn"}, nil)
	storetest.Check(t, err)
	contains(t, brief(build(t, s, run, Options{By: by}).Breakdowns[0]), "netlify 1")

	s, run = stored(t, tempStore(t), record(results.Full),
		hosted(publisher("shop.test", "a"), evidence.Platform{Server: "cloudflare", Signs: "cf-ray x-shopid"}, ""),
		hosted(storetest.Plain("blog.test"), evidence.Platform{Server: "cloudflare"}, ""),
		hosted(storetest.Plain("docs.test"), evidence.Platform{}, "docs.github.io."),
		moved, storetest.Failing("slow.test", evidence.Timeout))
	by, err = GroupBy(t.Context(), s, run, []string{"platform", "CDN"}, nil)
	storetest.Check(t, err)
	r := build(t, s, run, Options{By: by})
	const rest = "; (no known provider) 1 0 of 1; (no answer recorded) 1 –"
	equal(t, "platform", brief(r.Breakdowns[0]), "cloudflare 1 0 of 1; github 1 0 of 1; shopify 1 1 of 1"+rest)
	equal(t, "cdn", brief(r.Breakdowns[1]), "cloudflare 2 1 of 2; github 1 0 of 1"+rest)

	s, run = stored(t, tempStore(t), record(results.Full), publisher("old.test", "a"))
	_, err = GroupBy(t.Context(), s, run, []string{"platform"}, nil)
	contains(t, fmt.Sprint(err), "no evidence of who hosts")
}
