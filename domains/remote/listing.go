package remote

import (
	"fmt"
	"net/url"
	"strconv"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/results"
)

const (
	// maxSearchPages is how far each of the broadSearches is followed.
	maxSearchPages = 100
	maxIdentifier  = 1024
)

// broadSearches stand in for a listing, which the API leaves optional.
var broadSearches = []string{"agent", "mcp server", "api", "skill", "tool", "data", "search", "catalog"}

// listing reads the entries of one registry.
type listing struct {
	ardRegistry
	client *client
	claims results.Claims
	seen   map[string]bool
	// bytesLeft is the memory left for identifiers, and pages is the most that may be read.
	bytesLeft, pages int
	// answers counts the pages of GET /agents, and items their entries.
	answers, items int
}

type claim struct {
	Identifier string `json:"identifier"`
}

type listAnswer struct {
	Items     []claim `json:"items"`
	Total     int     `json:"total"`
	PageToken string  `json:"pageToken"`
}

type searchAnswer struct {
	Results   []claim             `json:"results"`
	Referrals []registry.Referral `json:"referrals"`
	PageToken string              `json:"pageToken"`
}

func (l *listing) listPage(token string) (next string, err error) {
	query := url.Values{"pageSize": {strconv.Itoa(registry.MaxPageSize)}}
	if token != "" {
		query.Set("pageToken", token)
	}
	page, err := call[listAnswer](l.client, withQuery(l.endpoint(registry.AgentsPath), query), nil)
	if err == nil {
		l.answers, l.items = l.answers+1, l.items+len(page.Items)
		err = l.take("items", page.Items)
	}
	if err == nil && page.PageToken == "" && l.items < page.Total {
		err = unexpected(fmt.Sprintf("the pages end after %d of %d entries", l.items, page.Total))
	}
	if err != nil {
		return "", fmt.Errorf("GET %s: %w", registry.AgentsPath, err)
	}
	return page.PageToken, nil
}

func (l *listing) searchBroadly() error {
	l.claims.Searched = true
	for _, text := range broadSearches {
		for pages, token := 0, ""; pages == 0 || token != "" && pages < maxSearchPages; pages++ {
			page, err := l.search(text, registry.FederationNone, token)
			if err == nil {
				err = l.take("results", page.Results)
			}
			if err != nil {
				return err
			}
			token = page.PageToken
		}
	}
	return nil
}

func (l *listing) search(text string, mode registry.Federation, token string) (answer searchAnswer, err error) {
	body, err := json.Marshal(registry.SearchRequest{Query: registry.Query{Text: text}, Federation: mode, PageSize: registry.MaxPageSize, PageToken: token})
	if err == nil {
		answer, err = call[searchAnswer](l.client, l.endpoint(registry.SearchPath), body)
	}
	if err != nil {
		return searchAnswer{}, fmt.Errorf("POST %s: %w", registry.SearchPath, err)
	}
	return answer, nil
}

func (l *listing) take(member string, claims []claim) error {
	if claims == nil {
		return unexpected("it has no " + member + " array")
	}
	for _, c := range claims {
		if c.Identifier == "" || len(c.Identifier) > maxIdentifier {
			return unexpected(fmt.Sprintf("one of its %s has no identifier of 1 to %d bytes", member, maxIdentifier))
		}
		if identifier := ard.NormalIdentifier(c.Identifier); !l.seen[identifier] {
			l.seen[identifier], l.claims.Identifiers = true, append(l.claims.Identifiers, identifier)
			// An identifier costs memory beyond its bytes.
			const overhead = 64
			l.bytesLeft -= len(identifier) + overhead
		}
	}
	if l.bytesLeft < 0 {
		return fmt.Errorf("the identifiers pass the limit of %d MiB", maxClaimBytes>>20)
	}
	return nil
}
