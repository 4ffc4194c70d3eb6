package simweb

import (
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

// variedWeb writes the cases of a Varied bulk, from the top of the list down.
type variedWeb struct {
	Bulk
	*rand.Rand
	// wellKnown are the publishers so far that another domain can stand for by redirecting.
	wellKnown []Case
}

func variedCases(b Bulk) []Case {
	v := &variedWeb{Bulk: b, Rand: rand.New(rand.NewPCG(b.Seed, 11))}
	cases := make([]Case, b.Size)
	for i, domain := range v.names() {
		cases[i] = v.site(domain, float64(i)/float64(b.Size))
		cases[i].Domain = domain
	}
	return cases
}

func (v *variedWeb) names() []string {
	first := strings.Fields(`amber arctic autumn blue bold brave bright brisk calm cedar clear clever cobalt copper coral crisp
		dapper deep early east fair fleet fresh gentle golden grand green happy hidden high honest indigo iron ivory jade keen
		little lively lucky lunar maple mellow misty nimble noble north olive open polar proud quick quiet rapid red royal
		silver solar south steady sunny swift true velvet wild`)
	second := strings.Fields(`anchor arrow atlas badger bakery beacon bridge brook cabin canyon castle cloud comet compass
		cove crane delta desk engine falcon ferry field finch forest forge fox garden gate glacier grove harbor heron island
		journal kettle kite lantern ledger lighthouse loom market meadow mill orbit orchard otter parcel peak pine pixel prairie
		quarry raven ridge river signal sparrow studio summit tower trail valley willow works`)
	order := v.Perm(len(first) * len(second))
	names := make([]string, v.Size)
	for i := range names {
		pair, suffix := order[i%len(order)], ""
		if round := i / len(order); round > 0 {
			suffix = "-" + strconv.Itoa(round+1)
		}
		names[i] = first[pair%len(first)] + "-" + second[pair/len(first)] + suffix + ".test"
	}
	return names
}

func (v *variedWeb) chance(pct float64) bool { return v.Float64()*100 < pct }

func pick[T any](v *variedWeb, choices ...T) T { return choices[v.IntN(len(choices))] }

// site makes the case at a depth in the list, from 0 at the top to 1.
func (v *variedWeb) site(domain string, depth float64) (c Case) {
	addr := v.addr(v.IntN(100))
	switch {
	case deadStatus(addr) != "":
		c = Case{About: "cannot be reached", Want: Want{Status: deadStatus(addr)}}
	case v.chance(7):
		c = v.blocker()
	case v.chance(3 + 22*math.Exp(-8*depth)):
		c = v.publisher(domain)
	case v.chance(1.2):
		c = v.platformCustomer(domain)
	case v.chance(0.5) && len(v.wellKnown) > 0:
		target := pick(v, v.wellKnown...)
		c = Case{About: "only redirects to a publisher", Site: Host{HTTP: forwardTo(target.Domain)}, Want: target.Want}
	default:
		c = v.bystander(domain)
	}
	c.Site.Addr = addr
	return c
}

func (v *variedWeb) blocker() Case {
	c := Case{Want: Want{Status: statusUnknown}}
	switch roll := v.IntN(10); {
	case roll < 3:
		c.About, c.Site.HTTP = "403 for everything", site{"*": {Status: http.StatusForbidden, Body: "Forbidden"}}
	case roll < 6:
		c.About, c.Site.HTTP = "a bot challenge", site{"*": {
			Status: http.StatusForbidden, Headers: map[string]string{"cf-mitigated": "challenge"},
			Body: "<html><head><title>Just a moment...</title></head></html>",
		}}
	case roll < 8:
		c.About, c.Site.HTTP = "robots.txt forbids everything", site{"/robots.txt": {Body: "User-agent: *\nDisallow: /\n"}, "*": {Never: true}}
	default:
		c.About, c.Site.Cert = "a bad certificate", pick(v, CertExpired, CertExpired, CertWrongName, CertUntrusted)
	}
	return c
}

func (v *variedWeb) bystander(domain string) Case {
	c, s, _ := v.ordinary(domain)
	c.About, c.Want = "does not publish", Want{Status: statusNotServing}
	if v.chance(0.4) {
		s.addToHome("</head>", `<link rel="ard" href="/.well-known/retired.json">`)
		c.About, c.Want.Routes = "links to a manifest that is gone", map[string]string{routeLink: "broken"}
	}
	return c
}

// ordinary makes a site with nothing published yet, and names the host that serves it.
func (v *variedWeb) ordinary(domain string) (c Case, s site, host string) {
	s = site{"/": {Body: plainHome}, "/robots.txt": {Body: usualRobots}}
	if v.chance(10) {
		s["*"] = s["/"]
	}
	if v.chance(30) {
		host = "www." + domain
		return Case{Site: Host{HTTP: forwardTo(host)}, Hosts: map[string]*Host{host: {HTTP: s}}}, s, host
	}
	return Case{Site: Host{HTTP: s}}, s, domain
}

func (v *variedWeb) publisher(domain string) Case {
	c, s, host := v.ordinary(domain)
	// The old path leads, as it does in published counts.
	routes := strings.Fields(pick(v,
		routeCatalog, routeCatalog, routeCatalog, routeCatalog, routeCatalog, routeCatalog,
		routeARD, routeARD, routeARD, routeARD+" "+routeCatalog, routeARD+" "+routeCatalog,
		routeLink, routeLink, routeLink+" "+routeCatalog, routeLink+" "+routeARD+" "+routeAgentmap,
		routeAgentmap, routeJSONLD, routeDNS, routeDNS+" "+routeARD))
	var entries []string
	if routes[0] == routeJSONLD || !v.chance(6) {
		entries = v.catalog(domain, s)
	}
	relation, wellKnownOnly := pick(v, "ard", "ard", "ai-catalog"), true
	for _, route := range routes {
		s.publish(route, host, relation, entries)
		if route == routeDNS {
			c.DNS = []string{svcbLine(domain)}
		}
		wellKnownOnly = wellKnownOnly && (route == routeARD || route == routeCatalog)
	}
	c.Domain, c.About = domain, "publishes"
	c.Want = Want{Status: statusServing, Found: routes, Entries: new(len(entries))}
	if wellKnownOnly && len(entries) > 0 {
		v.wellKnown = append(v.wellKnown, c)
	}
	return c
}

// platformCustomer serves the manifest that its shop platform puts on every site.
func (v *variedWeb) platformCustomer(domain string) Case {
	c, s, host := v.ordinary(domain)
	entries := []string{
		s.offer(mcpServer, domain, "storefront").json(),
		s.offer(openAPI, domain, "checkout").json(),
	}
	s.publish(routeCatalog, host, "", entries)
	c.About = "serves its platform's template"
	c.Want = Want{Status: statusServing, Found: []string{routeCatalog}, Entries: new(len(entries))}
	return c
}

// kindDetails describes a type of entry, and the artifact that its URL leads to.
// In artifact, {name} is the resource's name and {d} its domain.
type kindDetails struct{ namespace, noun, mediaType, artifact string }

type resourceKind int

const (
	mcpServer resourceKind = iota
	agent
	skill
	openAPI
)

func (k resourceKind) details() kindDetails {
	switch k {
	case agent:
		return kindDetails{"agent", "agent", "application/a2a-agent-card+json",
			`{"name":"{name}","description":"Helps with {name}.","version":"1.0.0","capabilities":{},` +
				`"defaultInputModes":["text/plain"],"defaultOutputModes":["text/plain"],` +
				`"skills":[{"id":"{name}","name":"{name}","description":"Helps with {name}.","tags":["{name}"]}],` +
				`"supportedInterfaces":[{"url":"https://{d}/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`}
	case skill:
		return kindDetails{"skill", "skill", `text/markdown; profile="urn:air:agent-skills"`,
			"---\nname: {name}\ndescription: Helps with {name}.\n---\n"}
	case openAPI:
		return kindDetails{"api", "API", "application/vnd.oai.openapi+json",
			`{"openapi":"3.1.0","info":{"title":"{name}","version":"1.0.0"},"paths":{}}`}
	}
	return kindDetails{"server", "server", "application/mcp-server-card+json",
		`{"$schema":"https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",` +
			`"name":"{d}/{name}","version":"1.0.0","description":"Helps with {name}."}`}
}

type variedEntry struct {
	Identifier  string   `json:"identifier"`
	DisplayName string   `json:"displayName,omitempty"`
	Type        string   `json:"type"`
	URL         string   `json:"url,omitempty"`
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
	Queries     []string `json:"representativeQueries,omitempty"`
}

func (e variedEntry) json() string {
	text, _ := json.Marshal(e) // Strings always encode.
	return string(text)
}

// offer puts an artifact on the site, and returns a valid entry for it.
func (s site) offer(k resourceKind, domain, name string) variedEntry {
	kind := k.details()
	path := "/resources/" + kind.namespace + "/" + name
	s[path] = &Reply{Type: kind.mediaType, Body: strings.ReplaceAll(kind.artifact, "{name}", name)}
	return variedEntry{
		Identifier:  "urn:air:" + domain + ":" + kind.namespace + ":" + name,
		DisplayName: strings.ToUpper(name[:1]) + name[1:] + " " + kind.noun,
		Type:        kind.mediaType,
		URL:         "https://" + domain + path,
		Description: "Looks up and manages " + name + ".",
		Tags:        []string{name},
		Queries:     []string{"search my " + name, "what is new in " + name},
	}
}

// catalog makes a publisher's entries: mostly a few, now and then dozens. Some
// publishers repeat one mistake in all of them, as a generator would.
func (v *variedWeb) catalog(domain string, s site) []string {
	topics := strings.Fields(`accounts alerts analytics billing bookings calendars contacts contracts deployments documents
		events expenses flights forecasts images inventory invoices jobs leads listings logs maps messages news orders
		payments payroll prices products recipes reports returns reviews routes shipments surveys tasks tickets translations videos`)
	count, flaw := 1+int(v.ExpFloat64()*3), v.IntN(100)
	if v.chance(6) {
		count += 10 + v.IntN(25)
	}
	var entries []string
	for _, topic := range v.Perm(len(topics))[:min(count, len(topics))] {
		e := s.offer(pick(v, mcpServer, mcpServer, mcpServer, mcpServer, agent, agent, skill, skill, openAPI), domain, topics[topic])
		switch {
		case flaw < 11:
			e.Identifier = strings.Replace(e.Identifier, "urn:air:", "urn:ai:", 1)
		case flaw < 17:
			e.DisplayName = ""
		case flaw < 21:
			e.URL = ""
		case flaw < 40:
			e.Queries = nil
		}
		entries = append(entries, e.json())
	}
	return entries
}
