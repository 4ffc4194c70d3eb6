package index

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/entries"
)

var entriesMade atomic.Int64

// entryOf makes an entry with a new identifier, a URL, and the members of a JSON object.
func entryOf(publisher, text string) *entries.Entry {
	members := strings.TrimSuffix(`{"url":"https://x.test/",`+text[1:len(text)-1], ",") + "}"
	return &entries.Entry{Identifier: fmt.Sprintf("urn:air:%s:n%06d", publisher, entriesMade.Add(1)), Publisher: publisher, Normal: []byte(members)}
}

func build(t testing.TB, all ...*entries.Entry) *Index { return rebuild(t, nil, all...) }

func rebuild(t testing.TB, previous *Index, all ...*entries.Entry) *Index {
	x, err := Build(func(yield func(*entries.Entry, error) bool) {
		for _, entry := range all {
			if !yield(entry, nil) {
				return
			}
		}
	}, nil, previous)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = x.Close() })
	return x
}

func hitsFor(t testing.TB, x *Index, text string) []Hit {
	hits, _, err := x.Search(t.Context(), registry.Query{Text: text}, 0, 10)
	if err != nil {
		t.Fatal(err)
	}
	return hits
}

func described(publisher, description string) *entries.Entry {
	return entryOf(publisher, fmt.Sprintf(`{"description":%q}`, description))
}

func TestOtherSpellingsAreFound(t *testing.T) {
	for query, texts := range map[string][]string{
		"deploy": {"deployment", "Deploys", "deployed", "autoDeploy"}, "deployments": {"deploy"},
		"email":  {"sendEmail", "e-mail", "E‑Mail", "send_email", "send-e-mails", "EMAIL", "SMTPEmailSender", "email's"},
		"e-mail": {"email", "sendEmail", "mail"}, "sendEmail": {"send an email", "send_email", "sendemail"},
		"cafe": {"Café", "Cafe\u0301", "CAFÉS"}, "café": {"cafe"}, "strasse": {"Straße"}, "lodz": {"Łódź"},
		"github": {"GitHub"}, "GitHub": {"github"}, "wifi": {"Wi-Fi"}, "real-time": {"realtime", "real time"}, "nodejs": {"Node.js"},
		"api": {"APIs", "RESTApi", "ＡＰＩ"}, "server": {"HTTPServer"}, "s3": {"s3Upload"}, "天気": {"東京の天気予報"}, "погода": {"Погода"},
	} {
		all := []*entries.Entry{described("other.test", "something else")}
		for _, text := range texts {
			all = append(all, described("a.test", text))
		}
		if hits := hitsFor(t, build(t, all...), query); len(hits) != len(texts) || slices.ContainsFunc(hits, func(h Hit) bool { return h.Publisher != "a.test" }) {
			t.Errorf("%q found %d of %q", query, len(hits), texts)
		}
	}
}

func TestAScoreSaysHowGoodTheMatchIs(t *testing.T) {
	x := build(t, entryOf("a.test", `{"displayName":"Weather forecast","description":"The weather on GitHub."}`), described("b.test", "Takes payments by card"), described("c.test", "Books a flight"))
	for query, want := range map[string][2]int{
		"weather forecast": {95, 100}, "weather": {95, 100}, "GitHub": {80, 100}, "weather in Oslo": {20, 60}, "quantum blockchain dog grooming weather": {1, 25},
	} {
		if score := hitsFor(t, x, query)[0].Score; score < want[0] || score > want[1] {
			t.Errorf("%q scored %d, want %v", query, score, want)
		}
	}
}

func TestOneSiteCannotFillTheIndex(t *testing.T) {
	var all []*entries.Entry
	for i := range 5 {
		all = append(all, described(fmt.Sprintf("h%d.large.test", i), strings.Repeat("x", MaxBytesPerSite/4-200)))
	}
	x := build(t, append(all, entryOf("small.test", "{}"))...)
	if len(x.Entries()) != 5 || !maps.Equal(x.LeftOut(), map[string]LeftOut{"h4.large.test": {OverLimit: 1}}) {
		t.Errorf("%d entries, and %v left out", len(x.Entries()), x.LeftOut())
	}
}

func TestASiteMayUseItsLastByte(t *testing.T) {
	for over := range 2 {
		filling := strings.Repeat("x", MaxBytesPerSite+over-len(described("a.test", "").Normal))
		if left := build(t, described("a.test", filling)).TotalLeftOut(); left.OverLimit != over {
			t.Errorf("%d over the limit: %+v left out", over, left)
		}
	}
}

