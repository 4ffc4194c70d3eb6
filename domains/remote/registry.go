package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

// A registry reached by referral is less trusted than the one that the user named, and has tighter limits.
const (
	maxReferred      = 16
	maxReferralDepth = 2
	maxReferredPages = 1000
	referredPatience = 5 * time.Minute
	// maxClaimBytes bounds the identifiers of all registries together.
	maxClaimBytes = 128 << 20
)

// ardRegistry is a registry, and the number of referrals that led to it.
type ardRegistry struct {
	base  *url.URL
	depth int
}

func parseRegistry(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" {
		return nil, errors.New("registry: takes the registry's URL, as in registry:https://registry.example/api")
	}
	if u.Scheme == "http" && (u.User != nil || u.RawQuery != "") {
		return nil, errors.New("registry: a URL with a password or a query must be https, or anyone on the way could read it")
	}
	// No DNS server need know this name.
	if u.Hostname() == "localhost" {
		u.Host = "127.0.0.1" + strings.TrimPrefix(u.Host, "localhost")
	}
	u.Host, u.Fragment = strings.ToLower(u.Host), ""
	u.Path = quality.RegistryBase(u.Path)
	return u, nil
}

func (r ardRegistry) endpoint(path string) *url.URL {
	u := *r.base
	u.Path += path
	return &u
}

func (r ardRegistry) open(c *client, remote *domains.Remote) (io.ReadCloser, error) {
	f := federation{queue: []ardRegistry{r}, known: map[string]bool{r.base.Host + r.base.Path: true}, bytesLeft: maxClaimBytes}
	for i := 0; i < len(f.queue); i++ {
		member := f.queue[i]
		err := f.read(c, member)
		if err != nil && (i == 0 || c.ctx.Err() != nil) {
			return nil, err
		}
		if err != nil {
			f.note("%s, a referral, is left out: %v", publicName(member.base), err)
		}
	}
	if f.unfollowed > 0 {
		f.note("referrals not followed, for not being https or past the limits of %d registries and %d steps: %d", maxReferred, maxReferralDepth, f.unfollowed)
	}
	if f.publishers.seen == nil {
		return nil, errors.New("the registry answered, and gave no entry whose identifier names a publisher's domain")
	}
	var err error
	remote.Notes = f.notes
	remote.Claims, err = json.Marshal(f.claims)
	return f.publishers.reader(), err
}

// federation is what a registry, and those that it refers to, have said so far.
type federation struct {
	queue      []ardRegistry
	known      map[string]bool
	unfollowed int
	bytesLeft  int
	claims     []results.Claims
	publishers hosts
	notes      []string
}

func (f *federation) note(format string, values ...any) {
	f.notes = append(f.notes, fetch.Clip(fmt.Sprintf(format, values...)))
}

// read takes all of a registry's claims, or none.
func (f *federation) read(c *client, r ardRegistry) error {
	l := &listing{
		client: c, ardRegistry: r, seen: map[string]bool{}, bytesLeft: f.bytesLeft, pages: maxPages,
		claims: results.Claims{Registry: publicName(r.base), Referred: r.depth > 0},
	}
	if l.claims.Referred {
		ctx, cancel := context.WithTimeout(c.ctx, referredPatience)
		defer cancel()
		l.client, l.pages = c.web.newClient(ctx), maxReferredPages
		defer l.client.close()
	}
	err := eachPage(l.pages, l.listPage)
	if l.answers == 0 && hasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented) {
		err = l.searchBroadly()
	}
	if err != nil && c.ctx.Err() == nil && l.client.ctx.Err() != nil {
		return fmt.Errorf("it takes longer than the limit of %.0f minutes", referredPatience.Minutes())
	}
	if err != nil {
		return err
	}
	f.bytesLeft, f.claims = l.bytesLeft, append(f.claims, l.claims)
	nameless := 0
	for _, identifier := range l.claims.Identifiers {
		if !f.publishers.add(ard.Publisher(identifier)) {
			nameless++
		}
	}
	f.note("%s: entries: %d, of which name no publisher's domain: %d", l.claims.Registry, len(l.claims.Identifiers), nameless)
	if l.claims.Searched {
		f.note("%s has no listing: these are the entries that broad searches found, and there may be more", l.claims.Registry)
	}
	answer, err := l.search(broadSearches[0], registry.FederationReferrals, "")
	if err != nil {
		f.note("%s gave no referrals: %v", l.claims.Registry, err)
	}
	for _, referral := range answer.Referrals {
		f.refer(referral.URL, r.depth+1)
	}
	return c.ctx.Err()
}

func (f *federation) refer(text string, depth int) {
	base, err := parseRegistry(text)
	switch {
	case err == nil && f.known[base.Host+base.Path]:
	case err != nil, len(text) > evidence.MaxURL, base.Scheme != "https", base.User != nil, depth > maxReferralDepth, len(f.queue) > maxReferred:
		f.unfollowed++
	default:
		f.known[base.Host+base.Path], f.queue = true, append(f.queue, ardRegistry{base, depth})
	}
}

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
