package explain

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

var reasonWords = map[evidence.Reason]string{
	evidence.NotInMethod:       "not part of the method",
	evidence.OptedOut:          "the domain has opted out",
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
	evidence.Excluded:          "not asked, as the host is excluded",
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
	evidence.NoTag:             `no rel="ard" link`,
	evidence.NoBlock:           "no ARD entry in it",
	evidence.NoDirective:       "no Agentmap line",
	evidence.NotRegistry:       "not a registry's answer",
	evidence.Panic:             "a fault in ardprobe ended the try",
	evidence.OtherDocument:     "some other document",
	evidence.OtherScheme:       "not an http or https URL",
	evidence.NotTried:          "not tried by the version that made the run",
	evidence.NoHTTPS:           "the site has no HTTPS, which clients require",
	evidence.DeniesMissing:     "no such file: the site denies a made-up path in the same way",
	evidence.OtherSite:         "it leads to another site, whose signals are not this domain's",
	evidence.Gate:              "a consent form, login or queue stands before the whole site",
	evidence.IssuerUnreachable: "the certificate's chain is incomplete, and its issuer's URL does not answer",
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

var rungLabels = [results.RungCount]string{
	"Serves a manifest", "Has entries", "Is valid", "Speaks for its own domain", "Its artifacts resolve", "A signature verifies",
}

// Reason returns a reason in plain words.
func Reason(reason evidence.Reason) string {
	if reason.IsHTTPStatus() {
		return strings.TrimSpace(fmt.Sprintf("%d %s", reason, http.StatusText(int(reason))))
	}
	return cmp.Or(reasonWords[reason], reason.String())
}

// Obstacle says why a site could not be seen, for a reader who knows no HTTP.
func Obstacle(reason evidence.Reason) string {
	switch {
	case reason == evidence.Challenge:
		return "it refused us with a check for robots"
	case reason == http.StatusTooManyRequests:
		return "it asked us to slow down (HTTP " + Reason(reason) + ")"
	case reason == http.StatusRequestTimeout || reason >= http.StatusInternalServerError && reason < 600:
		return "its server failed (HTTP " + Reason(reason) + ")"
	case reason >= http.StatusBadRequest:
		return "it refused us (HTTP " + Reason(reason) + ")"
	case reason.IsHTTPStatus():
		return "it gave no usable answer (HTTP " + Reason(reason) + ")"
	case reason == evidence.CutBody:
		return "its answer broke off"
	default:
		return Reason(reason)
	}
}

// Rung says what a publisher on that rung of the adoption ladder does.
func Rung(rung results.Rung) string { return rungLabels[rung] }
