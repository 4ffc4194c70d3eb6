package index

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/mapping"
	"github.com/blevesearch/bleve/v2/search"
	"github.com/blevesearch/bleve/v2/search/query"
	bleveindex "github.com/blevesearch/bleve_index_api"

	"github.com/ardprobe/ardprobe/ard/registry"
)

const (
	// partBoost weighs "git" and "hub" in a search for GitHub, if some entry has the whole word.
	partBoost = 0.1
	// deadPenalty multiplies the score of an entry whose artifact is dead.
	deadPenalty = 0.5
	// fullMatch is BM25's term weight for a word that an entry of average length has about twice.
	fullMatch = 0.65
)

// word is a stem of a query, with the number of entries that have it.
type word struct {
	stem    string
	entries uint64
	boost   float64
}

// queryWords returns the first maxWords distinct stems of a query, the rarest first.
func (x *Index) queryWords(ctx context.Context, text string) (words []word, err error) {
	add := func(stem string, boost float64, onlyIfKnown bool) (added bool) {
		if i := slices.IndexFunc(words, func(w word) bool { return w.stem == stem }); i >= 0 {
			words[i].boost = max(words[i].boost, boost)
			return true
		}
		if len(words) == maxWords || err != nil {
			return false
		}
		var entries uint64
		if entries, err = x.entriesWith(ctx, stem); entries == 0 && onlyIfKnown {
			return false
		}
		words = append(words, word{stem, entries, boost})
		return true
	}
	for _, compound := range compounds(text) {
		parts, joined := spellings(compound)
		boost := 1.0
		if whole := stems(joined); len(whole) == 1 && add(whole[0], 1, true) {
			boost = partBoost
		}
		for _, stem := range stems(parts...) {
			add(stem, boost, boost == partBoost)
		}
	}
	slices.SortStableFunc(words, func(a, b word) int { return cmp.Compare(a.entries, b.entries) })
	return words, err
}

func (x *Index) entriesWith(ctx context.Context, stem string) (uint64, error) {
	postings, err := x.reader.TermFieldReader(ctx, []byte(stem), textField, false, false, false)
	if err != nil {
		return 0, err
	}
	count := postings.Count()
	return count, postings.Close()
}

func anyWord(words []word) *query.DisjunctionQuery {
	either := bleve.NewDisjunctionQuery()
	for _, w := range words {
		either.AddQuery(&query.TermQuery{Term: w.stem, FieldVal: textField, BoostVal: new(query.Boost(w.boost))})
	}
	return either
}

// idealScore is what bleve would give an entry that has every word of the query. Scores are measured
// against it, and not against the best hit, which may be a poor one.
func (x *Index) idealScore(words []word) float64 {
	var squaredWeights, whole float64
	for _, w := range words {
		if w.boost != partBoost {
			idf := math.Log(1 + (float64(len(x.entries))-float64(w.entries)+0.5)/(float64(w.entries)+0.5))
			squaredWeights, whole = squaredWeights+idf*idf, whole+1
		}
	}
	return fullMatch * math.Sqrt(squaredWeights) * whole / float64(len(words))
}

// publicScore takes a square root because bleve's score falls with the square of the share of words matched.
func publicScore(score, ideal float64) int {
	return int(math.Ceil(math.Sqrt(min(score/ideal, 1)) * registry.MaxScore))
}

// demoteDead lowers the scores of dead entries. bleve's CustomScoreQuery would do, but reads each
// candidate's stored ID, which costs more than scoring it.
type demoteDead struct {
	query.Query
	dead map[string]bool
}

func (q demoteDead) Searcher(ctx context.Context, reader bleveindex.IndexReader, m mapping.IndexMapping, options search.SearcherOptions) (search.Searcher, error) {
	inner, err := q.Query.Searcher(ctx, reader, m, options)
	if err != nil {
		return nil, err
	}
	return demotingSearcher{inner, q.dead}, nil
}

type demotingSearcher struct {
	search.Searcher
	dead map[string]bool
}

func (s demotingSearcher) Next(ctx *search.SearchContext) (*search.DocumentMatch, error) {
	match, err := s.Searcher.Next(ctx)
	if match != nil && s.dead[string(match.IndexInternalID)] {
		match.Score *= deadPenalty
	}
	return match, err
}
