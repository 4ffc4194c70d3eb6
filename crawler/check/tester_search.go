package check

import (
	"fmt"
	"net/http"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

// commonWords are searched for in turn, until one gives enough results to page through.
var commonWords = []string{"agent", "search", "data", "server"}

// results makes a search, and checks the shape of its answer.
func (t *tester) results(a reply, size int) (answer registry.SearchResponse, err error) {
	if err := decode(t, a, &answer); err != nil {
		return answer, err
	}
	if answer.Results == nil {
		return answer, t.fail(codeShape, `the answer has no "results" array; send one even if it is empty`)
	}
	t.fits(len(answer.Results), size)
	for _, result := range answer.Results {
		switch {
		case result.Identifier == "":
			_ = t.fail(codeShape, `a result has no "identifier"`)
		case result.Score != nil && (*result.Score < 0 || *result.Score > registry.MaxScore):
			_ = t.fail(codeShape, `a "score" is not from 0 to %d`, registry.MaxScore)
		case result.Score == nil || result.Source == "":
			t.warn(finding.Warning, codeShape, `a result lacks "score" or "source", which the schema and the conformance tool demand`)
		}
	}
	for _, referral := range answer.Referrals {
		if referral.Identifier == "" || referral.DisplayName == "" || referral.Type == "" || evidence.Host(referral.URL) == "" {
			_ = t.fail(codeShape, `a referral lacks "identifier", "displayName", "type" or an absolute "url"`)
		}
	}
	return answer, nil
}

func (t *tester) find(query registry.Query, size int, token string) reply {
	return t.api.Search(registry.SearchRequest{Query: query, Federation: registry.FederationNone, PageSize: size, PageToken: token})
}

func (t *tester) search() (string, error) {
	try := func(text string) error {
		answer, err := t.results(t.find(registry.Query{Text: text}, pageSize, ""), pageSize)
		if t.query.Text == "" || len(answer.Results) > len(t.found) {
			t.query, t.found = registry.Query{Text: text}, answer.Results
		}
		return err
	}
	for _, word := range commonWords {
		if err := try(word); err != nil {
			return "", err
		} else if len(t.found) > 1 {
			break
		}
	}
	if len(t.found) == 0 {
		// A small registry may know none of those words, but it knows the names that it lists.
		var list registry.ListResponse
		if json.Unmarshal(t.api.Agents(1, "").JSON, &list) == nil && len(list.Items) > 0 {
			if name := (ard.Entry{Raw: list.Items[0]}).Fields().DisplayName; name != "" && try(name) != nil {
				return "", cannotTell("a later search failed")
			}
		}
	}
	if len(t.found) == 0 {
		return "an answer in shape, but no search found a result to examine", nil
	}
	return fmt.Sprintf("%s for %q", plain.Count(len(t.found), "result"), t.query.Text), nil
}

func (t *tester) searchPaging() (string, error) {
	return t.walk(len(t.found), func(token string) (items []json.RawMessage, next string, err error) {
		answer, err := t.results(t.find(t.query, 1, token), 1)
		for _, result := range answer.Results {
			items = append(items, result.Entry)
		}
		return items, answer.PageToken, err
	})
}

func (t *tester) filter() (string, error) {
	if len(t.found) == 0 {
		return "", cannotTell("no result to filter")
	}
	filtered := func(mediaType string) reply {
		return t.find(registry.Query{Text: t.query.Text, Filter: map[string]registry.AnyOf{"type": {mediaType}}}, pageSize, "")
	}
	a := filtered("application/x-nothing-has-this-type")
	if a.Last().Status == http.StatusBadRequest {
		return "", errNotOffered
	}
	if answer, err := t.results(a, pageSize); err != nil {
		return "", err
	} else if len(answer.Results) > 0 {
		return "", t.fail(codeFilter, "a filter on a type that nothing has still gives results; apply it, or refuse it with 400")
	}
	if own := (ard.Entry{Raw: t.found[0].Entry}).Fields().Type; own != "" {
		if answer, err := t.results(filtered(own), pageSize); err != nil {
			return "", err
		} else if len(answer.Results) == 0 {
			return "", t.fail(codeFilter, "a filter on %q drops the results of that type", own)
		}
	}
	return "a filter on type is applied", nil
}

func (t *tester) referrals() (string, error) {
	answer, err := t.results(t.api.Search(registry.SearchRequest{Query: t.query, Federation: registry.FederationReferrals, PageSize: 1}), 1)
	return plain.Count(len(answer.Referrals), "referral"), err
}

func (t *tester) mistakes() (string, error) {
	for _, mistake := range []struct{ name, body string }{
		{"a search with no text", `{"query":{}}`},
		{"a body that is not JSON", `{"query":`},
	} {
		a := t.api.Post(registry.SearchPath, []byte(mistake.body))
		if err := conclusive(&a); err != nil {
			return "", err
		}
		var answer registry.Error
		if status := a.Last().Status; status != http.StatusBadRequest {
			_ = t.fail(codeErrors, "%s gets %s; answer 400", mistake.name, explain.Reason(evidence.HTTPStatus(status)))
		} else if json.Unmarshal(a.JSON, &answer) != nil || answer.Code != registry.InvalidArgument || answer.Message == "" {
			_ = t.fail(codeErrors, `%s gets 400, but not {"errorCode": %q, "message": ...}`, mistake.name, registry.InvalidArgument)
		}
	}
	if a := t.find(t.query, 1, "no-such-token"); conclusive(&a) == nil && a.Last().Status != http.StatusBadRequest {
		t.warn(finding.Warning, codeErrors, "a made-up pageToken gets %s; answer 400", explain.Reason(evidence.HTTPStatus(a.Last().Status)))
	}
	return "mistakes get 400 and " + string(registry.InvalidArgument), nil
}
