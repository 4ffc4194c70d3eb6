package remote

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// maxSearchPages is how far each of the broadSearches is followed.
	maxSearchPages = 100
	maxIdentifier  = 1024
)

var (
	// broadSearches stand in for a listing, which the API leaves optional.
	broadSearches = []string{"agent", "mcp server", "api", "skill", "tool", "data", "search", "catalog"}
	// pageSizes are asked for in turn, until a registry accepts one. 0 leaves the size to it.
	pageSizes = []int{registry.MaxPageSize, 50, registry.DefaultListPageSize, registry.DefaultSearchPageSize, 0}
	// usualPageSizes are those to which a registry may cut a page without saying so.
	usualPageSizes = []int{10, 20, 25, 50, 100}
)

// listing reads the entries of one registry.
type listing struct {
	ardRegistry
	client *client
	claims results.Claims
	// seen holds the identifiers and hosts in claims.
	seen map[string]bool
	// bytesLeft is the memory left for those, and pages is the most that may be read.
	bytesLeft, pages int
	// pageSizes are those that the registry has not refused.
	pageSizes []int
	answers   int
}

// page is an answer to GET /agents or POST /search, under the names that registries really use.
type page struct {
	Items         []claim             `json:"items"`
	Results       []claim             `json:"results"`
	Entries       []claim             `json:"entries"`
	Total         *int                `json:"total"`
	TotalSize     *int                `json:"totalSize"`
	PageSize      int                 `json:"pageSize"`
	PageToken     string              `json:"pageToken"`
	NextPageToken string              `json:"nextPageToken"`
	Referrals     []registry.Referral `json:"referrals"`
	// SourceHosts is as in registry.ListResponse.
	SourceHosts []string `json:"sourceHosts"`
}

// claims returns nil if the page has no array of entries.
func (p *page) claims() []claim {
	for _, claims := range [][]claim{p.Items, p.Results} {
		if claims != nil {
			return claims
		}
	}
	return p.Entries
}

func (p *page) digest() (sum evidence.Digest) {
	hash := sha256.New()
	for _, c := range p.claims() {
		fmt.Fprintln(hash, c.Identifier, string(c.Version))
	}
	return evidence.Digest(hash.Sum(nil))
}

// claim is an entry. Only its identifier must be well formed.
type claim struct {
	Identifier    string          `json:"identifier"`
	Version       json.RawMessage `json:"version,omitempty"`
	URL           json.RawMessage `json:"url,omitempty"`
	TrustManifest json.RawMessage `json:"trustManifest,omitempty"`
}

// hosts returns those that the entry's artifact and identity name. Either may be "".
func (c *claim) hosts() [2]string {
	var artifact string
	var trust struct {
		Identity string `json:"identity"`
	}
	_, _ = json.Unmarshal(c.URL, &artifact), json.Unmarshal(c.TrustManifest, &trust)
	return [2]string{evidence.Host(artifact), ard.IdentityHost(trust.Identity)}
}

func (l *listing) read() error {
	p := pager{listing: l, total: -1, read: map[evidence.Digest]bool{}}
	err := eachPage(l.pages, p.next)
	switch {
	case l.answers == 0 && hasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented):
		return l.searchBroadly()
	case err == nil && p.items < p.total:
		return fmt.Errorf("GET %s: %w", registry.AgentsPath, unexpected(fmt.Sprintf("the pages end after %d of %d entries", p.items, p.total)))
	default:
		return err
	}
}

// pager follows GET /agents by the registry's tokens or, where it gives none, by offset.
type pager struct {
	*listing
	// total is negative until a page states it, and longest is the size of the longest page.
	items, total, longest int
	// read holds the digests of the pages, since a registry that knows no offset gives its first again.
	read map[evidence.Digest]bool
}

// The prefixes of the places that next takes and returns.
const byToken, byOffset = "pageToken=", "offset="

