package crawler

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ardprobe/ardprobe/resolver"
)

const (
	maxServiceRecords = 4
	// wellKnownKey is DNS-AID's parameter for a name under /.well-known/.
	wellKnownKey = 65409
)

// understoodKeys may be mandatory: alpn, no-default-alpn, port, the address hints and wellKnownKey.
var understoodKeys = []uint16{1, 2, 3, 4, 6, wellKnownKey}

var (
	cleanSegment = regexp.MustCompile(`^[A-Za-z0-9_-][A-Za-z0-9._~-]*$`)
	// An underscore rules out a public certificate.
	usableTarget = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*$`)
)

// endpoint is where a record points.
type endpoint struct {
	record string
	// origin is empty if the record's target is of no use.
	origin string
	// path is empty for the default paths.
	path string
}

// endpoints maps service records to URLs, best first. If one is an alias, only its target is returned.
func endpoints(records []resolver.Record) (found []endpoint, alias *resolver.Service) {
	type parsed struct {
		resolver.Service
		text string
	}
	var services []parsed
	for _, record := range records {
		service, ok := record.Service()
		if ok && service.Alias {
			return []endpoint{{record: record.String(), origin: originOf(resolver.Service{Target: service.Target})}}, &service
		}
		if ok && !slices.ContainsFunc(service.Mandatory, func(key uint16) bool { return !slices.Contains(understoodKeys, key) }) {
			services = append(services, parsed{service, record.String()})
		}
	}
	// Resolvers rotate records, and the choice among equals should not depend on that.
	slices.SortFunc(services, func(a, b parsed) int { return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.text, b.text)) })
	for _, service := range services[:min(len(services), maxServiceRecords)] {
		e := endpoint{record: service.text, origin: originOf(service.Service)}
		if name := service.Private[wellKnownKey]; cleanSegment.Match(name) {
			e.path = "/.well-known/" + string(name)
		}
		found = append(found, e)
	}
	return found, nil
}

func originOf(service resolver.Service) string {
	switch {
	case !usableTarget.MatchString(service.Target):
		return ""
	case service.Port == 0 || service.Port == 443:
		return "https://" + service.Target
	default:
		return "https://" + service.Target + ":" + strconv.Itoa(int(service.Port))
	}
}

// textURLs returns the https URLs of a TXT record that stand alone, or after url= or endpoint=.
func textURLs(text string) []string {
	var urls []string
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == ' ' || r == '\t' }) {
		if key, value, _ := strings.Cut(field, "="); strings.EqualFold(key, "url") || strings.EqualFold(key, "endpoint") {
			field = value
		}
		if scheme, _, ok := strings.Cut(field, "://"); ok && strings.EqualFold(scheme, "https") {
			urls = append(urls, field)
		}
	}
	return urls
}
