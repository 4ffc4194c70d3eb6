package report

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Units counts publishing in each of the units that people use for it.
type Units struct {
	Hosts              int `json:"hosts"`
	RegistrableDomains int `json:"registrable_domains"`
	// Independent is the number of distinct values of Publisher.Owner.
	Independent int `json:"independent_publishers"`
	// These three count hosts by their Origin.
	Redirecting int `json:"redirecting_hosts"`
	Templated   int `json:"template_hosts"`
	Copying     int `json:"copying_hosts"`
	Documents   int `json:"distinct_documents"`
	Entries     int `json:"distinct_entries"`
}

// Origin says whose documents a host serves.
type Origin string

// The origins. A host with any document of its own is OriginOwn.
const (
	OriginOwn Origin = "own"
	// OriginRedirect merely redirects to another site.
	OriginRedirect Origin = "redirect"
	// OriginTemplate serves what several sites do, apart from its own name and any number.
	OriginTemplate Origin = "template"
	// OriginCopy serves the same bytes as one other site, which is the original.
	OriginCopy Origin = "copy"
)

// Template is one document on several sites.
type Template struct {
	// Name is the Owner of the hosts that serve nothing else.
	Name string `json:"name"`
	// Sites counts the registrable domains that serve it, and Examples names the first few.
	Sites    int      `json:"sites"`
	Entries  int      `json:"entries"`
	Examples []string `json:"examples"`
}

// templateSites is the number of registrable domains from which a document is a template.
const templateSites = 3

// ownership works out who is behind each document.
type ownership struct {
	// uses has an element for each source of each publisher, in order.
	uses []use
	// original holds the original of each document that has entries: the site that its first entry
	// names, if that site serves it, and otherwise the first site to serve it.
	original map[evidence.Digest]string
}

type use struct {
	// site is the registrable domain that answers for the document: after a redirect, the target's.
	site string
	// digest and pattern are zero for a registry.
	digest  evidence.Digest
	pattern Hash
	entries int
}

func newOwnership() ownership { return ownership{original: map[evidence.Digest]string{}} }

func (o *ownership) use(p *Publisher, source results.Source, doc parsed) {
	host := p.Domain
	if source.Forwarded {
		host = evidence.Host(source.URL)
	}
	u := use{site: evidence.RegistrableDomain(host)}
	if isDocument(source) {
		u.digest, u.pattern, u.entries = source.SHA256, patternOf(doc, host, u.site), source.Entries
	}
	if first, known := o.original[source.SHA256]; len(doc.entries) > 0 && (!known || first != u.site && namesSite(doc.entries[0], u.site)) {
		o.original[source.SHA256] = u.site
	}
	o.uses = append(o.uses, u)
}

func namesSite(entry ard.Entry, site string) bool {
	return evidence.RegistrableDomain(ard.Publisher(entry.Fields().Identifier)) == site
}

func (o *ownership) fill(r *Report) {
	templates := o.templates(r)
	sites, owners := map[string]bool{}, map[string]bool{}
	origins := map[Origin]int{}
	uses := o.uses
	for i := range r.Publishers {
		p := &r.Publishers[i]
		for j, source := range p.Sources {
			origin, owner := o.attribute(source, uses[j], templates)
			if j == 0 || origin == OriginOwn {
				p.Origin, p.Owner = origin, owner
			}
		}
		uses = uses[len(p.Sources):]
		sites[evidence.RegistrableDomain(p.Domain)], owners[p.Owner] = true, true
		origins[p.Origin]++
	}
	r.Units = Units{
		Hosts: len(r.Publishers), RegistrableDomains: len(sites), Independent: len(owners),
		Redirecting: origins[OriginRedirect], Templated: origins[OriginTemplate], Copying: origins[OriginCopy],
	}
}

func (o *ownership) attribute(source results.Source, u use, templates map[evidence.Digest]string) (origin Origin, owner string) {
	origin, owner = OriginOwn, u.site
	if name, ok := templates[u.digest]; ok {
		origin, owner = OriginTemplate, name
	} else if first, ok := o.original[source.SHA256]; ok && first != u.site {
		origin, owner = OriginCopy, first
	}
	if source.Forwarded {
		origin = OriginRedirect
	}
	return origin, owner
}

