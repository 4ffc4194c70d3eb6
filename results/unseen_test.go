package results_test

import (
	"slices"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestAFoundRouteSaysWhenItWasSeenOnlyInPart(t *testing.T) {
	manifest := storetest.Manifest("a.test", "one")
	for _, c := range []struct {
		name  string
		spoil func(*evidence.Try)
		want  []evidence.Route
	}{
		{"whole", func(*evidence.Try) {}, nil},
		{"the page is cut", func(try *evidence.Try) { try.Home.Failure = evidence.CutBody }, []evidence.Route{evidence.Link, evidence.JSONLD}},
		{"a block is past the limit", func(try *evidence.Try) { try.Blocks = append(try.Blocks, evidence.Body{Size: 9}) }, []evidence.Route{evidence.JSONLD}},
		{"a manifest is past the limit", func(try *evidence.Try) { try.Links[1].Fetch.Body = evidence.Body{Size: 9} }, []evidence.Route{evidence.Link}},
		{"a pointer is dead", func(try *evidence.Try) { try.Links[1].Fetch.Hops[0].Status = 404 }, nil},
	} {
		site := storetest.Plain("a.test")
		try := &site.Tries[0]
		try.Blocks = []evidence.Body{site.Keep(manifest, evidence.ClassifyBlock)}
		for _, url := range []string{"https://a.test/1.json", "https://a.test/2.json"} {
			try.Links = append(try.Links, evidence.Pointer{Fetch: *site.Answer(url, 200, manifest)})
		}
		c.spoil(try)
		row, err := quality.GradedRow(&site.Observation, results.Full, site.Bodies)
		if err != nil || row.Status != results.StatusServing || !slices.Equal(row.UnseenRoutes(), c.want) {
			t.Errorf("%s: %s, unseen %v, want %v (%v)", c.name, row.Status, row.UnseenRoutes(), c.want, err)
		}
	}
}
