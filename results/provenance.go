package results

import (
	"net/url"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// Provenance is what the way to a document shows about who stands behind it.
type Provenance struct {
	// FetchChain holds the first URL of each fetch that led to the document, its own last.
	FetchChain []string `cbor:"1,keyasint,omitempty"`
	// Host is the host that served the document.
	Host string `cbor:"2,keyasint,omitempty"`
	// VouchingHosts are the hosts whose owners put the document where it is, or pointed to it.
	VouchingHosts []string `cbor:"3,keyasint,omitempty"`
	// Insecure says that some step on the way had no TLS.
	Insecure bool `cbor:"4,keyasint,omitempty"`
	// InnerPage says that the way began at a page other than a home page. Someone else may have written
	// that, so it cannot vouch for a document on another site.
	InnerPage bool `cbor:"5,keyasint,omitempty"`
}

// Authority is how close a document's source is to a publisher.
type Authority uint8

// The degrees of authority, from the weakest.
const (
	// AuthorityInsecure is that of a document that anyone on the network could have written.
	AuthorityInsecure Authority = iota
	AuthorityForeign
	// AuthorityUnclaimed is that of a file on the publisher's host to which only a stranger points.
	// Many publishers host their users' files.
	AuthorityUnclaimed
	AuthorityHostUnder
	AuthorityPublisher
)

// MaySpeak reports whether a source of this authority may speak for the publisher.
func (s Authority) MaySpeak() bool { return s >= AuthorityHostUnder }

// Authority is the rule of who may speak for whom. The publisher is as ard.Publisher returns it.
func (p *Provenance) Authority(publisher string) Authority {
	under := func(host string) bool { return Under(host, publisher) }
	switch {
	case p.Insecure:
		return AuthorityInsecure
	case p.InnerPage && !under(p.Host):
		return AuthorityForeign
	case slices.Contains(p.VouchingHosts, publisher):
		return AuthorityPublisher
	case slices.Contains(p.VouchingHosts, "www."+publisher) && under("www."+publisher):
		return AuthorityHostUnder
	case !under(p.Host):
		return AuthorityForeign
	case !slices.ContainsFunc(p.VouchingHosts, under):
		return AuthorityUnclaimed
	default:
		return AuthorityHostUnder
	}
}

// Under reports whether a host is the domain, or lies under it with no public suffix between the two.
func Under(host, domain string) bool {
	return host == domain || strings.HasSuffix(host, "."+domain) && evidence.RegistrableDomain(host) == evidence.RegistrableDomain(domain)
}

// through returns the provenance of what a further fetch gave.
func (p Provenance) through(f *evidence.Fetch) Provenance {
	p.FetchChain, p.Host = append(slices.Clip(p.FetchChain), f.URL()), evidence.Host(f.Last().URL)
	for _, hop := range f.Hops {
		p.Insecure = p.Insecure || !strings.HasPrefix(hop.URL, "https://")
		if host := ownerOf(hop.URL); host != "" && !slices.Contains(p.VouchingHosts, host) {
			p.VouchingHosts = append(slices.Clip(p.VouchingHosts), host)
		}
	}
	return p
}

// ownerOf returns the host of a URL at which only that host's owner can publish, and otherwise "".
// A query could make it an open redirect.
func ownerOf(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil || u.RawQuery != "" || u.Port() != "" && u.Port() != "443" {
		return ""
	}
	switch u.EscapedPath() {
	case "", "/", "/robots.txt", evidence.ARDPath, evidence.AICatalogPath:
		return evidence.Host(rawURL)
	default:
		return ""
	}
}

// ProvenanceOf traces the way to one of the sources of the observation's row.
func ProvenanceOf(o *evidence.Observation, source Source) Provenance {
	p := Provenance{VouchingHosts: []string{o.Domain}, Insecure: source.PlainHTTP, InnerPage: o.Page != ""}
	for _, f := range fetchesTo(o, source) {
		p = p.through(f)
	}
	return p
}

// fetchesTo returns the fetch that gave a source, after that of the page or file that pointed to it.
func fetchesTo(o *evidence.Observation, source Source) []*evidence.Fetch {
	gave := func(f *evidence.Fetch) bool { return f.Body.SHA256 == source.SHA256 && f.Last().URL == source.URL }
	for i := range o.Tries {
		if try := &o.Tries[i]; try.Origin.IsPort80() || source.OtherHost != (try.Origin != evidence.Listed) {
			continue
		}
		look := o.Tries[i].Look(source.Route)
		if look.Document != nil && gave(look.Document) {
			return []*evidence.Fetch{look.Document}
		}
		if look.Carrier != nil && slices.ContainsFunc(look.Blocks, func(b evidence.Body) bool { return b.SHA256 == source.SHA256 }) {
			return []*evidence.Fetch{look.Carrier}
		}
		for k := range look.Pointers {
			if p := &look.Pointers[k]; look.Carrier != nil && gave(&p.Fetch) {
				return []*evidence.Fetch{p.Within(look.Carrier), &p.Fetch}
			}
		}
		for _, name := range look.Names {
			if k := slices.IndexFunc(name.Pointers, func(p evidence.Pointer) bool { return gave(&p.Fetch) }); k >= 0 {
				return []*evidence.Fetch{&name.Pointers[k].Fetch}
			}
		}
	}
	return nil
}
