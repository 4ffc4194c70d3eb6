package index

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/search"
	"github.com/blevesearch/bleve/v2/search/query"

	"github.com/ardprobe/ardprobe/ard/registry"
)

const (
	// MaxResults is how far a search can be paged.
	MaxResults = 1000
	// candidates is the number of matches after which a query's commoner words only affect the score.
	candidates   = 2 * MaxResults
	maxQueryText = 2000
	maxWords     = 32
	maxFacets    = 16
	maxBuckets   = 1000
)

// Hit is an entry that a search found. Score says how fully it matches the query, up to registry.MaxScore.
type Hit struct {
	*Entry
	Score int
}

// Search returns size hits from an offset on, best first, and how many there are up to MaxResults.
func (x *Index) Search(ctx context.Context, q registry.Query, offset, size int) (hits []Hit, total int, err error) {
	if strings.TrimSpace(q.Text) == "" {
		return nil, 0, invalid("query.text is required")
	}
	words, filter, err := x.parse(ctx, q)
	if err != nil || len(words) == 0 || offset >= MaxResults {
		return nil, 0, err
	}
	rare := 0
	for sum := uint64(0); rare < len(words) && sum < candidates; rare++ {
		sum += words[rare].entries
	}
	// bleve would take the size of the vocabulary for the length of the text. It insists on a length
	// for the filter's field too, which it calls * once it has merged terms, and never scores.
	lengths := map[string]int{textField: x.words, termField: 1, "*": 1}
	ctx = context.WithValue(ctx, search.BM25StatsKey, &search.BM25Stats{DocCount: float64(len(x.entries)), FieldCardinality: lengths})
	rank := func(needed int) (*bleve.SearchResult, error) {
		matching := &query.BooleanQuery{Must: anyWord(words[:needed]), Filter: filter}
		if needed < len(words) {
			matching.Should = anyWord(words[needed:])
		}
		return x.bleve.SearchInContext(ctx, bleve.NewSearchRequestOptions(demoteDead{matching, x.dead}, min(size, MaxResults-offset), offset, false))
	}
	// Scoring every entry that has a common word takes most of a search's time, and finds poor hits.
	found, err := rank(rare)
	if err == nil && rare < len(words) && found.Total < MaxResults {
		found, err = rank(len(words))
	}
	if err != nil {
		return nil, 0, err
	}
	ideal := x.idealScore(words)
	for _, hit := range found.Hits {
		number, _ := strconv.Atoi(hit.ID)
		hits = append(hits, Hit{&x.entries[number], publicScore(hit.Score, ideal)})
	}
	return hits, int(min(found.Total, MaxResults)), nil
}

func (x *Index) parse(ctx context.Context, q registry.Query) (words []word, filter query.Query, err error) {
	if len(q.Text) > maxQueryText {
		return nil, nil, invalid("query.text is longer than %d bytes", maxQueryText)
	}
	if filter, err = filterQuery(q.Filter); err != nil {
		return nil, nil, err
	}
	words, err = x.queryWords(ctx, q.Text)
	return words, filter, err
}

// Explore counts the values of some paths over every entry that matches.
func (x *Index) Explore(ctx context.Context, q registry.Query, wanted []registry.FacetRequest) (map[string]registry.Facet, error) {
	words, filter, err := x.parse(ctx, q)
	if err != nil {
		return nil, err
	}
	matching := bleve.NewConjunctionQuery(cmp.Or[query.Query](filter, bleve.NewMatchAllQuery()))
	if strings.TrimSpace(q.Text) != "" {
		matching.AddQuery(anyWord(words))
	}
	request := bleve.NewSearchRequestOptions(matching, 0, 0, false)
	request.Score = bleve.ScoreNone
	if len(wanted) == 0 || len(wanted) > maxFacets {
		return nil, invalid("resultType.facets needs from 1 to %d facets", maxFacets)
	}
	for _, facet := range wanted {
		if err := checkPath(facet.Field); err != nil {
			return nil, err
		}
		if facet.Limit < 0 || facet.MinCount < 0 {
			return nil, invalid("a facet's limit and minCount may not be negative")
		}
		// bleve's own count of the rest includes other paths' terms, so all values are asked for.
		values := bleve.NewFacetRequest(termField, math.MaxInt32)
		values.SetPrefixFilter(term(facet.Field, ""))
		request.AddFacet(facet.Field, values)
	}
	found, err := x.bleve.SearchInContext(ctx, request)
	if err != nil {
		return nil, err
	}
	facets := map[string]registry.Facet{}
	for _, facet := range wanted {
		facets[facet.Field] = bucketsOf(found.Facets[facet.Field].Terms.Terms(), facet)
	}
	return facets, nil
}

func bucketsOf(commonestFirst []*search.TermFacet, wanted registry.FacetRequest) registry.Facet {
	facet := registry.Facet{Buckets: []registry.Bucket{}}
	for _, value := range commonestFirst {
		if len(facet.Buckets) < min(cmp.Or(wanted.Limit, registry.DefaultFacetLimit), maxBuckets) && value.Count >= cmp.Or(wanted.MinCount, registry.DefaultFacetMinCount) {
			facet.Buckets = append(facet.Buckets, registry.Bucket{Value: strings.TrimPrefix(value.Term, term(wanted.Field, "")), Count: value.Count})
		} else {
			facet.OtherCount += value.Count
		}
	}
	return facet
}
