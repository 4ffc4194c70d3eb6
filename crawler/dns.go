package crawler

import (
	"net/http"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/inspect"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func init() { register("dns", prober{resolver.TypeSVCB, (*round).serviceBindings}) }

// maxRecordsKept bounds the evidence of one answer.
const maxRecordsKept = 16

// dnsRoute is a route under way that starts in DNS.
type dnsRoute struct {
	*round
	route evidence.Route
	// controls holds what a made-up name gives, by record type.
	controls map[uint16]resolver.Answer
	followed int
}

// startInDNS adds the route's names to the try, and returns them.
func (r *round) startInDNS(route evidence.Route) (dnsRoute, []evidence.DNSName) {
	first := len(r.try.DNS)
	r.try.DNS = slices.Grow(r.try.DNS, 2*len(route.Labels()))
	for _, label := range route.Labels() {
		r.try.DNS = append(r.try.DNS, evidence.DNSName{Label: label})
	}
	return dnsRoute{round: r, route: route}, r.try.DNS[first:]
}

// serviceBindings follows the records under _agents. Most domains need no question but the first.
func (r *round) serviceBindings(route evidence.Route, svcb []resolver.Answer) {
	d, names := r.startInDNS(route)
	var questions []resolver.Question
	var owners []int
	brokenZone := r.session.AddressFailure(r.visit.Domain) == evidence.DNSServfail
	for i, label := range route.Labels() {
		// Where even the address fails, it is not the record type that the servers cannot handle.
		if brokenZone && svcb[i].Failure == resolver.ServerFailure {
			continue
		}
		for _, recordType := range otherTypes(label, svcb[i]) {
			questions, owners = append(questions, resolver.Question{Name: route.Owner(label, r.visit.Domain), Type: recordType}), append(owners, i)
		}
	}
	var others []resolver.Answer
	if len(questions) > 0 {
		others = r.session.Ask(questions...)
	}
	for i, answer := range svcb {
		d.read(&names[i], resolver.TypeSVCB, answer)
	}
	for i, answer := range others {
		d.read(&names[owners[i]], questions[i].Type, answer)
	}
}

// otherTypes returns what else to ask at a name. Some servers fail SVCB and answer TXT, so only a
// name that is known not to exist, or a server that is silent, is asked no more.
func otherTypes(label string, svcb resolver.Answer) []uint16 {
	switch noService := len(svcb.Records) == 0; {
	case svcb.Failure == resolver.NoSuchName || svcb.Failure == resolver.Timeout:
		return nil
	case label == evidence.LabelSearch:
		return []uint16{resolver.TypeSRV}
	case noService && svcb.Failure == resolver.NoFailure:
		return []uint16{resolver.TypeHTTPS, resolver.TypeTXT}
	default:
		return []uint16{resolver.TypeTXT}
	}
}

func note(name *evidence.DNSName, question resolver.Question, answer resolver.Answer) {
	query := evidence.Query{Name: question.Name, Type: question.TypeName(), Failure: fetch.DNSReason(answer.Failure)}
	for _, record := range answer.Records[:min(len(answer.Records), maxRecordsKept)] {
		query.Records = append(query.Records, fetch.Clip(record.String()))
	}
	name.Queries = append(name.Queries, query)
}

func (d *dnsRoute) read(name *evidence.DNSName, recordType uint16, answer resolver.Answer) {
	question := resolver.Question{Type: recordType}
	note(name, question, answer)
	records := answer.Records
	if recordType == resolver.TypeTXT {
		records = slices.DeleteFunc(records, func(record resolver.Record) bool { return len(textURLs(record.Text())) == 0 })
	}
	if len(records) == 0 {
		return
	}
	records = d.withoutWildcards(name, recordType, records)
	if recordType != resolver.TypeTXT {
		for _, e := range d.resolveAlias(name, recordType, records) {
			d.followEndpoint(name, question.TypeName(), e)
		}
		return
	}
	for _, record := range records {
		for _, url := range textURLs(record.Text()) {
			d.point(name, question.TypeName(), record.String(), evidence.Resolve(url, url))
		}
	}
}

// withoutWildcards drops the records that a made-up sibling name gives too, and all of them if we
// cannot tell.
func (d *dnsRoute) withoutWildcards(name *evidence.DNSName, recordType uint16, records []resolver.Record) []resolver.Record {
	if d.controls == nil {
		d.controls = map[uint16]resolver.Answer{}
	}
	control, asked := d.controls[recordType]
	if !asked || !control.Failure.Conclusive() {
		question := resolver.Question{Name: d.route.Owner("_"+resolver.MadeUpLabel(), d.visit.Domain), Type: recordType}
		control = d.session.Ask(question)[0]
		d.controls[recordType] = control
		note(name, question, control)
	}
	if !control.Failure.Conclusive() {
		return nil
	}
	wild := map[string]bool{}
	for _, record := range control.Records {
		wild[record.Essence()] = true
	}
	own := slices.DeleteFunc(slices.Clone(records), func(record resolver.Record) bool { return wild[record.Essence()] })
	name.Wildcard = name.Wildcard || len(own) < len(records)
	return own
}

// resolveAlias follows one alias. With no record at its target, the target itself is the endpoint.
func (d *dnsRoute) resolveAlias(name *evidence.DNSName, recordType uint16, records []resolver.Record) []endpoint {
	found, alias := endpoints(records)
	if alias == nil {
		return found
	}
	if alias.Target == "" {
		return nil
	}
	if d.Policy.ExcludesName(alias.Target) {
		return found
	}
	question := resolver.Question{Name: alias.Target, Type: recordType}
	answer := d.session.Ask(question)[0]
	note(name, question, answer)
	if len(answer.Records) == 0 && answer.Failure.Conclusive() {
		return found
	}
	if found, alias = endpoints(answer.Records); alias != nil {
		return nil
	}
	return found
}

func (d *dnsRoute) followEndpoint(name *evidence.DNSName, via string, e endpoint) {
	switch {
	case via == "SRV" && strings.HasSuffix(e.record, " ."):
		// This target says that the service is not offered.
	case e.origin == "":
		d.point(name, via, e.record, "")
	case name.Label == evidence.LabelSearch:
		d.point(name, via, e.record, e.origin+"/search")
	case e.path != "":
		d.point(name, via, e.record, evidence.Resolve(e.origin, e.origin+e.path))
	case d.point(name, via, e.record, e.origin+evidence.ARDPath) != evidence.KindManifest:
		d.point(name, via, e.record, e.origin+evidence.AICatalogPath)
	}
}

// point follows one URL, and returns what it gave.
func (d *dnsRoute) point(name *evidence.DNSName, via, record, url string) evidence.Kind {
	pointer := evidence.Pointer{Via: via, Text: fetch.Clip(record)}
	d.followed++
	switch {
	case d.followed > maxPointers+1:
		return evidence.KindUnread
	case d.followed > maxPointers:
		pointer.Fetch = evidence.Unsent(fetch.Clip(url), evidence.TooManyPointers)
	case name.Label == evidence.LabelSearch:
		pointer.Fetch = d.document(fetch.Request{Method: http.MethodPost, URL: url, JSON: []byte(inspect.SearchQuery)}, evidence.ClassifySearch)
	default:
		pointer.Fetch = d.manifest(url, false)
	}
	name.Pointers = append(name.Pointers, pointer)
	return pointer.Fetch.Body.Kind
}
