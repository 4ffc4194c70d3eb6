package index

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/results/entries"
)

func entryOf(publisher, text string) *entries.Entry {
	return &entries.Entry{Identifier: "urn:air:" + publisher + ":x", Publisher: publisher, Normal: []byte(text)}
}

func build(t testing.TB, all ...*entries.Entry) *Index {
	x, err := Build(func(yield func(*entries.Entry, error) bool) {
		for _, entry := range all {
			if !yield(entry, nil) {
				return
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = x.Close() })
	return x
}

func TestCommonWordsRankAndAreNotLost(t *testing.T) {
	all := []*entries.Entry{entryOf("both.test", `{"description":"book flight"}`), entryOf("odd.test", `{"description":"xylophone"}`)}
	for range candidates {
		all = append(all, entryOf("f.test", `{"description":"flight"}`), entryOf("a.test", `{"description":"book"}`), entryOf("b.test", `{"description":"book"}`))
	}
	x := build(t, all...)
	for _, c := range []struct {
		query registry.Query
		among []string
	}{
		{registry.Query{Text: "book a flight"}, []string{"both.test"}},
		{registry.Query{Text: "book flight xylophone"}, []string{"both.test", "odd.test"}},
		{registry.Query{Text: "book a flight", Filter: map[string]registry.AnyOf{"publisher": {"b.test"}}}, []string{"b.test"}},
	} {
		hits, total, err := x.Search(t.Context(), c.query, 0, len(c.among))
		if err != nil || total != MaxResults || len(hits) != len(c.among) || slices.ContainsFunc(hits, func(h Hit) bool { return !slices.Contains(c.among, h.Publisher) }) {
			t.Errorf("%v gave %d of %d hits, error %v", c.query, len(hits), total, err)
		}
	}
	if hits, _, _ := x.Search(t.Context(), registry.Query{Text: "book"}, MaxResults-3, 10); len(hits) != 3 {
		t.Errorf("the last page has %d hits", len(hits))
	}
}

func TestScoresStayInRangeAndFall(t *testing.T) {
	words := rapid.SliceOfN(rapid.SampledFrom(strings.Fields("red green blue cyan pink grey")), 1, 6)
	rapid.Check(t, func(r *rapid.T) {
		var all []*entries.Entry
		for _, text := range rapid.SliceOfN(words, 1, 8).Draw(r, "entries") {
			all = append(all, entryOf("a.test", fmt.Sprintf(`{"description":%q}`, strings.Join(text, " "))))
		}
		hits, total, err := build(t, all...).Search(t.Context(), registry.Query{Text: strings.Join(words.Draw(r, "query"), " ")}, 0, 10)
		last := registry.MaxScore
		for _, hit := range hits {
			if hit.Score < 1 || hit.Score > last || hits[0].Score != registry.MaxScore {
				r.Fatalf("the scores are %v", hits)
			}
			last = hit.Score
		}
		if err != nil || total != len(hits) {
			r.Fatalf("%d of %d hits, error %v", len(hits), total, err)
		}
	})
}

func publisherTerms(text string) (found []string) {
	for _, indexed := range termsOf(entryOf("a.test", text), "") {
		if value, ok := strings.CutPrefix(indexed, term(publisherPath, "")); ok {
			found = append(found, value)
		}
	}
	return found
}

func TestIndexedValuesAreBounded(t *testing.T) {
	indexed := func(text string) int { return len(termsOf(entryOf("a.test", text), "")) }
	long := func(size int) string { return `{"a":"` + strings.Repeat("x", size-len(term("a", ""))) + `"}` }
	if at, past := indexed(long(maxTerm)), indexed(long(maxTerm+1)); at != past+1 {
		t.Errorf("%d terms with the longest value, and %d with a longer one", at, past)
	}
	if n := indexed(`{"a":[` + strings.Repeat("1,", maxTermsPerEntry) + `1]}`); n != maxTermsPerEntry {
		t.Errorf("%d terms", n)
	}
}

func FuzzNoEntryChoosesItsPublisher(f *testing.F) {
	for _, seed := range []string{`{"publisher":"b.test"}`, `{"publisher":["b.test"]}`, `{"":{"publisher":"b.test"}}`, `{"publisher\u0000b.test":""}`, `{"a":[[{"b":1}]],"c":{}}`, `{"a":[tx]}`, `{"a":["\ud800"]}`, `{"\ud800":1}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := publisherTerms(text); json.Valid([]byte(text)) && !slices.Equal(got, []string{"a.test"}) {
			t.Errorf("the publishers are %q", got)
		}
	})
}

func TestFiltersFindWhatTheyQuote(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-z=>"]( AND |[a-z =>"]){0,8}[a-z]`).Draw(t, "name")
		conditions, err := parseFilter("displayName = '" + name + "' AND publisherId=a.test")
		if err != nil || len(conditions) != 2 || !conditions[0](&Entry{DisplayName: name}) || conditions[0](&Entry{DisplayName: "0"}) {
			t.Fatalf("%d conditions, error %v", len(conditions), err)
		}
	})
}

func TestListingStopsWithItsRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := build(t, entryOf("a.test", "{}")).List(ctx, "", "", 0, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}

func FuzzFilter(f *testing.F) {
	f.Add("type = 'a,b' AND updatedAfter > 2026-01-01 AND")
	f.Fuzz(func(t *testing.T, text string) {
		conditions, err := parseFilter(text)
		if err != nil && !errors.As(err, new(*registry.Error)) || err == nil && len(conditions) == 0 && strings.TrimSpace(text) != "" {
			t.Errorf("%d conditions, error %v", len(conditions), err)
		}
	})
}
