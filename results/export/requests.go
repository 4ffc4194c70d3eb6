package export

import (
	"cmp"
	"context"
	"strings"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// request is a line of the table of requests: one URL of a fetch, or one DNS question.
type request struct {
	domain string
	try    *evidence.Try
	// tryNumber, number and hopNumber count from 1: within the domain, the try and the fetch.
	tryNumber, number, hopNumber int
	route                        evidence.Route
	purpose, target              string
	hop                          evidence.Hop
	query                        evidence.Query
	final                        bool
	// failure and body belong to the final hop.
	failure evidence.Reason
	body    evidence.Body
}

// requests reads every domain's evidence, so it does that on other cores than the one that writes.
func (j job) requests(ctx context.Context) (written int, err error) {
	out, err := newWriter(j.w, j.Format, requestColumns(&j.run.Run))
	if err != nil {
		return 0, err
	}
	parts := ordered.Map(j.store.ScanBatches(ctx, j.run, j.Statuses...), func(records []store.Record) (all []request, err error) {
		const usualRequests = 12
		all = make([]request, 0, usualRequests*len(records))
		for i := 0; i < len(records) && err == nil; i++ {
			if j.wants(&records[i]) {
				all, err = appendRequests(all, &records[i])
			}
		}
		return all, err
	})
	for line, err := range ordered.Each(parts) {
		if err == nil {
			err = out.Write(line)
		}
		if err != nil {
			return written, err
		}
		written++
	}
	return written, out.Close()
}

func appendRequests(all []request, record *store.Record) ([]request, error) {
	o, err := record.Observation()
	if err != nil {
		return nil, err
	}
	for i := range o.Tries {
		try := &o.Tries[i]
		next := request{domain: record.Domain, try: try, tryNumber: i + 1}
		var control *evidence.Fetch
		for route, f := range try.Fetches() {
			next.number++
			next.route, next.purpose, control = route, purposeOf(try, route, f, control), f.Control
			for n, hop := range f.Hops {
				r := next
				r.hop, r.hopNumber, r.target, r.final = hop, n+1, hop.URL, n == len(f.Hops)-1
				if r.final {
					r.failure, r.body = f.Failure, f.Body
				}
				all = append(all, r)
			}
		}
		for _, name := range try.DNS {
			for _, query := range name.Queries {
				next.number++
				r := next
				r.route, r.purpose, r.query, r.failure, r.hopNumber, r.final = name.Route(), "dns", query, query.Failure, 1, true
				r.target = cmp.Or(query.Name, r.route.Owner(name.Label, o.Domain))
				all = append(all, r)
			}
		}
	}
	return all, nil
}

func purposeOf(try *evidence.Try, route evidence.Route, f, control *evidence.Fetch) string {
	switch {
	case f == control:
		return "control"
	case f == try.Robots:
		return "robots"
	case f == try.Home:
		return "home"
	case f == try.ARDJSON, f == try.AICatalog:
		return "well_known"
	case route != evidence.NoRoute:
		return "pointer"
	}
	for i := range try.Nested {
		if f == &try.Nested[i] {
			return "nested"
		}
	}
	for i := 0; try.Exploration != nil && i < len(try.Exploration.Pages); i++ {
		if f == &try.Exploration.Pages[i] {
			return "page"
		}
	}
	return "lookup"
}

func unlessZero(n int) cell { return cell{number: int64(n), filled: n != 0} }

func requestColumns(run *results.Run) []column[request] {
	return []column[request]{
		{"domain", foreignText, func(r *request) cell { return text(r.domain) }},
		{"try", integer, func(r *request) cell { return number(r.tryNumber) }},
		{"tried_at", moment, func(r *request) cell { return number(r.try.At) }},
		{"second_look", boolean, func(r *request) cell { return truth(r.try.SecondLook > 0) }},
		{"request", integer, func(r *request) cell { return number(r.number) }},
		{"hop", integer, func(r *request) cell { return number(r.hopNumber) }},
		{"final", boolean, func(r *request) cell { return truth(r.final) }},
		{"purpose", ownText, func(r *request) cell { return text(r.purpose) }},
		{"route", ownText, func(r *request) cell {
			if r.route == evidence.NoRoute {
				return cell{}
			}
			return text(r.route.String())
		}},
		{"url", foreignText, func(r *request) cell { return text(r.target) }},
		{"address", foreignText, func(r *request) cell {
			if !r.hop.Address.IsValid() {
				return cell{}
			}
			return text(r.hop.Address.String())
		}},
		{"http_status", integer, func(r *request) cell { return unlessZero(r.hop.Status) }},
		{"failure", ownText, func(r *request) cell { return text(r.failure.String()) }},
		{"challenge", prose, func(r *request) cell { return text(r.hop.Challenge) }},
		{"content_type", prose, func(r *request) cell { return text(r.hop.ContentType) }},
		{"body_kind", ownText, func(r *request) cell {
			// robots.txt is read, but not as a manifest.
			if r.body == (evidence.Body{}) || r.purpose == "robots" && r.body.Kind == evidence.KindUnread {
				return cell{}
			}
			return text(r.body.Kind.String())
		}},
		{"body_bytes", integer, func(r *request) cell { return cell{number: int64(r.body.Size), filled: r.body != evidence.Body{}} }},
		{"sha256", ownText, func(r *request) cell { return digest(r.body.SHA256) }},
		{"server", prose, func(r *request) cell { return text(r.hop.Platform.Server) }},
		{"powered_by", prose, func(r *request) cell { return text(r.hop.Platform.PoweredBy) }},
		{"front_end", ownText, func(r *request) cell { return text(r.hop.FrontEnd()) }},
		{"cname", foreignText, func(r *request) cell { return text(r.hop.CNAME) }},
		{"final_cname", foreignText, func(r *request) cell { return text(r.hop.FinalCNAME) }},
		{"tls_issuer", prose, func(r *request) cell { return text(r.hop.TLS.Issuer) }},
		{"dns_type", foreignText, func(r *request) cell { return text(r.query.Type) }},
		{"dns_records", prose, func(r *request) cell { return text(strings.Join(r.query.Records, " | ")) }},
		{"simulated", boolean, func(*request) cell { return truth(run.Simulated) }},
	}
}

func digest(d evidence.Digest) cell {
	if d.IsZero() {
		return cell{}
	}
	return text(d.String())
}