// templates fills in the report's templates, and returns the name of the one behind each document.
func (o *ownership) templates(r *Report) map[evidence.Digest]string {
	// A site whose own name is in a shared document reads another pattern in it than the rest do.
	// So a document that is on several sites goes by its digest instead.
	type servedBy struct {
		digest evidence.Digest
		site   string
	}
	sitesOf, served := map[evidence.Digest]int{}, map[servedBy]bool{}
	for _, u := range o.uses {
		if key := (servedBy{u.digest, u.site}); !served[key] {
			served[key] = true
			sitesOf[u.digest]++
		}
	}
	patternOf := func(u use) Hash {
		if sitesOf[u.digest] >= templateSites {
			return Hash(u.digest[:])
		}
		return u.pattern
	}

	type shownBy struct {
		pattern Hash
		site    string
	}
	sites, shown := map[Hash][]string{}, map[shownBy]bool{}
	for _, u := range o.uses {
		if key := (shownBy{patternOf(u), u.site}); !shown[key] && !u.digest.IsZero() {
			shown[key] = true
			sites[key.pattern] = append(sites[key.pattern], u.site)
		}
	}

	names, byDigest := map[Hash]string{}, map[evidence.Digest]string{}
	for _, u := range o.uses {
		pattern := patternOf(u)
		on := sites[pattern]
		if len(on) < templateSites {
			continue
		}
		if names[pattern] == "" {
			names[pattern] = "template " + hex.EncodeToString(pattern[:6])
			r.Templates = append(r.Templates, Template{names[pattern], len(on), u.entries, on[:templateSites]})
		}
		byDigest[u.digest] = names[pattern]
	}
	largestFirst(r.Templates, func(t Template) int { return t.Sites })
	return byDigest
}

// patternOf hashes a document without the name of the site that serves it or any number, so that a platform's
// template gives one pattern for all its customers. Letter case, spacing, punctuation inside names
// and whatever stands beside the entries make no difference.
func patternOf(doc parsed, host, site string) Hash {
	label, _, _ := strings.Cut(site, ".")
	var names [][]byte
	for _, name := range []string{host, "www." + site, site, label} {
		names = append(names, slices.DeleteFunc([]byte(name), func(c byte) bool { return !inWord(c) }))
	}
	parts := [][]byte{doc.body}
	if len(doc.entries) > 0 {
		parts = parts[:0]
		for _, entry := range doc.entries {
			parts = append(parts, entry.Raw)
		}
	}
	sum := sha256.New()
	var masked []byte
	for _, part := range parts {
		masked = appendMasked(masked[:0], bytes.ToLower(part), names)
		sum.Write(masked)
	}
	return Hash(sum.Sum(nil))
}

// appendMasked appends the words of text, with one mark in the place of each run of names and numbers.
func appendMasked(masked, text []byte, names [][]byte) []byte {
	mark := []byte{0, ' '}
	for len(text) > 0 {
		word, rest := nextWord(text)
		// The digits of an escape such as \u4e2d spell a letter.
		start := len(text) - len(rest) - len(word)
		varies := isSerial(word) && !bytes.HasPrefix(text[max(0, start-1):], []byte(`\u`))
		for _, name := range names {
			// This spares most words the slower test.
			if !bytes.HasPrefix(name, word) {
				continue
			}
			if after, ok := cutName(text, name); ok {
				varies, rest = true, after
				break
			}
		}
		text = rest
		if !varies {
			masked = append(append(masked, word...), ' ')
		} else if !bytes.HasSuffix(masked, mark) {
			masked = append(masked, mark...)
		}
	}
	return masked
}

// isSerial reports whether a word may be a customer's number, a date or a part of a UUID: it is in ASCII, and
// has a digit or is hexadecimal.
func isSerial(word []byte) bool {
	const shortestUUIDPart = 4
	digit, hexadecimal := false, len(word) >= shortestUUIDPart
	for _, c := range word {
		if c >= utf8.RuneSelf {
			return false
		}
		digit, hexadecimal = digit || c <= '9', hexadecimal && c <= 'f'
	}
	return digit || hexadecimal
}

// cutName reports whether the first words of text spell the name, as "Joe's Pizza" spells joespizza.
func cutName(text, name []byte) (rest []byte, ok bool) {
	for len(name) > 0 {
		var word []byte
		word, text = nextWord(text)
		if name, ok = bytes.CutPrefix(name, word); !ok || len(word) == 0 {
			return nil, false
		}
	}
	return text, ok
}

func nextWord(text []byte) (word, rest []byte) {
	start := 0
	for start < len(text) && !inWord(text[start]) {
		start++
	}
	end := start
	for end < len(text) && inWord(text[end]) {
		end++
	}
	return text[start:end], text[end:]
}

func inWord(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c >= utf8.RuneSelf }
