package results_test

import (
	"slices"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestAFoundRouteSaysWhenItWasSeenOnlyInPart(t *testing.T) {
	manifest := storetest.Manifest("a.test", "one")
	for _, c := range []struct {
		name  string
		spoil func(*results.Try)
		want  []results.Route
	}{
		{"whole", func(*results.Try) {}, nil},
		{"the page is cut", func(try *results.Try) { try.Home.Failure = results.CutBody }, []results.Route{results.Link, results.JSONLD}},
		{"a block is past the limit", func(try *results.Try) { try.Blocks = append(try.Blocks, results.Body{Size: 9}) }, []results.Route{results.JSONLD}},
		{"a manifest is past the limit", func(try *results.Try) { try.Links[1].Fetch.Body = results.Body{Size: 9} }, []results.Route{results.Link}},
		{"a pointer is dead", func(try *results.Try) { try.Links[1].Fetch.Hops[0].Status = 404 }, nil},
	} {
		site := storetest.Plain("a.test")
		try := &site.Tries[0]
		try.Blocks = []results.Body{site.Keep(manifest, results.ClassifyBlock)}
		for _, url := range []string{"https://a.test/1.json", "https://a.test/2.json"} {
			try.Links = append(try.Links, results.Pointer{Fetch: *site.Answer(url, 200, manifest)})
		}
		c.spoil(try)
		row, err := results.Judge(&site.Observation, results.Full, site.Bodies)
		if err != nil || row.Status != results.StatusServing || !slices.Equal(row.UnseenRoutes(), c.want) {
			t.Errorf("%s: %s, unseen %v, want %v (%v)", c.name, row.Status, row.UnseenRoutes(), c.want, err)
		}
	}
}
