package siblings

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/internal/format"
)

// The codes of disagreements.
const (
	CodeArtifactType    finding.Code = "artifact-type"
	CodeArtifactVersion finding.Code = "artifact-version"
	CodeEndpoint        finding.Code = "endpoint-mismatch"
)

// Disagreement is a contradiction between two documents. Its message quotes text from both.
type Disagreement struct {
	Code    finding.Code `json:"code"`
	Message string       `json:"message"`
}

// CompareArtifact checks an entry's type and version against the body that it holds or points at.
// A type that names no sibling and no catalog, such as application/json, fits any body.
func CompareArtifact(entry ard.Fields, artifact []byte) []Disagreement {
	parsed := ard.Parse(artifact)
	d := From(parsed)
	fits := true
	if kind := KindOfType(entry.Type); kind != Unknown {
		fits = d.Expect(kind)
	} else if ard.BaseType(entry.Type) == ard.CatalogType {
		fits = parsed.IsManifest()
	}
	if !fits {
		return []Disagreement{{CodeArtifactType, fmt.Sprintf("the entry's type is %.80q, but the artifact is not of that type; correct the type or the URL", entry.Type)}}
	}
	own, listed := d.Version(), entry.Version
	if own != "" && listed != "" && strings.TrimPrefix(own, "v") != strings.TrimPrefix(listed, "v") {
		return []Disagreement{{CodeArtifactVersion, fmt.Sprintf("the entry says version %.80q and the artifact %.80q; update the entry, or drop its version", listed, own)}}
	}
	return nil
}

// Version returns the version that a card or an OpenAPI file gives its service, or "".
func (d *Document) Version() string {
	switch d.Kind {
	case A2A, MCP:
		// Beside serverInfo, the top-level version is that of the file's format.
		return d.source.Root.Get("serverInfo").Or(d.source.Root.Value).Get("version").Text()
	case OpenAPI:
		return d.source.Root.Get("info").Get("version").Text()
	default:
		return ""
	}
}

// Endpoint is a URL at which a document says that a protocol, A2A or MCP, is spoken.
type Endpoint struct {
	Protocol Kind   `json:"protocol"`
	URL      string `json:"url"`
}

// Endpoints returns the endpoints of a card or a registration, as written.
func (d *Document) Endpoints() []Endpoint {
	var endpoints []Endpoint
	add := func(protocol Kind, urls []string) {
		for _, text := range urls {
			endpoints = append(endpoints, Endpoint{protocol, text})
		}
	}
	switch d.Kind {
	case A2A:
		add(A2A, agentEndpoints(d.source.Root))
	case MCP:
		for server := range servers(d.source.Root) {
			add(MCP, serverEndpoints(server))
		}
	case ERC8004:
		for service := range d.source.Root.Get("services").Elements() {
			if protocol := Kind(strings.ToLower(service.Get("name").Text())); protocol == A2A || protocol == MCP {
				add(protocol, appendText(nil, service.Get("endpoint")))
			}
		}
	case X402, OpenAPI, Unknown:
	}
	return endpoints
}

// Served is a document and the URL that it was asked for at.
type Served struct {
	URL      string
	Document *Document
}

// CompareEndpoints checks that a site's cards, registrations and catalog entries agree:
// two cards of one name share an endpoint, and each A2A or MCP URL in a registration or an
// entry is a card's address or one of its endpoints. A protocol with no card is not compared.
// An entry whose artifact was not fetched should be left out. It lists at most finding.MaxPerCode.
func CompareEndpoints(documents []Served, entries []ard.Fields) []Disagreement {
	c := comparison{known: map[endpointKey]bool{}, hasCard: map[Kind]bool{}, named: map[cardName]namedCard{}}
	for _, served := range documents {
		if d := served.Document; d.Recognised && (d.Kind == A2A || d.Kind == MCP) {
			c.addCard(served)
		}
	}
	for _, served := range documents {
		if served.Document.Kind == ERC8004 {
			for _, endpoint := range served.Document.Endpoints() {
				c.checkClaim(served.URL, endpoint)
			}
		}
	}
	for _, entry := range entries {
		if entry.URL != "" {
			c.checkClaim(entry.Identifier, Endpoint{KindOfType(entry.Type), entry.URL})
		}
	}
	return c.found
}

type cardName struct {
	kind Kind
	name string
}

type namedCard struct {
	url       string
	endpoints map[endpointKey]bool
}

type comparison struct {
	known   map[endpointKey]bool
	hasCard map[Kind]bool
	named   map[cardName]namedCard
	found   []Disagreement
}

func (c *comparison) addCard(served Served) {
	d := served.Document
	c.hasCard[d.Kind] = true
	c.known[Endpoint{d.Kind, served.URL}.key(nil)] = true
	base, own, shared := format.WebURL(served.URL), map[endpointKey]bool{}, false
	name := cardName{d.Kind, d.source.Root.Get("serverInfo").Or(d.source.Root.Value).Get("name").Text()}
	earlier, repeated := c.named[name]
	for _, endpoint := range d.Endpoints() {
		at := endpoint.key(base)
		c.known[at], own[at] = true, true
		shared = shared || earlier.endpoints[at]
	}
	switch {
	case name.name == "" || len(own) == 0:
	case !repeated:
		c.named[name] = namedCard{served.URL, own}
	case !shared:
		c.add("the cards at %.200q and %.200q have one name but no endpoint in common; update the stale one", earlier.url, served.URL)
	}
}

func (c *comparison) checkClaim(source string, claim Endpoint) {
	if c.hasCard[claim.Protocol] && !c.known[claim.key(nil)] {
		c.add("%.200q gives the %s URL %.200q, which no card has; use a card's address or endpoint", source, claim.Protocol, claim.URL)
	}
}

func (c *comparison) add(message string, args ...any) {
	if len(c.found) < finding.MaxPerCode {
		c.found = append(c.found, Disagreement{CodeEndpoint, fmt.Sprintf(message, args...)})
	}
}

// endpointKey identifies an endpoint. It is a hash because many short URLs may resolve against one long one.
type endpointKey struct {
	protocol Kind
	url      [sha256.Size]byte
}

var defaultPorts = map[string]string{"https": ":443", "http": ":80"}

// key resolves the URL against base, if there is one, and drops what does not change the
// endpoint: the host's letter case, a default port, a final slash, the query and the fragment.
func (e Endpoint) key(base *url.URL) endpointKey {
	normal, u := e.URL, format.WebURL(e.URL)
	if u == nil && base != nil {
		u, _ = base.Parse(e.URL)
	}
	if u != nil {
		normal = u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPorts[u.Scheme]) + strings.TrimSuffix(u.Path, "/")
	}
	return endpointKey{e.Protocol, sha256.Sum256([]byte(normal))}
}
