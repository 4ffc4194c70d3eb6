// Package explain puts evidence into plain words, for check, serve and the HTML report alike. It
// works from the table of routes, so a new route needs no code here.
package explain

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Try is what one try asked, and what came back.
type Try struct {
	Title string `json:"title"`
	Rows  []Row  `json:"rows,omitempty"`
}

// Row holds the steps of one route. Those of NoRoute are for nested catalogs, artifacts and the like.
type Row struct {
	Route evidence.Route `json:"-"`
	Label string         `json:"label"`
	Steps []Step         `json:"steps"`
}

// Step is one request with its redirects, or one DNS answer. It holds a site's text, not yet escaped.
type Step struct {
	Text string `json:"text"`
	// Detail is small print: the answer's media type and size, and the addresses dialled. The HTML report
	// leaves it out to stay small, since it has the whole record too.
	Detail string `json:"-"`
}

// Tries explains an observation that was collected under a method.
func Tries(o *evidence.Observation, method results.Method) []Try {
	tries, round := make([]Try, len(o.Tries)), 0
	for i := range o.Tries {
		try, where := &o.Tries[i], ""
		if try.Origin == evidence.Listed {
			round++
		} else {
			where = " at " + string(try.Origin)
		}
		title := "Try " + strconv.Itoa(round) + where + ", " + try.At.UTC().Format(time.DateTime) + " UTC"
		if try.SecondLook > 0 {
			title += " (second look)"
		}
		if try.OptedOut {
			title += ": " + Reason(evidence.OptedOut) + ", so nothing was sent to it"
		}
		tries[i] = Try{title, rows(o.Domain, try, method)}
	}
	return tries
}

func rows(domain string, try *evidence.Try, method results.Method) (all []Row) {
	var other []Step
	for route := range evidence.RouteCount {
		look := try.Look(route)
		switch {
		case !look.Made():
		case method.Tries(route) && NotAsked(try, route) != "":
			all = append(all, Row{route, route.Label(), []Step{{Text: cmp.Or(look.Document, look.Carrier).URL() + " -> " + NotAsked(try, route)}}})
		case method.Tries(route):
			all = append(all, Row{route, route.Label(), routeSteps(domain, route, look)})
		case look.Carrier != nil:
			// Such as robots.txt, read for its rules alone.
			other = append(other, readStep(look.Carrier))
		}
	}
	for route, f := range try.Fetches() {
		if route == evidence.NoRoute {
			other = append(other, fetchStep("", f))
		}
	}
	if other != nil {
		all = append(all, Row{evidence.NoRoute, "Other requests", other})
	}
	return all
}

// NotAsked explains a route's request that was never sent, and is recorded with the failure of the
// request for robots.txt. It returns "" for any other.
func NotAsked(try *evidence.Try, route evidence.Route) string {
	look := try.Look(route)
	f, robots := cmp.Or(look.Document, look.Carrier), try.Robots
	if f == nil || robots == nil || f == robots || robots.Answered() || f.Answered() || f.Failure != robots.Failure ||
		f.Failure.NamesNoHost() || slices.Contains(ownReasonsNotToAsk, f.Failure) {
		return ""
	}
	return "not asked, as the request for robots.txt failed: " + Reason(f.Failure)
}

// ownReasonsNotToAsk already say why a request was not sent.
var ownReasonsNotToAsk = []evidence.Reason{
	evidence.Excluded, evidence.TimeLimit, evidence.RetryAfter, evidence.RobotsDisallow, evidence.RobotsUnreachable,
}

func routeSteps(domain string, route evidence.Route, look evidence.Look) []Step {
	switch {
	case look.Document != nil:
		return fetchSteps("", look.Document)
	case look.Carrier != nil:
		steps := fetchSteps("", look.Carrier)
		steps[0] = carrierStep(look)
		return append(steps, pointerSteps(look.Pointers)...)
	default:
		return dnsSteps(domain, route, look.Names)
	}
}

// readStep is for the home page and robots.txt, which are read for what they point to and are not kept.
func readStep(f *evidence.Fetch) Step {
	step := fetchStep("", f)
	step.Text = strings.TrimSuffix(step.Text, ", "+kindWords[evidence.KindMarkup])
	if f.Trouble() == evidence.NoReason && f.Body.Kind == evidence.KindUnread {
		step.Text += ", read"
	}
	return step
}

