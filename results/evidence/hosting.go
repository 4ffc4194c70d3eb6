package evidence

import (
	"cmp"
	"slices"
	"strings"
)

// Hosting is who serves a site, as far as its answers and DNS names show.
type Hosting struct {
	// Recorded is false if no server answered, or the probe is older than this evidence.
	Recorded bool
	// FrontEnd is the outermost provider, and Platform the one that hosts the site behind it, if that shows.
	FrontEnd, Platform string
}

// provider is a CDN or hosting platform, known by a header or by the start of Server.
type provider struct {
	name string
	// header is a sign if its value holds the word, which may be empty.
	header, word string
	server       string
}

func (p provider) sign() string { return strings.TrimSuffix(strings.ToLower(p.header)+":"+p.word, ":") }

// shownBy takes a Server header in lower case, and the signs of the same answer.
func (p provider) shownBy(server string, signs []string) bool {
	return p.server != "" && strings.HasPrefix(server, p.server) || len(signs) > 0 && slices.Contains(signs, p.sign())
}

// providers is in the order in which they stand in front of one another. The names and signs are
// part of the evidence's format.
var providers = []provider{
	{"cloudflare", "Cf-Ray", "", "cloudflare"},
	{"akamai", "Akamai-Grn", "", "akamai"},
	{"akamai", "X-Akamai-Transformed", "", ""},
	{"imperva", "X-Iinfo", "", ""},
	{"sucuri", "X-Sucuri-Id", "", "sucuri"},
	{"ddos-guard", "", "", "ddos-guard"},
	{"cloudfront", "X-Amz-Cf-Id", "", "cloudfront"},
	{"azure", "X-Azure-Ref", "", ""},
	{"bunny", "Cdn-Pullzone", "", "bunnycdn"},
	{"alibaba", "Eagleid", "", ""},
	{"edgeone", "Eo-Log-Uuid", "", ""},
	{"vercel", "X-Vercel-Id", "", "vercel"},
	{"netlify", "X-Nf-Request-Id", "", "netlify"},
	{"github", "X-Github-Request-Id", "", "github.com"},
	{"wix", "X-Wix-Request-Id", "", "pepyaka"},
	{"squarespace", "", "", "squarespace"},
	{"shopify", "X-Shopid", "", ""},
	{"automattic", "X-Ac", "", ""},
	{"hostinger", "X-Hcdn-Request-Id", "", "hcdn"},
	{"pantheon", "X-Pantheon-Styx-Hostname", "", ""},
	{"fastly", "X-Served-By", "cache-", ""},
	{"fly", "Fly-Request-Id", "", "fly/"},
	{"heroku", "Via", "heroku", "heroku"},
	{"google", "Via", "google", "google frontend"},
	{"s3", "X-Amz-Request-Id", "", "amazons3"},
}

// platforms are the providers that host sites, and not merely relay them. One that builds on another comes first.
var platforms = []string{
	"shopify", "wix", "squarespace", "webflow", "hubspot", "automattic", "wpengine", "pantheon", "hostinger",
	"vercel", "netlify", "github", "fly", "heroku", "google", "s3",
}

// providerDomains tells providers by the target of a CNAME record.
var providerDomains = []struct{ domain, provider string }{
	{"myshopify.com", "shopify"}, {"wixdns.net", "wix"}, {"squarespace.com", "squarespace"}, {"webflow.com", "webflow"},
	{"hubspot.net", "hubspot"}, {"wordpress.com", "automattic"}, {"wpengine.com", "wpengine"}, {"pantheonsite.io", "pantheon"},
	{"vercel-dns.com", "vercel"}, {"netlify.app", "netlify"}, {"github.io", "github"}, {"fly.dev", "fly"}, {"herokudns.com", "heroku"},
	{"googlehosted.com", "google"}, {"cdn.cloudflare.net", "cloudflare"}, {"cloudfront.net", "cloudfront"}, {"fastly.net", "fastly"},
	{"edgekey.net", "akamai"}, {"edgesuite.net", "akamai"}, {"akamaiedge.net", "akamai"}, {"azurefd.net", "azure"},
	{"azureedge.net", "azure"}, {"b-cdn.net", "bunny"}, {"incapdns.net", "imperva"},
}

// FrontEnd names the CDN or hosting platform that gave the answer, such as "cloudflare", or the
// outermost of several. It is empty if none is known: software such as nginx is no provider.
func (h Hop) FrontEnd() string {
	server, signs := strings.ToLower(h.Platform.Server), strings.Fields(h.Platform.Signs)
	for _, p := range providers {
		if p.shownBy(server, signs) {
			return p.name
		}
	}
	return ""
}

// providersSeen names every provider of which the hop shows a sign.
func (h Hop) providersSeen() (names []string) {
	server, poweredBy, signs := strings.ToLower(h.Platform.Server), strings.ToLower(h.Platform.PoweredBy), strings.Fields(h.Platform.Signs)
	for _, p := range providers {
		if p.shownBy(server, signs) || poweredBy == p.name {
			names = append(names, p.name)
		}
	}
	for _, target := range [...]string{h.FinalCNAME, h.CNAME} {
		if target == "" {
			continue
		}
		target = "." + strings.ToLower(strings.TrimSuffix(target, "."))
		for _, p := range providerDomains {
			if rest, ok := strings.CutSuffix(target, p.domain); ok && strings.HasSuffix(rest, ".") {
				names = append(names, p.provider)
			}
		}
	}
	return names
}

// Hosting reads the last answer that the site itself gave for its home page or, failing that, for
// robots.txt or a well-known path. A manifest's own host would put publishers in groups of their own.
func (o *Observation) Hosting() Hosting {
	for path := range 4 {
		for i := range slices.Backward(o.Tries) {
			t := &o.Tries[i]
			if f := [...]*Fetch{t.Home, t.Robots, t.ARDJSON, t.AICatalog}[path]; f != nil && f.Answered() {
				return f.Hosting()
			}
		}
	}
	return Hosting{}
}

// Hosting reads the last answer that came from the site first asked. The fetch must have been answered.
func (f *Fetch) Hosting() Hosting {
	last := f.Hops[0]
	for _, hop := range f.Hops[1:] {
		if hop.Status == 0 || RegistrableDomain(Host(hop.URL)) != RegistrableDomain(Host(last.URL)) {
			break
		}
		last = hop
	}
	return last.hosting()
}

func (h Hop) hosting() Hosting {
	hosting := Hosting{Recorded: h.Platform != Platform{} || h.TLS != TLS{} || h.CNAME != ""}
	if seen := h.providersSeen(); seen != nil {
		hosting.FrontEnd = cmp.Or(h.FrontEnd(), seen[0])
		if i := slices.IndexFunc(platforms, func(name string) bool { return slices.Contains(seen, name) }); i >= 0 {
			hosting.Platform = platforms[i]
		}
	}
	return hosting
}
