package simweb

import (
	_ "embed" // for the case files
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v3"
)

// Case is one listed domain, the hosts behind it and the right answer.
//
// Host names, DNS lines, bodies, redirects and header values may hold macros:
// {d} is the domain, {manifest N} a manifest of N entries, {entry NAME} one entry,
// {pad KIB} that much inline CSS, and {bom} a byte-order mark.
type Case struct {
	Domain string           `yaml:"domain"`
	About  string           `yaml:"about"`
	Site   Host             `yaml:",inline"` // the host at Domain
	Hosts  map[string]*Host `yaml:"hosts"`   // other hosts, by name
	DNS    []string         `yaml:"dns"`     // zone file lines; they replace all other records of their name
	Want   Want             `yaml:"want"`
}

// Host is one name on the web, served on ports 80, 443 and 8443. The zero Host
// has a home page and answers 404 to all else.
type Host struct {
	Addr  Addr  `yaml:"addr"`
	Cert  Cert  `yaml:"cert"`
	Quirk Quirk `yaml:"quirk"`
	// Also are further names in the host's certificate.
	Also []string `yaml:"also"`
	// IssuerURL is where the certificate says its issuer is; FaultIssuer serves that.
	IssuerURL string `yaml:"issuer_url"`
	// HTTP holds replies by path and query, or by path; "*" matches the rest.
	HTTP map[string]*Reply `yaml:"http"`
	// Port80, if set, takes the place of HTTP for requests without TLS.
	Port80 map[string]*Reply `yaml:"port80"`
	// Handler, if set, answers whatever HTTP has no reply for.
	Handler http.Handler `yaml:"-"`
}

// Addr is what happens on the way to a host.
type Addr string

// The zero Addr is an ordinary address.
const (
	AddrNone      Addr = "none"      // the name exists and has no address
	AddrNXDomain  Addr = "nxdomain"  // the name does not exist
	AddrServFail  Addr = "servfail"  // its name servers fail
	AddrHang      Addr = "hang"      // accepts a connection and never answers
	AddrReset     Addr = "reset"     // resets every connection
	AddrRefused   Addr = "refused"   // refuses every connection
	AddrPlain     Addr = "plain"     // refuses every port but 80
	AddrCrowd     Addr = "crowd"     // shares one address with all such hosts
	AddrForbidden Addr = "forbidden" // has an address outside Network
)

// Cert is a flaw in a host's certificate.
type Cert string

// The zero Cert is a good certificate.
const (
	CertExpired   Cert = "expired"
	CertWrongName Cert = "wrong-name"
	CertUntrusted Cert = "untrusted" // from an unknown issuer with a known issuer's name
	CertLeafOnly  Cert = "leaf-only" // sent without its intermediate
)

// Quirk is an oddity of a host's servers. A host with any quirk speaks only HTTP/1.1, unless the quirk says otherwise.
type Quirk string

// The zero Quirk offers TLS 1.3 and HTTP/2.
const (
	QuirkHTTP1        Quirk = "http1"
	QuirkClose        Quirk = "close"         // one request a connection
	QuirkDropIdle     Quirk = "drop-idle"     // the same, without saying so
	QuirkTLS12        Quirk = "tls12"         // nothing newer than TLS 1.2
	QuirkSVCBServFail Quirk = "svcb-servfail" // queries under _agents fail
	QuirkTruncate     Quirk = "truncate"      // queries under _agents need TCP
	QuirkRSAExchange  Quirk = "rsa-exchange"  // TLS 1.2 with RSA key exchange only
	QuirkCBC          Quirk = "cbc"           // TLS 1.2 with one CBC suite that Go leaves out by default
	QuirkP521         Quirk = "p521"          // no other curve
	QuirkH2Alert      Quirk = "h2-alert"      // only HTTP/2: any other handshake is refused
	QuirkH2Frames     Quirk = "h2-frames"     // only HTTP/2: HTTP/1.1 is answered with a frame
	QuirkH2Silent     Quirk = "h2-silent"     // only HTTP/2: HTTP/1.1 gets the connection closed
	QuirkCookieGate   Quirk = "cookie-gate"   // redirects each request to itself until a cookie comes back
)

// Fault is an unusual way to send a reply.
type Fault string

// The zero Fault sends the reply as it is.
const (
	FaultGzip    Fault = "gzip"    // compressed, whether asked for or not
	FaultBomb    Fault = "bomb"    // the body, then compressed spaces without end
	FaultEndless Fault = "endless" // the body, then spaces without end
	FaultDrip    Fault = "drip"    // the body, then a space every 200 ms
	FaultCut     Fault = "cut"     // half the promised body
	FaultStall   Fault = "stall"   // no answer
	FaultReset   Fault = "reset"   // the stream or connection is dropped unanswered
	FaultIssuer  Fault = "issuer"  // in place of the body, the intermediate that CertLeafOnly leaves out
	// These compress the body although no client asked for it.
	FaultBrotli     Fault = "br"
	FaultZstd       Fault = "zstd"
	FaultDeflate    Fault = "deflate"
	FaultRawDeflate Fault = "raw-deflate" // without its zlib wrapper
)

// Reply is a host's answer at one path.
type Reply struct {
	Status   int               `yaml:"status"` // default 200, or 302 with Redirect
	Type     string            `yaml:"type"`   // default guessed from Body
	Headers  map[string]string `yaml:"headers"`
	Body     string            `yaml:"body"`
	Redirect string            `yaml:"redirect"` // {path} stands for the request's path
	Fault    Fault             `yaml:"fault"`
	Never    bool              `yaml:"never"`   // Score faults the row if this reply was asked for
	Then     *Reply            `yaml:"then"`    // the reply from the second request on
	Methods  map[string]*Reply `yaml:"methods"` // replies that replace this one for a method, such as HEAD

	gzipped string       // sent in place of Body to a client that accepts it
	slow    bool         // see Bulk.SlowPct
	used    *atomic.Bool // set on a Web's own copy
}

// Want is the right row for a domain. Alternatives in a value are joined with "|".
// The zero Want accepts any row.
type Want struct {
	Status  string            `yaml:"status"`
	Found   []string          `yaml:"found"`   // exactly the routes whose outcome is found
	Routes  map[string]string `yaml:"routes"`  // outcomes of other routes
	Reasons map[string]string `yaml:"reasons"` // reason codes, by route
	Entries *int              `yaml:"entries"` // distinct entries over all routes
	Host    *string           `yaml:"host"`    // the other host that answered, or "" for none
}

//go:embed cases/routes.yaml
var routesYAML string

//go:embed cases/faults.yaml
var faultsYAML string

// Routes returns fresh cases for each way to publish, and the look-alikes that must not count.
func Routes() []Case { return embedded(routesYAML) }

// Faults returns fresh cases for sites that block, fail or misbehave. Some never
// answer, so probe them with a short timeout.
func Faults() []Case { return embedded(faultsYAML) }

func embedded(text string) []Case {
	cases, _ := ParseCases(text) // The text is fixed at build time, and a test parses it.
	return cases
}

// ParseCases reads a YAML list of cases. An unknown field is an error; Start checks the values.
func ParseCases(text string) ([]Case, error) {
	var cases []Case
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&cases); err != nil {
		return nil, fmt.Errorf("parse cases: %w", err)
	}
	return cases, nil
}
