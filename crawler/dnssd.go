package crawler

import (
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func init() { register("dns_sd", prober{resolver.TypePTR, (*round).browse}) }

// browse follows DNS-SD (RFC 6763) as ARD's IETF draft uses it. Each PTR record names an instance,
// whose SRV record gives the host and whose TXT record gives the path.
func (r *round) browse(route evidence.Route, answers []resolver.Answer) {
	d, names := r.startInDNS(route)
	name, instances := &names[0], answers[0].Records
	note(name, resolver.Question{Type: resolver.TypePTR}, answers[0])
	// Resolvers rotate records, and which are past the limit should not depend on that.
	slices.SortFunc(instances, func(a, b resolver.Record) int { return strings.Compare(a.Pointer(), b.Pointer()) })
	for i, instance := range instances {
		switch {
		case i == maxPointers:
			name.Pointers = append(name.Pointers, unfollowed(instance, evidence.TooManyPointers))
			return
		case d.Policy.ExcludesName(instance.Pointer()):
			name.Pointers = append(name.Pointers, unfollowed(instance, evidence.Excluded))
		default:
			d.followInstance(name, instance)
		}
	}
}

func unfollowed(instance resolver.Record, why evidence.Reason) evidence.Pointer {
	return evidence.Pointer{Via: "PTR", Text: instance.String(), Fetch: evidence.Unsent("", why)}
}

func (d *dnsRoute) followInstance(name *evidence.DNSName, instance resolver.Record) {
	questions := []resolver.Question{{Name: instance.Pointer(), Type: resolver.TypeSRV}, {Name: instance.Pointer(), Type: resolver.TypeTXT}}
	answers := d.session.Ask(questions...)
	services, text := answers[0], answers[1]
	note(name, questions[0], services)
	note(name, questions[1], text)
	version, hasVersion := attribute(text.Records, "txtvers")
	if !services.Failure.Conclusive() || !text.Failure.Conclusive() || hasVersion && version != "1" {
		return
	}
	path, hasPath := attribute(text.Records, "path")
	if !hasPath {
		path = evidence.ARDPath
	}
	if len(services.Records) == 0 || !strings.HasPrefix(path, "/") {
		name.Pointers = append(name.Pointers, unfollowed(instance, evidence.BadURL))
		return
	}
	hosts, _ := endpoints(services.Records)
	for _, host := range hosts {
		host.path = path
		d.followEndpoint(name, "SRV", host)
	}
}

// attribute returns the value of a key in an instance's TXT record. Keys have no letter case, and
// only the first of a repeated one counts.
func attribute(records []resolver.Record, key string) (value string, present bool) {
	for _, record := range records {
		for _, pair := range record.Strings() {
			if name, value, _ := strings.Cut(pair, "="); strings.EqualFold(name, key) {
				return value, true
			}
		}
	}
	return "", false
}
