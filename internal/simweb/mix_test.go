package simweb

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// Benchmark figures compare only while these stay the same.
func TestPlainMixIsStable(t *testing.T) {
	p := newPopulation(Bulk{Size: 10000, Seed: 1, HangPct: 2})
	statuses, size := map[string]int{}, 0
	for i := range p.Size {
		statuses[p.want(p.name(i)).Status]++
	}
	for _, home := range p.pages().home {
		size += len(home.Body)
	}
	want := map[string]int{statusServing: 92, statusNotServing: 8569, statusUnknown: 514, statusNoSite: 825}
	if !reflect.DeepEqual(statuses, want) || size != 1147556 {
		t.Errorf("statuses %v, home pages of %d bytes", statuses, size)
	}
}

func TestVariedMix(t *testing.T) {
	b := Bulk{Size: 5000, Seed: 1, Varied: true}
	cases := variedCases(b)
	if !reflect.DeepEqual(cases, variedCases(b)) {
		t.Error("one seed gave two webs")
	}
	readable := regexp.MustCompile(`^[a-z]+-[a-z]+(-\d+)?\.test$`)
	seen, top, all := map[string]int{}, 0, 0
	var bodies strings.Builder
	for i, c := range cases {
		if seen[c.Domain]++; seen[c.Domain] > 1 || !readable.MatchString(c.Domain) {
			t.Errorf("name %q is repeated or unreadable", c.Domain)
		}
		seen[c.About]++
		for _, route := range c.Want.Found {
			seen[route]++
		}
		for _, r := range c.Site.HTTP {
			bodies.WriteString(r.Body)
		}
		if c.Want.Status == statusServing {
			if all++; i < b.Size/10 {
				top++
			}
		}
	}
	t.Logf("%d of %d publish, %d of them in the top tenth", all, b.Size, top)
	if all < b.Size*5/100 || all > b.Size*7/100 || top < all/5 {
		t.Error("want about 6% publishers, and many near the top")
	}
	for _, kind := range append(generatedRoutes, "only redirects to a publisher", "serves its platform's template",
		"403 for everything", "a bot challenge", "robots.txt forbids everything", "a bad certificate") {
		if seen[kind] < 5 {
			t.Errorf("%s: only %d sites", kind, seen[kind])
		}
	}
	for _, text := range []string{"urn:ai:", `"entries":[]`, `rel="ai-catalog"`, `rel="ard"`, "a2a-agent-card", "text/markdown"} {
		if !strings.Contains(bodies.String(), text) {
			t.Errorf("no site serves %s", text)
		}
	}
}

func BenchmarkStart(b *testing.B) {
	for name, opts := range map[string]Options{
		"empty":  {},
		"routes": {Cases: Routes()},
		"varied": {Bulk: Bulk{Size: 3000, Varied: true}},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w, err := Start(opts)
				if err != nil {
					b.Fatal(err)
				}
				w.Close()
			}
		})
	}
}
