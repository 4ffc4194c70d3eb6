package evidence

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/ardprobe/ardprobe/internal/enum"
)

// Reason says why a route is not found. Values from 100 up are HTTP statuses.
type Reason uint16

// The reasons other than an HTTP status. docs/verdicts.md explains each.
const (
	NoReason Reason = iota
	NotInMethod
	OptedOut
	NXDomain
	NoAddress
	NoRecord
	Wildcard
	DNSServfail
	DNSTimeout
	DNSRefused
	DNSFiltered
	DNSMalformed
	ForbiddenAddress
	Excluded
	BadURL
	Refused
	Unreachable
	Timeout
	Reset
	CertExpired
	CertName
	CertUntrusted
	TLSFailed
	BadResponse
	BadEncoding
	CutBody
	TooLarge
	TooDeep
	TooManyRedirects
	TooManyPointers
	TimeLimit
	RetryAfter
	RobotsDisallow
	RobotsUnreachable
	Challenge
	HTMLPage
	EmptyBody
	NotManifest
	Malformed
	CatchAll
	NoTag
	NoBlock
	NoDirective
	NotRegistry
	Panic
	OtherDocument
	OtherScheme
	NotTried
	NoHTTPS
	DeniesMissing
	OtherSite
	Gate
	IssuerUnreachable
)

const (
	firstHTTPStatus = 100
	httpPrefix      = "http_"
)

var reasonNames = []string{
	"", "not_in_method", "opted_out", "nxdomain", "no_address", "no_record", "wildcard",
	"dns_servfail", "dns_timeout", "dns_refused", "dns_filtered", "dns_malformed",
	"forbidden_address", "excluded", "bad_url", "refused", "unreachable", "timeout", "reset",
	"cert_expired", "cert_name", "cert_untrusted", "tls_failed", "bad_response", "bad_encoding",
	"cut_body", "too_large", "too_deep", "too_many_redirects", "too_many_pointers", "time_limit",
	"retry_after", "robots_disallow", "robots_unreachable", "challenge",
	"html_page", "empty_body", "not_manifest", "malformed", "catch_all",
	"no_tag", "no_block", "no_directive", "not_registry", "panic", "other_document", "other_scheme",
	"not_tried", "no_https", "denies_missing", "other_site", "gate", "issuer_unreachable",
}

// HTTPStatus returns the reason for an answer with that status.
func HTTPStatus(status int) Reason { return Reason(status) }

func (r Reason) String() string {
	switch {
	case r == http.StatusNotFound:
		// Nearly every row has it twice, so it is not put together each time.
		return httpPrefix + "404"
	case r >= firstHTTPStatus:
		return httpPrefix + strconv.Itoa(int(r))
	default:
		return enum.Name(reasonNames, r)
	}
}

// MarshalText returns the reason's code.
func (r Reason) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a reason's code.
func (r *Reason) UnmarshalText(text []byte) error {
	digits, isHTTP := strings.CutPrefix(string(text), httpPrefix)
	if status, err := strconv.ParseUint(digits, 10, 16); isHTTP && err == nil && status >= firstHTTPStatus {
		*r = Reason(status)
		return nil
	}
	return enum.Parse("reason", reasonNames, text, r)
}

// Transient reports whether the failure is worth one more try.
func (r Reason) Transient() bool {
	switch r {
	case DNSServfail, DNSTimeout, DNSRefused, Refused, Unreachable, Timeout, Reset, CutBody, RobotsUnreachable, IssuerUnreachable,
		http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	default:
		return r >= http.StatusInternalServerError && r < 600
	}
}

// NamesNoHost reports whether the name has nothing behind it that we could dial.
func (r Reason) NamesNoHost() bool { return r == NXDomain || r == NoAddress }

// IsHTTPStatus reports whether the reason is the status of an answer.
func (r Reason) IsHTTPStatus() bool { return r >= firstHTTPStatus }
