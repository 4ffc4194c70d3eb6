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

func init() { register("dns", prober{resolver.TypeSVCB, (*probe).serviceBindings}) }

// maxRecordsKept bounds the evidence of one answer.
const maxRecordsKept = 16

// dnsRoute is a route under way that starts in DNS.
type dnsRoute struct {
	*probe
	route evidence.Route
	// controls holds what a made-up name gives, by record type.
	controls map[uint16]resolver.Answer
	followed int
}

// startInDNS adds the route's names to the try, and returns them.
func (p *probe) startInDNS(route evidence.Route) (dnsRoute, []evidence.DNSName) {
	first := len(p.try.DNS)
	p.try.DNS = slices.Grow(p.try.DNS, 2*len(route.Labels()))
	for _, label := range route.Labels() {
		p.try.DNS = append(p.try.DNS, evidence.DNSName{Label: label})
	}
	return dnsRoute{probe: p, route: route}, p.try.DNS[first:]
}

// serviceBindings follows the records under _agents. Most domains need no question but the first.
func (p *probe) serviceBindings(route evidence.Route, svcb []resolver.Answer) {
	r, names := p.startInDNS(route)
	var questions []resolver.Question
	var owners []int
	brokenZone := p.session.AddressFailure(p.visit.Domain) == evidence.DNSServfail
	for i, label := range route.Labels() {
		// Where even the address fails, it is not the record type that the servers cannot handle.
		if brokenZone && svcb[i].Failure == resolver.ServerFailure {
			continue
		}
		for _, recordType := range otherTypes(label, svcb[i]) {
			questions, owners = append(questions, resolver.Question{Name: route.Owner(label, p.visit.Domain), Type: recordType}), append(owners, i)
		}
	}
	var others []resolver.Answer
	if len(questions) > 0 {
		others = p.session.Ask(questions...)
	}
	for i, answer := range svcb {
		r.read(&names[i], resolver.TypeSVCB, answer)
	}
	for i, answer := range others {
		r.read(&names[owners[i]], questions[i].Type, answer)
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

func (r *dnsRoute) read(name *evidence.DNSName, recordType uint16, answer resolver.Answer) {
	question := resolver.Question{Type: recordType}
	note(name, question, answer)
	records := answer.Records
	if recordType == resolver.TypeTXT {
		records = slices.DeleteFunc(records, func(record resolver.Record) bool { return len(textURLs(record.Text())) == 0 })
	}
	if len(records) == 0 {
		return
	}
	records = r.withoutWildcards(name, recordType, records)
	if recordType != resolver.TypeTXT {
		for _, e := range r.resolveAlias(name, recordType, records) {
			r.followEndpoint(name, question.TypeName(), e)
		}
		return
	}
	for _, record := range records {
		for _, url := range textURLs(record.Text()) {
			r.point(name, question.TypeName(), record.String(), evidence.Resolve(url, url))
		}
	}
}

// withoutWildcards drops the records that a made-up sibling name gives too, and all of them if we
// cannot tell.
func (r *dnsRoute) withoutWildcards(name *evidence.DNSName, recordType uint16, records []resolver.Record) []resolver.Record {
	if r.controls == nil {
		r.controls = map[uint16]resolver.Answer{}
	}
	control, asked := r.controls[recordType]
	if !asked || !control.Failure.Conclusive() {
		question := resolver.Question{Name: r.route.Owner("_"+resolver.MadeUpLabel(), r.visit.Domain), Type: recordType}
		control = r.session.Ask(question)[0]
		r.controls[recordType] = control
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
func (r *dnsRoute) resolveAlias(name *evidence.DNSName, recordType uint16, records []resolver.Record) []endpoint {
	found, alias := endpoints(records)
	if alias == nil {
		return found
	}
	if alias.Target == "" {
		return nil
	}
	if r.Policy.ExcludesName(alias.Target) {
		return found
	}
	question := resolver.Question{Name: alias.Target, Type: recordType}
	answer := r.session.Ask(question)[0]
	note(name, question, answer)
	if len(answer.Records) == 0 && answer.Failure.Conclusive() {
		return found
	}
	if found, alias = endpoints(answer.Records); alias != nil {
		return nil
	}
	return found
}

func (r *dnsRoute) followEndpoint(name *evidence.DNSName, via string, e endpoint) {
	switch {
	case via == "SRV" && strings.HasSuffix(e.record, " ."):
		// This target says that the service is not offered.
	case e.origin == "":
		r.point(name, via, e.record, "")
	case name.Label == evidence.LabelSearch:
		r.point(name, via, e.record, e.origin+"/search")
	case e.path != "":
		r.point(name, via, e.record, evidence.Resolve(e.origin, e.origin+e.path))
	case r.point(name, via, e.record, e.origin+evidence.ARDPath) != evidence.KindManifest:
		r.point(name, via, e.record, e.origin+evidence.AICatalogPath)
	}
}

// point follows one URL, and returns what it gave.
func (r *dnsRoute) point(name *evidence.DNSName, via, record, url string) evidence.Kind {
	pointer := evidence.Pointer{Via: via, Text: fetch.Clip(record)}
	r.followed++
	switch {
	case r.followed > maxPointers+1:
		return evidence.KindUnread
	case r.followed > maxPointers:
		pointer.Fetch = evidence.Unsent(fetch.Clip(url), evidence.TooManyPointers)
	case name.Label == evidence.LabelSearch:
		pointer.Fetch = r.document(fetch.Request{Method: http.MethodPost, URL: url, JSON: []byte(inspect.SearchQuery)}, evidence.ClassifySearch)
	default:
		pointer.Fetch = r.manifest(url, false)
	}
	name.Pointers = append(name.Pointers, pointer)
	return pointer.Fetch.Body.Kind
}
