package check

import (
	"net/http"
	"slices"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/crawler/inspect"
	"github.com/ardprobe/ardprobe/internal/plain"
)

func offered(a *inspect.Answer) bool {
	return a.Last().Status != http.StatusNotFound && a.Last().Status != http.StatusNotImplemented
}

func (t *tester) explore() (string, error) {
	const field, limit = "type", 2
	a := t.api.Explore(registry.ExploreRequest{ResultType: registry.ResultType{Facets: []registry.FacetRequest{{Field: field, Limit: limit}}}})
	if !offered(&a) {
		return "", errNotOffered
	}
	var answer registry.ExploreResponse
	if err := decode(t, a, &answer); err != nil {
		return "", err
	}
	switch buckets := answer.Facets[field].Buckets; {
	case answer.ResultType != registry.FacetsResult || buckets == nil:
		return "", t.fail(codeShape, `the answer needs "resultType": "facets", and a "buckets" array for each field under "facets"`)
	case len(buckets) > limit:
		return "", t.fail(codeShape, "a facet has more buckets than the limit that was asked for")
	case slices.ContainsFunc(buckets, func(b registry.Bucket) bool { return b.Count < registry.DefaultFacetMinCount }):
		return "", t.fail(codeShape, `a bucket has no "count" of 1 or more`)
	default:
		return plain.Count(len(buckets), "bucket") + " for " + field, nil
	}
}

func (t *tester) agents() (string, error) {
	list := func(a inspect.Answer, size int) (answer registry.ListResponse, err error) {
		if err := decode(t, a, &answer); err != nil {
			return answer, err
		}
		t.fits(len(answer.Items), size)
		if answer.Items == nil || slices.ContainsFunc(answer.Items, func(item json.RawMessage) bool { return ard.Entry{Raw: item}.Fields().Identifier == "" }) {
			err = t.fail(codeShape, `the answer needs an "items" array of entries, each with an "identifier"`)
		}
		return answer, err
	}
	a := t.api.Agents(pageSize, "")
	if !offered(&a) {
		return "", errNotOffered
	}
	first, err := list(a, pageSize)
	if err != nil || len(first.Items) < 2 {
		return entries(len(first.Items)) + ", too few to page through", err
	}
	return t.walk(len(first.Items), func(token string) ([]json.RawMessage, string, error) {
		answer, err := list(t.api.Agents(1, token), 1)
		return answer.Items, answer.PageToken, err
	})
}
