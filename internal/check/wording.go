package check

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/results"
)

var reasonWords = map[results.Reason]string{
	results.NXDomain:          "the name does not exist",
	results.NoAddress:         "the name has no address",
	results.NoRecord:          "no record",
	results.Wildcard:          "only a wildcard record",
	results.DNSServfail:       "the name servers fail",
	results.DNSTimeout:        "the name servers do not answer",
	results.DNSRefused:        "the resolver refuses the question",
	results.DNSFiltered:       "the resolver withholds the answer",
	results.DNSMalformed:      "a DNS record is malformed",
	results.ForbiddenAddress:  "a private or special address, which was not dialled",
	results.BadURL:            "no usable http or https URL",
	results.Refused:           "the connection is refused",
	results.Unreachable:       "there is no route to the host",
	results.Timeout:           "no whole answer in time",
	results.Reset:             "the connection is reset",
	results.CertExpired:       "the certificate has expired",
	results.CertName:          "the certificate is for another name",
	results.CertUntrusted:     "the certificate is not trusted",
	results.TLSFailed:         "the TLS handshake fails",
	results.BadResponse:       "the answer is not HTTP",
	results.BadEncoding:       "the body's compression cannot be read",
	results.CutBody:           "the body is cut short",
	results.TooLarge:          "too large to read",
	results.TooDeep:           "nested too deeply",
	results.TooManyRedirects:  "too many redirects",
	results.TooManyPointers:   "past the limit for one domain",
	results.TimeLimit:         "not asked, as the time for one domain ran out",
	results.RetryAfter:        "not asked, as the host wants fewer requests",
	results.RobotsDisallow:    "not asked, as robots.txt forbids it",
	results.RobotsUnreachable: "not asked, as robots.txt fails, which forbids everything",
	results.Challenge:         "a bot challenge",
	results.HTMLPage:          "a web page",
	results.EmptyBody:         "an empty body",
	results.NotManifest:       "not a manifest",
	results.Malformed:         "malformed",
	results.CatchAll:          "a made-up path gives the same",
	results.NotRegistry:       "not a registry's answer",
	results.OtherDocument:     "some other document",
	results.OtherScheme:       "not an http or https URL",
}

var kindWords = map[results.Kind]string{
	results.KindEmpty:     "an empty body",
	results.KindMarkup:    "a web page",
	results.KindOther:     "not a manifest",
	results.KindTooDeep:   "JSON nested too deeply",
	results.KindMalformed: "a malformed manifest",
	results.KindLoose:     `"entries" that are not ARD entries`,
	results.KindUnmarked:  "a manifest with no ARD identifier",
	results.KindManifest:  "a manifest",
	results.KindRegistry:  "a registry's answer",
}

func explain(reason results.Reason) string {
	if reason >= results.HTTPStatus(http.StatusContinue) {
		return strings.TrimSpace(fmt.Sprintf("%d %s", reason, http.StatusText(int(reason))))
	}
	return cmp.Or(reasonWords[reason], reason.String())
}

// remedy says what a publisher can do about a request that showed nothing.
func remedy(reason results.Reason) string {
	switch reason {
	case results.RobotsDisallow:
		return "allow the path in robots.txt, for * or " + fetch.Token
	case results.RobotsUnreachable:
		return "make /robots.txt answer 200 or 404"
	case results.Challenge, http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
		return "let clients that are not browsers through, as registries are shut out too"
	case results.CertExpired, results.CertName, results.CertUntrusted:
		return "install a valid certificate, with its intermediates"
	case results.ForbiddenAddress:
		return "to check a private site, name its range with --allow-net"
	case results.Refused, results.NXDomain, results.NoAddress:
		return "check the name and the port, and that the server is running"
	case results.Timeout:
		return "try a longer --timeout, or another network"
	default:
		return "correct that, and check again"
	}
}

// trail tells a fetch in one line, from the URL through each redirect to what came back.
func trail(f *results.Fetch) string {
	var line strings.Builder
	for i, hop := range f.Hops {
		place := cmp.Or(hop.URL, "(no URL)")
		// A redirect that keeps the path is told by its host alone.
		if host := results.Host(place); i > 0 && strings.Replace(f.Hops[i-1].URL, results.Host(f.Hops[i-1].URL), host, 1) == place {
			place = host
		}
		if line.WriteString(place); i < len(f.Hops)-1 {
			fmt.Fprintf(&line, " -> %d to ", hop.Status)
		}
	}
	line.WriteString(" -> ")
	if trouble := f.Trouble(); trouble != results.NoReason {
		if status := f.Last().Status; status != 0 && trouble != results.HTTPStatus(status) {
			fmt.Fprintf(&line, "%d, ", status)
		}
		return line.String() + explain(trouble)
	}
	if line.WriteString("200"); kindWords[f.Body.Kind] != "" {
		line.WriteString(", " + kindWords[f.Body.Kind])
	}
	return line.String()
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

func entries(n int) string { return count(n, "entry", "entries") }

func words(name fmt.Stringer) string { return strings.ReplaceAll(name.String(), "_", " ") }
