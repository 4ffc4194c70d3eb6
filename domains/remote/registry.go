package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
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
	u, err := parseService(text, "takes the registry's URL, as in registry:https://registry.example/api")
	if err != nil {
		return nil, fmt.Errorf("registry: %w", err)
	}
	u.Path = registry.Base(u.Path)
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
	remote.Notes, remote.Incomplete = f.notes, f.incomplete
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
	// incomplete is why the registry that the user named was not read to its end.
	incomplete error
}

func (f *federation) note(format string, values ...any) {
	f.notes = append(f.notes, fetch.Clip(fmt.Sprintf(format, values...)))
}

// read takes a registry's claims: all of them, those before a page that failed, or none.
func (f *federation) read(c *client, r ardRegistry) error {
	l := &listing{
		client: c, ardRegistry: r, seen: map[string]bool{}, bytesLeft: f.bytesLeft, pages: maxPages, pageSizes: pageSizes,
		claims: results.Claims{Registry: publicName(r.base), Referred: r.depth > 0, Canonical: true},
	}
	if l.claims.Referred {
		ctx, cancel := context.WithTimeout(c.ctx, referredPatience)
		defer cancel()
		l.client, l.pages = c.web.newClient(ctx), maxReferredPages
		defer l.client.close()
	}
	l.client.expectSlowPages()
	err := l.read()
	if err != nil && c.ctx.Err() == nil && l.client.ctx.Err() != nil {
		err = &laterPageError{l.answers + 1, fmt.Errorf("the listing takes longer than the limit of %.0f minutes", referredPatience.Minutes())}
	}
	switch {
	case err == nil:
	case !c.keepsEarlierPages(err) || len(l.claims.Identifiers) == 0 || l.bytesLeft < 0:
		return err
	default:
		f.note("%s is incomplete: %v", l.claims.Registry, err)
		l.claims.Incomplete = true
		if !l.claims.Referred {
			f.incomplete = err
		}
	}
	f.bytesLeft, f.claims = l.bytesLeft, append(f.claims, l.claims)
	nameless := 0
	for _, identifier := range l.claims.Identifiers {
		if !f.publishers.add(ard.Publisher(identifier)) {
			nameless++
		}
	}
	for _, host := range l.claims.Hosts {
		f.publishers.add(host)
	}
	f.note("%s: entries: %d, of which name no publisher's domain: %d", l.claims.Registry, len(l.claims.Identifiers), nameless)
	if len(l.claims.Hosts) > 0 {
		f.note("%s: further hosts that may serve them: %d", l.claims.Registry, len(l.claims.Hosts))
	}
	if l.claims.Searched {
		f.note("%s has no listing: these are the entries that broad searches found, and there may be more", l.claims.Registry)
	}
	if l.claims.Incomplete {
		return nil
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