// next reads the page at a place, and returns that of the next one, if there may be one.
func (p *pager) next(place string) (next string, err error) {
	answer, err := p.withAcceptedSize(func(size int) (page, error) {
		query := url.Values{}
		if name, value, ok := strings.Cut(place, "="); ok {
			query.Set(name, value)
		}
		if size > 0 {
			query.Set("pageSize", strconv.Itoa(size))
		}
		return call[page](p.client, withQuery(p.endpoint(registry.AgentsPath), query), nil)
	})
	if strings.HasPrefix(place, byOffset) && (refusesRequest(err) || hasStatus(err, http.StatusNotFound) || err == nil && (len(answer.claims()) == 0 || p.read[answer.digest()])) {
		return "", nil
	}
	if err == nil {
		err = p.take(&answer)
	}
	if err != nil {
		return "", fmt.Errorf("GET %s: %w", registry.AgentsPath, err)
	}
	size := len(answer.claims())
	full := size > 0 && (size == answer.PageSize || size == p.longest || slices.Contains(usualPageSizes, size))
	p.items, p.longest, p.read[answer.digest()] = p.items+size, max(p.longest, size), true
	if total := cmp.Or(answer.Total, answer.TotalSize); total != nil {
		p.total = *total
	}
	// A last page may repeat the token that it was asked for with.
	token := cmp.Or(answer.NextPageToken, answer.PageToken)
	switch {
	case token != "" && (byToken+token != place || p.total < 0 || p.items < p.total):
		return byToken + token, nil
	case size > 0 && p.items < p.total, p.total < 0 && full:
		return byOffset + strconv.Itoa(p.items), nil
	default:
		return "", nil
	}
}

func refusesRequest(err error) bool {
	return hasStatus(err, http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity)
}

// withAcceptedSize asks for smaller pages for as long as a registry refuses its first request.
func (l *listing) withAcceptedSize(ask func(size int) (page, error)) (answer page, err error) {
	for i, size := range l.pageSizes {
		if answer, err = ask(size); err == nil {
			l.pageSizes = l.pageSizes[i : i+1]
			l.answers++
		}
		if !refusesRequest(err) {
			break
		}
	}
	return answer, err
}

func (l *listing) searchBroadly() error {
	l.claims.Searched = true
	for _, text := range broadSearches {
		for pages, token := 0, ""; pages == 0 || token != "" && pages < maxSearchPages; pages++ {
			before := l.answers
			answer, err := l.search(text, registry.FederationNone, token)
			if err == nil {
				err = l.take(&answer)
			}
			if err != nil && before > 0 {
				return &laterPageError{before + 1, err}
			}
			if err != nil {
				return err
			}
			token = cmp.Or(answer.NextPageToken, answer.PageToken)
		}
	}
	return nil
}

func (l *listing) search(text string, mode registry.Federation, token string) (page, error) {
	answer, err := l.withAcceptedSize(func(size int) (page, error) {
		body, err := json.Marshal(registry.SearchRequest{Query: registry.Query{Text: text}, Federation: mode, PageSize: size, PageToken: token})
		if err != nil {
			return page{}, err
		}
		return call[page](l.client, l.endpoint(registry.SearchPath), body)
	})
	if err != nil {
		return page{}, fmt.Errorf("POST %s: %w", registry.SearchPath, err)
	}
	return answer, nil
}

func (l *listing) take(answer *page) error {
	if answer.claims() == nil {
		return unexpected("it has no items array, nor one of results or entries")
	}
	for _, c := range answer.claims() {
		if c.Identifier == "" || len(c.Identifier) > maxIdentifier {
			return unexpected(fmt.Sprintf("one of its entries has no identifier of 1 to %d bytes", maxIdentifier))
		}
		l.keep(&l.claims.Identifiers, ard.CanonicalIdentifier(c.Identifier))
		// A host under the publisher may serve the entry, and speak for it.
		for _, host := range c.hosts() {
			if publisher := ard.Publisher(c.Identifier); host != publisher && results.Under(host, publisher) {
				l.keepHost(host)
			}
		}
	}
	for _, host := range answer.SourceHosts {
		l.keepHost(host)
	}
	if l.bytesLeft < 0 {
		return fmt.Errorf("the identifiers pass the limit of %d MiB", maxClaimBytes>>20)
	}
	return nil
}

func (l *listing) keepHost(host string) {
	if name, err := domains.Normalize(host); err == nil {
		l.keep(&l.claims.Hosts, name)
	}
}

func (l *listing) keep(list *[]string, text string) {
	// A text costs memory beyond its bytes.
	const overhead = 64
	if !l.seen[text] {
		l.seen[text], *list, l.bytesLeft = true, append(*list, text), l.bytesLeft-len(text)-overhead
	}
}
