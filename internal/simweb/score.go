package simweb

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

// The route keys and statuses of a row.
const (
	routeARD      = "ard_json"
	routeCatalog  = "ai_catalog_json"
	routeLink     = "link"
	routeJSONLD   = "json_ld"
	routeAgentmap = "agentmap"
	routeDNS      = "dns"
	routeDNSSD    = "dns_sd"

	statusServing    = "serving"
	statusNotServing = "not_serving"
	statusUnknown    = "unknown"
	statusNoSite     = "no_site"
)

var (
	// generatedRoutes are those by which generated sites publish. Adding one would change the benchmark's mix.
	generatedRoutes = []string{routeARD, routeCatalog, routeLink, routeJSONLD, routeAgentmap, routeDNS}
	routeKeys       = slices.Concat(generatedRoutes, []string{routeDNSSD})
)

type row struct {
	Domain  string `json:"domain"`
	Status  string `json:"status"`
	Host    string `json:"host"`
	Entries int    `json:"entries"`
	Routes  map[string]struct {
		Outcome string `json:"outcome"`
		Reason  string `json:"reason"`
	} `json:"routes"`
}

// Score compares an export's JSON lines with the truth, and returns one message for
// each domain that is wrong: its row is missing, repeated, mistaken or not listed, or
// a reply marked Never was asked for. The error is for rows that cannot be read.
func (w *Web) Score(rows io.Reader) ([]string, error) {
	byDomain := map[string][]row{}
	for dec, n := json.NewDecoder(rows), 1; ; n++ {
		var r row
		if err := dec.Decode(&r); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("read row %d: %w", n, err)
		}
		byDomain[r.Domain] = append(byDomain[r.Domain], r)
	}
	var wrong []string
	judge := func(c listedCase) {
		if fault := cmp.Or(c.want.fault(byDomain[c.domain]), c.forbiddenRequest()); fault != "" {
			wrong = append(wrong, fmt.Sprintf("%s: %s (%s)", c.domain, fault, cmp.Or(c.about, "a case")))
		}
		delete(byDomain, c.domain)
	}
	for _, c := range w.listed {
		judge(c)
	}
	for i := range w.bulk.Size {
		domain := w.bulk.name(i)
		judge(listedCase{domain: domain, about: "generated", want: w.bulk.want(domain)})
	}
	for _, domain := range slices.Sorted(maps.Keys(byDomain)) {
		wrong = append(wrong, fmt.Sprintf("%q has a row but is not listed", domain))
	}
	return wrong, nil
}

func (t Want) validate() error {
	routes := slices.Concat(t.Found, slices.Collect(maps.Keys(t.Routes)), slices.Collect(maps.Keys(t.Reasons)))
	if t.Status == "" && (len(routes) > 0 || t.Entries != nil) {
		return errors.New("want has no status")
	}
	for _, route := range routes {
		if err := known("route", route, routeKeys...); err != nil {
			return err
		}
	}
	return nil
}

// fault says what is wrong with a domain's rows, or nothing.
func (t Want) fault(rows []row) string {
	if len(rows) != 1 {
		return fmt.Sprintf("%d rows, want 1", len(rows))
	}
	if t.Status == "" {
		return ""
	}
	r := rows[0]
	if !oneOf(r.Status, t.Status) {
		return fmt.Sprintf("status %q, want %s", r.Status, t.Status)
	}
	for _, route := range routeKeys {
		if fault := t.routeFault(route, r.Routes[route].Outcome, r.Routes[route].Reason); fault != "" {
			return route + " " + fault
		}
	}
	if t.Host != nil && r.Host != *t.Host {
		return fmt.Sprintf("host %q, want %q", r.Host, *t.Host)
	}
	if t.Entries != nil && r.Entries != *t.Entries {
		return fmt.Sprintf("%d entries, want %d", r.Entries, *t.Entries)
	}
	return ""
}

func (t Want) routeFault(route, outcome, reason string) string {
	const found = "found"
	wanted := t.Routes[route]
	if slices.Contains(t.Found, route) {
		wanted = found
	}
	switch {
	case outcome == "" || outcome != found && reason == "":
		return "lacks an outcome or a reason"
	case wanted == "" && outcome == found:
		return "is found, want anything else"
	case wanted != "" && !oneOf(outcome, wanted):
		return fmt.Sprintf("is %q for reason %q, want %s", outcome, reason, wanted)
	case t.Reasons[route] != "" && !oneOf(reason, t.Reasons[route]):
		return fmt.Sprintf("has reason %q, want %s", reason, t.Reasons[route])
	}
	return ""
}

func oneOf(got, alternatives string) bool {
	return slices.Contains(strings.Split(alternatives, "|"), got)
}

// forbiddenRequest names a reply that was asked for although it must not be.
func (c listedCase) forbiddenRequest() string {
	for _, reply := range c.neverReplies {
		if reply.used.Load() {
			return "requested " + reply.where
		}
	}
	return ""
}
