package check

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

const (
	codeStatus finding.Code = "registry-status"
	codeShape  finding.Code = "registry-shape"
	codePaging finding.Code = "registry-paging"
	codeFilter finding.Code = "registry-filter"
	codeErrors finding.Code = "registry-errors"

	pageSize = 5
	// pagesWalked is enough to see a token that is ignored, or that goes in a circle.
	pagesWalked = 3
)

// tester runs the tests of a registry. A test returns what it saw, or why it could not tell.
type tester struct {
	*RegistryReport
	api *registryClient
	// name is that of the test under way, and failed says that it has found an error.
	name   string
	failed bool
	// query is the search with the most results, and found are those.
	query registry.Query
	found []registry.Result
}

// cannotTell ends a test that has neither passed nor failed.
type cannotTell string

func (c cannotTell) Error() string { return string(c) }

var (
	errNotOffered = errors.New("not offered, which is allowed")
	errReported   = errors.New("see the errors")
)

func (t *tester) run() {
	if t.test("search", t.search) {
		t.test("search paging", t.searchPaging)
		t.test("search filter", t.filter)
		t.test("search referrals", t.referrals)
		t.test("search errors", t.mistakes)
	} else if !t.failed {
		t.errorf(codeNotSeen, t.Registry+registry.SearchPath, "%s; %s", t.Tests[0].Detail, remedy(t.api.Fetches[len(t.api.Fetches)-1].Trouble()))
		return
	}
	t.test("explore", t.explore)
	t.test("agents", t.agents)
}

// test reports whether the test got to its end.
func (t *tester) test(name string, run func() (string, error)) bool {
	t.name, t.failed = name, false
	detail, err := run()
	test := Test{name, results.Passed, detail}
	switch {
	case t.failed:
		test.Grade, test.Detail = results.Failed, errReported.Error()
	case errors.Is(err, errNotOffered):
		test.Grade, test.Detail = results.NotMeasured, err.Error()
	case err != nil:
		test.Grade, test.Detail = results.Unverifiable, err.Error()
	}
	t.Tests = append(t.Tests, test)
	return err == nil
}

func (t *tester) fail(code finding.Code, format string, args ...any) error {
	t.warn(finding.Error, code, format, args...)
	t.failed = true
	return errReported
}

// warn reports a problem once a test, however many results have it.
func (t *tester) warn(severity finding.Severity, code finding.Code, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if !slices.ContainsFunc(t.List, func(p Problem) bool { return p.Where == t.name && p.Message == message }) {
		t.add(Problem{Severity: severity, Code: code, Where: t.name, Message: message})
	}
}

// conclusive returns an error unless the registry itself gave a whole answer.
func conclusive(a *reply) error {
	status := a.Last().Status
	if inconclusive(&a.Fetch) || a.Failure != evidence.NoReason || status == http.StatusUnauthorized || status == http.StatusForbidden {
		return cannotTell(explain.Reason(a.Trouble()))
	}
	return nil
}

// decode reads an answer that should be a success.
func decode[T any](t *tester, a reply, into *T) error {
	if err := conclusive(&a); err != nil {
		return err
	}
	if a.Last().Status != http.StatusOK {
		return t.fail(codeStatus, "%s; a well-formed request must get 200", explain.Fetch(&a.Fetch))
	}
	err := json.Unmarshal(a.JSON, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return t.fail(codeShape, "%s is of the wrong type (%s); follow the API's schema", cmp.Or(wrong.Field, "the answer"), wrong.Value)
	} else if err != nil {
		return t.fail(codeShape, "%s answers with something that is not JSON; check that this is the base URL of the API", a.URL())
	}
	if served := a.Last().ContentType; ard.BaseType(served) != "application/json" {
		t.warn(finding.Warning, "content-type", "the Content-Type is %q; send application/json", served)
	}
	return nil
}

func (t *tester) fits(n, size int) {
	if n > size {
		_ = t.fail(codePaging, "a page is longer than the pageSize that was asked for")
	}
}

// walk follows the tokens through pages of one, in a list known to hold at least known items.
func (t *tester) walk(known int, page func(token string) (items []json.RawMessage, next string, err error)) (string, error) {
	if known < 2 {
		return "", cannotTell("too few entries to page through")
	}
	met, token := map[ard.Key]bool{}, ""
	for n := 1; ; n++ {
		items, next, err := page(token)
		if err != nil {
			return "", err
		}
		for _, item := range items {
			key := ard.Entry{Raw: item}.Key()
			if met[key] {
				return "", t.fail(codePaging, "a later page repeats an entry; make pageToken move on")
			}
			met[key] = true
		}
		token = next
		switch {
		case token == "" && len(met) < known:
			return "", t.fail(codePaging, "the pages end after %d of at least %s; send a pageToken while there are more", len(met), entries(known))
		case token == "" || n == pagesWalked:
			return fmt.Sprintf("%s of one, with no repeat", plain.Count(n, "page")), nil
		}
	}
}

func offered(a *reply) bool {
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
	list := func(a reply, size int) (answer registry.ListResponse, err error) {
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
