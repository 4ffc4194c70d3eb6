package check

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/evidence"
)

var reasonWords = map[evidence.Reason]string{
	evidence.NXDomain:          "the name does not exist",
	evidence.NoAddress:         "the name has no address",
	evidence.NoRecord:          "no record",
	evidence.Wildcard:          "only a wildcard record",
	evidence.DNSServfail:       "the name servers fail",
	evidence.DNSTimeout:        "the name servers do not answer",
	evidence.DNSRefused:        "the resolver refuses the question",
	evidence.DNSFiltered:       "the resolver withholds the answer",
	evidence.DNSMalformed:      "a DNS record is malformed",
	evidence.ForbiddenAddress:  "a private or special address, which was not dialled",
	evidence.BadURL:            "no usable http or https URL",
	evidence.Refused:           "the connection is refused",
	evidence.Unreachable:       "there is no route to the host",
	evidence.Timeout:           "no whole answer in time",
	evidence.Reset:             "the connection is reset",
	evidence.CertExpired:       "the certificate has expired",
	evidence.CertName:          "the certificate is for another name",
	evidence.CertUntrusted:     "the certificate is not trusted",
	evidence.TLSFailed:         "the TLS handshake fails",
	evidence.BadResponse:       "the answer is not HTTP",
	evidence.BadEncoding:       "the body's compression cannot be read",
	evidence.CutBody:           "the body is cut short",
	evidence.TooLarge:          "too large to read",
	evidence.TooDeep:           "nested too deeply",
	evidence.TooManyRedirects:  "too many redirects",
	evidence.TooManyPointers:   "past the limit for one domain",
	evidence.TimeLimit:         "not asked, as the time for one domain ran out",
	evidence.RetryAfter:        "not asked, as the host wants fewer requests",
	evidence.RobotsDisallow:    "not asked, as robots.txt forbids it",
	evidence.RobotsUnreachable: "not asked, as robots.txt fails, which forbids everything",
	evidence.Challenge:         "a bot challenge",
	evidence.HTMLPage:          "a web page",
	evidence.EmptyBody:         "an empty body",
	evidence.NotManifest:       "not a manifest",
	evidence.Malformed:         "malformed",
	evidence.CatchAll:          "a made-up path gives the same",
	evidence.NotRegistry:       "not a registry's answer",
	evidence.OtherDocument:     "some other document",
	evidence.OtherScheme:       "not an http or https URL",
}

var kindWords = map[evidence.Kind]string{
	evidence.KindEmpty:     "an empty body",
	evidence.KindMarkup:    "a web page",
	evidence.KindOther:     "not a manifest",
	evidence.KindTooDeep:   "JSON nested too deeply",
	evidence.KindMalformed: "a malformed manifest",
	evidence.KindLoose:     `"entries" that are not ARD entries`,
	evidence.KindUnmarked:  "a manifest with no ARD identifier",
	evidence.KindManifest:  "a manifest",
	evidence.KindRegistry:  "a registry's answer",
}

func explain(reason evidence.Reason) string {
	if reason >= evidence.HTTPStatus(http.StatusContinue) {
		return strings.TrimSpace(fmt.Sprintf("%d %s", reason, http.StatusText(int(reason))))
	}
	return cmp.Or(reasonWords[reason], reason.String())
}

// remedy says what a publisher can do about a request that showed nothing.
func remedy(reason evidence.Reason) string {
	switch reason {
	case evidence.RobotsDisallow:
		return "allow the path in robots.txt, for * or " + fetch.Token
	case evidence.RobotsUnreachable:
		return "make /robots.txt answer 200 or 404"
	case evidence.Challenge, http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
		return "let clients that are not browsers through, as registries are shut out too"
	case evidence.CertExpired, evidence.CertName, evidence.CertUntrusted:
		return "install a valid certificate, with its intermediates"
	case evidence.ForbiddenAddress:
		return "to check a private site, name its range with --allow-net"
	case evidence.Refused, evidence.NXDomain, evidence.NoAddress:
		return "check the name and the port, and that the server is running"
	case evidence.Timeout:
		return "try a longer --timeout, or another network"
	default:
		return "correct that, and check again"
	}
}

// trail tells a fetch in one line, from the URL through each redirect to what came back.
func trail(f *evidence.Fetch) string {
	var line strings.Builder
	for i, hop := range f.Hops {
		place := cmp.Or(hop.URL, "(no URL)")
		// A redirect that keeps the path is told by its host alone.
		if host := evidence.Host(place); i > 0 && strings.Replace(f.Hops[i-1].URL, evidence.Host(f.Hops[i-1].URL), host, 1) == place {
			place = host
		}
		if line.WriteString(place); i < len(f.Hops)-1 {
			fmt.Fprintf(&line, " -> %d to ", hop.Status)
		}
	}
	line.WriteString(" -> ")
	if trouble := f.Trouble(); trouble != evidence.NoReason {
		if status := f.Last().Status; status != 0 && trouble != evidence.HTTPStatus(status) {
			fmt.Fprintf(&line, "%d, ", status)
		}
		return line.String() + explain(trouble)
	}
	if line.WriteString("200"); kindWords[f.Body.Kind] != "" {
		line.WriteString(", " + kindWords[f.Body.Kind])
	}
	return line.String()
}

func entries(n int) string { return plain.Count(n, "entry") }

func words(name fmt.Stringer) string { return strings.ReplaceAll(name.String(), "_", " ") }