func TestDeadArtifactsRankLower(t *testing.T) {
	var all []*entries.Entry
	// The dead one is the better match, and is in a later segment than the first.
	for range batchSize {
		all = append(all, entryOf("filler.test", "{}"))
	}
	for publisher, outcome := range map[string]results.Outcome{"alive.test": results.Found, "unseen.test": results.Unknown, "gone.test": results.Broken} {
		entry := described(publisher, "weather"+strings.Repeat(" weather", strings.Count(publisher, "gone")))
		entry.Artifact = &entries.ArtifactCheck{Outcome: outcome}
		all = append(all, entry)
	}
	if hits := hitsFor(t, build(t, all...), "weather"); len(hits) != 3 || hits[2].Publisher != "gone.test" || hits[2].Score >= hits[1].Score || hits[0].Score != hits[1].Score {
		t.Errorf("the hits are %+v", hits)
	}
}

func TestTheSameEntriesKeepTheirVersion(t *testing.T) {
	a, b := described("a.test", "tool"), described("b.test", "tool")
	first := build(t, a, b)
	seenAgain := *a
	seenAgain.LastSeen++
	second := rebuild(t, first, b, &seenAgain)
	if second.Version() != first.Version() || second.Entry(a.Identifier).LastSeen != seenAgain.LastSeen || rebuild(t, second, a).Version() == first.Version() {
		t.Error("want a new version only for other entries, and the new time of sighting")
	}
}

func TestOfferedEntriesFitTheSchema(t *testing.T) {
	values := rapid.SampledFrom([]string{`null`, `1`, `1e999`, `""`, `" "`, `"a/b"`, `"2026-01-01T00:00:00Z"`, `[]`, `["a",1,null]`, `{}`, `{"a":[1e999]}`, `{"identity":"https://a.test","b":{}}`})
	names := rapid.SampledFrom(strings.Fields(`DisplayName URL Score other displayName type url data description version updatedAt
		tags capabilities representativeQueries metadata trustManifest score source`))
	rapid.Check(t, func(r *rapid.T) {
		members := []string{`"identifier":"urn:air:A.test:x"`}
		for range rapid.IntRange(0, 12).Draw(r, "members") {
			members = append(members, fmt.Sprintf("%q:%s", names.Draw(r, "name"), values.Draw(r, "value")))
		}
		entry := newEntry(&entries.Entry{Identifier: "urn:air:A.test:x", Publisher: "a.test", Normal: []byte("{" + strings.Join(members, ",") + "}")})
		if entry.JSON == nil {
			return
		}
		if err := json.Unmarshal(entry.JSON, new(any)); err != nil || entry.key != "urn:air:a.test:x" {
			r.Fatalf("%s: %v", entry.JSON, err)
		}
		for _, f := range ard.Validate(ard.Parse([]byte(`{"entries":[`+string(entry.JSON)+`]}`)), ard.Origin{}).Findings {
			if slices.Contains(f.Fails, finding.Tool) {
				r.Fatalf("%s: %s", entry.JSON, f.Message)
			}
		}
	})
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
			if hit.Score < 1 || hit.Score > last {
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
	for _, indexed := range termsOf(&Entry{Publisher: "a.test", JSON: []byte(text)}) {
		if value, ok := strings.CutPrefix(indexed, term(publisherPath, "")); ok {
			found = append(found, value)
		}
	}
	return found
}

func TestIndexedValuesAreBounded(t *testing.T) {
	indexed := func(text string) int { return len(termsOf(&Entry{Publisher: "a.test", JSON: []byte(text)})) }
	long := func(size int) string { return `{"a":"` + strings.Repeat("x", size-len(term("a", ""))) + `"}` }
	if at, past := indexed(long(maxTerm)), indexed(long(maxTerm+1)); at != past+1 {
		t.Errorf("%d terms with the longest value, and %d with a longer one", at, past)
	}
	if n := indexed(`{"a":[` + strings.Repeat("1,", maxTermsPerEntry) + `1]}`); n != maxTermsPerEntry {
		t.Errorf("%d terms", n)
	}
	if n := indexed(`{"` + strings.Repeat("a", 1000) + `":[` + strings.Repeat("1,", 200) + `1]}`); n > 12 {
		t.Errorf("%d terms repeat a long path", n)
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
