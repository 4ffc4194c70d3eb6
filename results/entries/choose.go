package entries

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/mod/semver"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/trust"
	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// precedence is what decides between the copies of one identifier.
type precedence struct {
	version string
	updated int64
	// content is a hash that the copy's layout does not change.
	content             uint64
	members             int32
	depth               int8
	hasArtifact, signed bool
}

// precedenceOf leaves out content and signed, which cost more and are needed only once.
func precedenceOf(fields *ard.Fields, shape shape, depth int) precedence {
	return precedence{
		version: cmp.Or(fields.Version, shape.numericVersion), updated: unixTime(fields.UpdatedAt),
		members: int32(shape.members), depth: int8(depth), hasArtifact: fields.URL != "" || fields.Data != nil,
	}
}

func completePrecedence(part *[]entryCopy) ([]entryCopy, error) {
	for i := range *part {
		c := &(*part)[i]
		c.precedence.content = xxhash.Sum64(c.Canonical())
		for claim := range trust.EntryClaims(c.Entry) {
			c.precedence.signed = c.precedence.signed || claim.Signed()
		}
	}
	return *part, nil
}

// unixTime returns 0 for any text but an RFC 3339 time.
func unixTime(text string) int64 {
	if text == "" {
		return 0
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return 0
	}
	return t.Unix()
}

type candidate struct {
	copyRef
	precedence
}

// choose finds the copy that stands for each identifier.
func (l *Listing) choose(ctx context.Context) error {
	// A copy without a version is neither older nor newer than one with. So that the order of the
	// copies does not matter, each kind has its own winner, and the two meet at the end.
	otherKind := map[ard.Key]candidate{}
	enter := func(winners map[ard.Key]candidate, key ard.Key, c candidate) {
		if winner, known := winners[key]; !known || c.compare(&winner) > 0 {
			winners[key] = c
		}
	}
	perSite, overLimit := map[string]int{}, map[ard.Key]bool{}
	for c, err := range ordered.Each(ordered.Map(l.copies(ctx), completePrecedence)) {
		if err != nil {
			return err
		}
		switch first, known := l.best[c.key]; {
		case !l.admits(c):
			l.refused[domainEntry{c.from.Domain, c.key}] = c.refused
		case overLimit[c.key]:
		case !known:
			publisher := ard.Publisher(c.identifier)
			if l.options.PerSite > 0 {
				site := evidence.RegistrableDomain(publisher)
				if perSite[site]++; perSite[site] > l.options.PerSite {
					overLimit[c.key] = true
					l.overLimit[publisher]++
					continue
				}
			}
			l.publishers[publisher]++
			l.best[c.key] = candidate{c.copyRef, c.precedence}
		case (first.version == "") == (c.precedence.version == ""):
			enter(l.best, c.key, candidate{c.copyRef, c.precedence})
		default:
			enter(otherKind, c.key, candidate{c.copyRef, c.precedence})
		}
	}
	for key, c := range otherKind {
		enter(l.best, key, c)
	}
	return nil
}

// compare is positive if a is to be chosen rather than b. Between copies that differ, neither Missing nor
// LastSeen decides, so that a run which failed to see a site changes no entry.
func (a *candidate) compare(b *candidate) int {
	// Whoever can write on an inner page must not replace an entry of the site's own manifest.
	if speaks := cmp.Or(prefer(a.authority.MaySpeak(), b.authority.MaySpeak()), prefer(!a.from.InnerPage, !b.from.InnerPage)); speaks != 0 {
		return speaks
	}
	if a.content == b.content {
		return cmp.Or(prefer(a.from.Missing == nil, b.from.Missing == nil), a.compareSources(b), cmp.Compare(a.from.LastSeen, b.from.LastSeen))
	}
	return cmp.Or(
		prefer(a.hasArtifact, b.hasArtifact), compareVersions(&a.precedence, &b.precedence), prefer(a.signed, b.signed),
		prefer(a.from.tookOverFrom(b.from), b.from.tookOverFrom(a.from)),
		cmp.Compare(a.members, b.members), cmp.Compare(a.updated, b.updated),
		a.compareSources(b), cmp.Compare(b.from.Route, a.from.Route), cmp.Compare(b.from.URL, a.from.URL),
	)
}

func (a *candidate) compareSources(b *candidate) int {
	return cmp.Or(cmp.Compare(a.authority, b.authority), cmp.Compare(b.depth, a.depth))
}

// tookOverFrom reports whether the document appeared on a domain only once another had vanished there.
func (d *document) tookOverFrom(old *document) bool {
	return old.Missing != nil && d.Domain == old.Domain && d.Appeared > old.LastSeen
}

func prefer(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

// compareVersions is 0 unless both copies have a version. Any but semantic ones go by updatedAt, and
// then by their numbers.
func compareVersions(a, b *precedence) int {
	if a.version == "" || b.version == "" || a.version == b.version {
		return 0
	}
	tagA, tagB := "v"+strings.TrimPrefix(a.version, "v"), "v"+strings.TrimPrefix(b.version, "v")
	if semver.IsValid(tagA) && semver.IsValid(tagB) {
		return semver.Compare(tagA, tagB)
	}
	if a.updated != 0 && b.updated != 0 && a.updated != b.updated {
		return cmp.Compare(a.updated, b.updated)
	}
	return cmp.Compare(padNumbers(tagA), padNumbers(tagB))
}

var number = regexp.MustCompile(`\d+`)

// padNumbers makes text sort with 9 before 10.
func padNumbers(text string) string {
	const width = 20
	return number.ReplaceAllStringFunc(text, func(digits string) string { return strings.Repeat("0", max(0, width-len(digits))) + digits })
}
