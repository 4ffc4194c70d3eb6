package simweb

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
)

// Hidden generates listed sites, of which some hide a publisher that is on no list. The same Hidden always
// gives the same sites.
//
// The mix is a model, not a measurement: 8% do not exist, 30% redirect to www, 35% link to up to three
// hosts of their own that publish nothing, 25% have pages for developers, 15% have wildcard DNS, and 20%
// have a certificate that names mail hosts. One site in eight hides a publisher, by each way in turn.
type Hidden struct {
	Size int
	Seed uint64
}

// hideout is a generated site in the making.
type hideout struct {
	Case
	*rand.Rand
	host    string
	site    site
	anchors []string
	// hidden names the entries that only exploring can find.
	hidden []string
}

var waysToHide = []func(*hideout){
	func(h *hideout) {
		h.publisher(h.oneOf("mcp", "api", "developers", "docs", "agents", "ai") + "." + h.Domain)
	},
	func(h *hideout) {
		host := h.publisher(h.oneOf("build", "forge", "labs7") + "." + h.Domain)
		h.link("https://"+host+"/start", h.oneOf("For developers", "Our API", "Labs"))
	},
	func(h *hideout) {
		h.Site.Also = append(h.Site.Also, h.publisher(h.oneOf("gateway7", "eu-rpc", "mcp-prod")+"."+h.Domain))
	},
	func(h *hideout) {
		h.site["/.well-known/agent-card.json"] = &Reply{Body: `{"name":"Helper","description":"Helps","version":"1.0.0","protocolVersion":"0.3.0","capabilities":{},` +
			`"defaultInputModes":["text/plain"],"defaultOutputModes":["text/plain"],"skills":[],"url":"https://` + h.publisher("concierge."+h.Domain) + `/a2a"}`}
	},
	func(h *hideout) {
		path := h.oneOf("/developers/", "/en/docs/", "/api/")
		h.link(path, h.oneOf("Developers", "Learn more"))
		h.site[path] = &Reply{Body: `<html><head><link rel="ard" href="tools.json"></head></html>`}
		h.site[path+"tools.json"] = &Reply{Body: manifest([]string{h.entry(h.Domain)})}
	},
	func(h *hideout) {
		h.link("/dev", "Build with us")
		h.site["/dev"] = &Reply{Body: `<html><body><a href="/dev/pricing">Pricing</a> <a href="/dev/mcp">MCP server</a></body></html>`}
		h.site["/dev/mcp"] = &Reply{Body: `<html><body><script type="application/ld+json">` + h.entry(h.Domain) + `</script></body></html>`}
	},
	func(h *hideout) {
		h.link("/documentation", "Read the manual")
		h.site["/documentation"] = &Reply{Redirect: "https://" + h.publisher("handbook."+h.Domain) + "/"}
	},
	func(h *hideout) {
		h.serve(strings.Replace(entry("own", h.Domain), "https://"+h.Domain, "https://"+h.publisher("runtime."+h.Domain), 1))
	},
	func(h *hideout) {
		second, third := "partner-"+h.Domain, "tools.vendor-"+h.Domain
		h.serve(entry("copy", second))
		h.publisher(third)
		h.Hosts[second] = &Host{HTTP: site{"/.well-known/ard.json": {Body: manifest([]string{strings.Replace(h.entry(second), "https://"+second, "https://"+third, 1)})}}}
	},
}

// Cases returns the sites, and the identifiers of the entries that they hide.
func (spec Hidden) Cases() (cases []Case, identifiers []string) {
	random := rand.New(rand.NewPCG(spec.Seed, 19))
	pages := []*Reply{page(http.StatusOK, 15, 0), page(http.StatusOK, 45, 1), page(http.StatusOK, 110, 2)}
	for i := range spec.Size {
		domain := fmt.Sprintf("h%d-%d.test", i, spec.Seed)
		h := &hideout{Case: Case{Domain: domain, Hosts: map[string]*Host{}, Want: Want{Status: statusNotServing}}, Rand: random, host: domain}
		h.site = site{"/": pages[random.IntN(len(pages))], "/robots.txt": {Body: usualRobots}}
		h.distract(pages[0])
		if i%8 == 0 {
			waysToHide[i/8%len(waysToHide)](h)
		} else if h.IntN(100) < nxdomainPct {
			cases = append(cases, Case{Domain: domain, Site: Host{Addr: AddrNXDomain}, Want: Want{Status: statusNoSite}})
			continue
		}
		h.site.addToHome("</body>", "<footer>"+strings.Join(h.anchors, " ")+"</footer>")
		h.Site.HTTP = h.site
		if h.host != domain {
			h.Site.HTTP, h.Hosts[h.host] = forwardTo(h.host), &Host{HTTP: h.site}
		}
		cases, identifiers = append(cases, h.Case), append(identifiers, h.hidden...)
	}
	return cases, identifiers
}

// distract adds what costs an explorer requests, and gives nothing.
func (h *hideout) distract(page *Reply) {
	if h.IntN(100) < 30 {
		h.host = "www." + h.Domain
	}
	if h.IntN(100) < 35 {
		for range 1 + h.IntN(3) {
			host := h.oneOf("blog", "shop", "help", "status", "app", "api", "docs", "de") + "." + h.Domain
			h.Hosts[host] = &Host{HTTP: site{"/": page}}
			h.link("https://"+host+"/", "More")
		}
	}
	if h.IntN(100) < 25 {
		for _, path := range []string{"/api-terms", "/ai"} {
			h.site[path] = page
			h.link(path, "Read more")
		}
	}
	if h.IntN(100) < 15 {
		h.DNS = []string{"*.{d}. A " + address(h.Domain, "").String()}
	}
	if h.IntN(100) < 20 {
		h.Site.Also = []string{"www.{d}", "mail.{d}", "cpanel.{d}", "webdisk.{d}", "neighbour.test"}
	}
}

func (h *hideout) oneOf(choices ...string) string { return choices[h.IntN(len(choices))] }

func (h *hideout) link(href, text string) {
	h.anchors = append(h.anchors, `<a class="footer-link" href="`+href+`"><span>`+text+`</span></a>`)
}

// entry returns one that is hidden.
func (h *hideout) entry(publisher string) string {
	h.hidden = append(h.hidden, "urn:air:"+publisher+":server:hidden")
	return entry("hidden", publisher)
}

func (h *hideout) publisher(host string) string {
	h.Hosts[host] = &Host{HTTP: site{h.oneOf("/.well-known/ard.json", "/.well-known/ai-catalog.json"): {Body: manifest([]string{h.entry(host)})}}}
	return host
}

// serve has the listed site itself publish.
func (h *hideout) serve(entry string) {
	h.site["/.well-known/ard.json"] = &Reply{Body: manifest([]string{entry})}
	h.Want = Want{Status: statusServing, Found: []string{routeARD}}
}