func carrierStep(look evidence.Look) Step {
	step := readStep(look.Carrier)
	switch {
	case len(look.Blocks) > 0:
		step.Text += "; " + plain.Count(len(look.Blocks), "JSON-LD script") + " with an ARD identifier"
	case len(look.Pointers) == 0 && look.Carrier.Trouble() == evidence.NoReason:
		step.Text += "; " + Reason(look.Nothing)
	}
	return step
}

func pointerSteps(pointers []evidence.Pointer) (steps []Step) {
	for i := range pointers {
		steps = append(steps, fetchSteps(Pointer(&pointers[i])+": ", &pointers[i].Fetch)...)
	}
	return steps
}

// Pointer names the tag, header, line or record.
func Pointer(p *evidence.Pointer) string {
	switch p.Via {
	case evidence.ViaTag:
		return fmt.Sprintf("<link rel=%q>", p.Relation)
	case evidence.ViaHeader:
		return fmt.Sprintf("Link header, rel=%q", p.Relation)
	case evidence.ViaAgentmap:
		return "Agentmap line"
	default:
		return p.Via + " record"
	}
}

// dnsSteps gives a step to each answer that holds something, and one to all the names that hold nothing.
func dnsSteps(domain string, route evidence.Route, names []evidence.DNSName) (steps []Step) {
	var empty []string
	for _, name := range names {
		before, owner := len(steps), route.Owner(name.Label, domain)
		for _, query := range name.Queries {
			asked := query.Type + " " + cmp.Or(query.Name, owner) + " -> "
			if len(query.Records) > 0 {
				steps = append(steps, Step{Text: asked + strings.Join(query.Records, " | ")})
			} else if query.Failed() {
				steps = append(steps, Step{Text: asked + Reason(query.Failure)})
			}
		}
		if name.Wildcard {
			steps = append(steps, Step{Text: "a wildcard record at " + owner + " is ignored"})
		}
		steps = append(steps, pointerSteps(name.Pointers)...)
		if len(steps) == before {
			empty = append(empty, name.Label)
		}
	}
	if len(empty) == 0 {
		return steps
	}
	labels := strings.Join(empty, ",")
	if len(empty) > 1 {
		labels = "{" + labels + "}"
	}
	return append(steps, Step{Text: "no record at " + route.Owner(labels, domain)})
}

func fetchSteps(prefix string, f *evidence.Fetch) []Step {
	steps := []Step{fetchStep(prefix, f)}
	if f.Control != nil {
		why := "a made-up path, to rule out a catch-all: "
		if f.Denied() {
			why = "a made-up path, to see how missing files are answered: "
		}
		steps = append(steps, fetchStep(why, f.Control))
	}
	return steps
}

func fetchStep(prefix string, f *evidence.Fetch) Step {
	details := []string{f.Last().ContentType}
	if f.Body.Size > 0 {
		details = append(details, plain.Count(f.Body.Size, "byte"))
	}
	for _, hop := range f.Hops {
		if hop.Address.IsValid() {
			details = append(details, hop.Address.String())
		}
	}
	details = slices.DeleteFunc(slices.Compact(details), func(detail string) bool { return detail == "" })
	return Step{prefix + Fetch(f), strings.Join(details, " · ")}
}

// Fetch describes a fetch in one line, from the URL through each redirect to what came back.
func Fetch(f *evidence.Fetch) string {
	var line strings.Builder
	for i, hop := range f.Hops {
		place := cmp.Or(hop.URL, "(no URL)")
		// A redirect that keeps the path is shown by its host alone.
		if host := evidence.Host(place); i > 0 && strings.Replace(f.Hops[i-1].URL, evidence.Host(f.Hops[i-1].URL), host, 1) == place {
			place = host
		}
		line.WriteString(place)
		switch {
		case i == len(f.Hops)-1:
		case hop.Status == http.StatusOK:
			line.WriteString(" -> a refresh to ")
		default:
			fmt.Fprintf(&line, " -> %d to ", hop.Status)
		}
	}
	line.WriteString(" -> ")
	if trouble := f.Trouble(); trouble != evidence.NoReason {
		if status := f.Last().Status; status != 0 && trouble != evidence.HTTPStatus(status) {
			fmt.Fprintf(&line, "%d, ", status)
		}
		line.WriteString(Reason(trouble))
		if trouble == evidence.Challenge {
			line.WriteString(" (" + f.Last().Challenge + ")")
		}
		return line.String()
	}
	line.WriteString("200")
	if kindWords[f.Body.Kind] != "" {
		line.WriteString(", " + kindWords[f.Body.Kind])
	}
	return line.String()
}
