package crawler

import (
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/page"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// These bound the links of one page that are kept, since colly's work on each is most of the cost of exploring.
const maxPageLinks, maxHostLinks = 16, 64

// linkedPage is a page cut down to its likeliest links.
type linkedPage struct {
	url     string
	anchors []byte
}

// linksOf keeps the likeliest links to the site's pages, and to its other hosts.
func (v *Visit) linksOf(response *fetch.Response) linkedPage {
	underSite, here, twin := "."+evidence.RegistrableDomain(v.Domain), evidence.Host(response.URL), evidence.Twin(v.Domain)
	pages, hosts := shortlist{most: maxPageLinks}, shortlist{most: maxHostLinks}
	var cut []byte
	for anchor := range page.Anchors(response.Body) {
		if anchor.IsBase {
			cut = anchor.AppendHTML(cut)
			continue
		}
		host, path := splitHref(anchor.Href)
		if host == "" || host == here || host == v.Domain || host == twin {
			if chance := likelihood(path, anchor.Label); chance > 0 && path != "" {
				pages.add(path, anchor, chance)
			}
		}
		if label, own := strings.CutSuffix(host, underSite); own && host != here {
			hosts.add(host, anchor, likelihood(label, anchor.Label))
		}
	}
	if len(pages.links)+len(hosts.links) == 0 {
		return linkedPage{url: response.URL}
	}
	for _, link := range slices.Concat(pages.links, hosts.links) {
		cut = link.AppendHTML(cut)
	}
	return linkedPage{response.URL, cut}
}

// splitHref is a quick look at a link, whose host is "" if it is relative. colly parses those that are kept.
func splitHref(href string) (host, path string) {
	path, _, _ = strings.Cut(strings.TrimSpace(href), "#")
	path, _, _ = strings.Cut(path, "?")
	if _, rest, absolute := strings.Cut(path, "//"); absolute {
		host, path = evidence.SplitTarget(rest)
		host, _, _ = strings.Cut(host, ":")
	}
	host, _ = idna.ToASCII(strings.TrimSuffix(strings.ToLower(host), "."))
	return host, path
}

// shortlist holds the best link to each of the likeliest places, the likeliest first.
type shortlist struct {
	most  int
	links []shortlisted
}

type shortlisted struct {
	page.Anchor
	place      string
	likelihood int
}

func (s *shortlist) add(place string, anchor page.Anchor, likelihood int) {
	at := 0
	for ; at < len(s.links) && s.links[at].likelihood >= likelihood; at++ {
		if s.links[at].place == place {
			return
		}
	}
	s.links = slices.DeleteFunc(s.links, func(l shortlisted) bool { return l.place == place })
	s.links = slices.Insert(s.links, at, shortlisted{anchor, place, likelihood})
	s.links = s.links[:min(len(s.links), s.most)]
}
