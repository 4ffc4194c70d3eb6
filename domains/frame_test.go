package domains

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func choose(t *testing.T, list string, options Options) (entries []Entry, summary Summary) {
	t.Helper()
	summary, err := Read(t.Context(), []Source{Stream("list", strings.NewReader(list))}, options, func(entry Entry) error {
		entries = append(entries, entry)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return entries, summary
}

func TestSamplePerBandKeepsTheLowestHashesOfEachBand(t *testing.T) {
	var list strings.Builder
	var names, want []string
	for rank := 1; rank <= 1500; rank++ {
		names = append(names, fmt.Sprintf("site%d.test", rank))
		fmt.Fprintf(&list, "%d,%s\n", rank, names[rank-1])
	}
	hash := func(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("7:"+name))) }
	for _, band := range [][]string{names[:100], names[100:1000], names[1000:1200]} {
		sorted := slices.SortedFunc(slices.Values(band), func(a, b string) int { return strings.Compare(hash(a), hash(b)) })
		want = append(want, sorted[:min(150, len(band))]...)
	}
	want = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(want, name) })
	entries, summary := choose(t, list.String(), Options{Top: 1200, SamplePerBand: 150, Seed: 7})
	if !slices.EqualFunc(entries, want, func(e Entry, name string) bool { return e.Name == name }) {
		t.Errorf("got %d names, which are not the %d wanted", len(entries), len(want))
	}
	if *summary.Frame != (Frame{0, 100, 900, 200}) || summary.RankBuckets {
		t.Errorf("the frame is %v, and buckets %v", summary.Frame, summary.RankBuckets)
	}
}

func TestBucketsAndListedGuessesAreNoted(t *testing.T) {
	_, summary := choose(t, "origin,rank\nhttps://a.test,1000\nhttps://b.test,1000\nhttps://api.a.test,5000\n", Options{Subdomains: []string{"api"}})
	if !summary.RankBuckets || string(summary.AlsoListed) != "api.a.test\n" {
		t.Errorf("got %+v", summary)
	}
}
