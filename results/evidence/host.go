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

// platforms are the providers that host sites, and not merely relay them. One that builds on another comes first.
var platforms = []string{
	"shopify", "wix", "squarespace", "webflow", "hubspot", "automattic", "wpengine", "pantheon", "hostinger",
	"vercel", "netlify", "github", "fly", "heroku", "google", "s3",
}

// providerDomains tells providers by the target of a CNAME record.
var providerDomains = [][2]string{
	{"myshopify.com", "shopify"}, {"wixdns.net", "wix"}, {"squarespace.com", "squarespace"}, {"webflow.com", "webflow"},
	{"hubspot.net", "hubspot"}, {"wordpress.com", "automattic"}, {"wpengine.com", "wpengine"}, {"pantheonsite.io", "pantheon"},
	{"vercel-dns.com", "vercel"}, {"netlify.app", "netlify"}, {"github.io", "github"}, {"fly.dev", "fly"}, {"herokudns.com", "heroku"},
	{"googlehosted.com", "google"}, {"cdn.cloudflare.net", "cloudflare"}, {"cloudfront.net", "cloudfront"}, {"fastly.net", "fastly"},
	{"edgekey.net", "akamai"}, {"edgesuite.net", "akamai"}, {"akamaiedge.net", "akamai"}, {"azurefd.net", "azure"},
	{"azureedge.net", "azure"}, {"b-cdn.net", "bunny"}, {"incapdns.net", "imperva"},
}

// providersSeen names every provider of which the hop shows a sign.
func (h Hop) providersSeen() (names []string) {
	server, poweredBy, signs := strings.ToLower(h.Platform.Server), strings.ToLower(h.Platform.PoweredBy), strings.Fields(h.Platform.Signs)
	for _, p := range providers {
		if p.server != "" && strings.HasPrefix(server, p.server) || poweredBy == p.name || len(signs) > 0 && slices.Contains(signs, p.sign()) {
			names = append(names, p.name)
		}
	}
	for _, target := range [...]string{h.FinalCNAME, h.CNAME} {
		if target == "" {
			continue
		}
		target = "." + strings.ToLower(strings.TrimSuffix(target, "."))
		for _, p := range providerDomains {
			if rest, ok := strings.CutSuffix(target, p[0]); ok && strings.HasSuffix(rest, ".") {
				names = append(names, p[1])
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
		if hop.Status == 0 || Site(Host(hop.URL)) != Site(Host(last.URL)) {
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
