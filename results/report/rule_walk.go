package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// WalkStep replaces one of a rule's choices by ours, on top of the steps before it.
type WalkStep struct {
	// Choice is the field of the rule that changes.
	Choice      string `json:"choice"`
	Description string `json:"description"`
	Added       int    `json:"added"`
	Removed     int    `json:"removed"`
	// Count and Share are those after the step.
	Count int   `json:"count"`
	Share Share `json:"share"`
}

// stepCounter counts by a rule in which the steps so far have replaced some choices by ours.
type stepCounter struct {
	Choices
	choice, description string
	added, removed      int
	hostCount
}

// stepsOf returns the rule's own choices, and then one step for each that differs from those of method.
func stepsOf(c Choices, run *results.Run, method results.Method) []stepCounter {
	steps := []stepCounter{{Choices: c}}
	addStep := func(differs bool, choice, description string, change func()) {
		change()
		if differs {
			steps = append(steps, stepCounter{Choices: c, choice: choice, description: description})
		}
	}
	ourBody, ourTest := BodyManifest, "Count ARD manifests"
	if method == results.Published {
		ourBody, ourTest = BodyEntriesOrEntry, "Count "+bodyWords[BodyEntriesOrEntry]
	}
	addStep(c.Unit != "" && c.Unit != UnitHosts, "unit", "Count each site, in place of "+strings.ReplaceAll(string(c.Unit), "_", " "), func() { c.Unit = "" })
	addStep(c.Body != "" && c.Body != ourBody, "body", ourTest+", in place of "+bodyWords[c.Body], func() { c.Body = "" })
	addStep(c.ContentType != "", "content_type", "Accept any content type", func() { c.ContentType = "" })
	addStep(c.MaxRedirects != nil, "max_redirects", "Follow redirects as we do", func() { c.MaxRedirects = nil })
	addStep(c.HTTPSOnly, "https_only", "Allow a step over plain HTTP", func() { c.HTTPSOnly = false })
	addStep(c.LinkRelation != "", "link_relation", "Accept links under the new name and the old", func() { c.LinkRelation = "" })
	addStep(c.DNSLabel != "" || c.DNSType != "", "dns_label", "Accept every kind of DNS record", func() { c.DNSLabel, c.DNSType = "", "" })
	if c.Paths != nil {
		for _, route := range []evidence.Route{evidence.ARDJSON, evidence.AICatalogJSON} {
			addStep(!slices.Contains(c.Paths, route), "paths", "Also ask for "+route.Label(), func() { c.Paths = append(slices.Clip(c.Paths), route) })
		}
	}
	addStep(c.Paths != nil && c.routes() != run.Routes()&method.Routes(), "paths", "Also read the home page, robots.txt and DNS", func() { c.Paths = nil })
	addStep(c.Host == HostListed && (method == results.Full || run.List.Subdomains() != nil), "host", "Also ask the site's other hosts, such as www", func() { c.Host = "" })
	addStep(c.Robots == RobotsIgnore && run.Settings.Method.ObeysRobots(), "robots", "Obey robots.txt (its effect was not measured)", func() { c.Robots = "" })
	addStep(c.Denominator != "" && c.Denominator != OfSeen, "denominator", "Divide by the sites seen in full", func() { c.Denominator = "" })
	return steps
}

var bodyWords = map[BodyTest]string{
	"":                 "what we count",
	BodyAnything:       "any answer with status 200",
	BodyEntriesOrEntry: "any JSON with entries",
	BodyEntriesArray:   "any JSON with an entries array",
	BodyOneOrMore:      "any JSON with an entries array that is not empty",
	BodyManifest:       "an ARD manifest",
	BodyValid:          "valid manifests only",
}

var denominatorWords = map[Denominator]string{
	"":           "the sites seen in full",
	OfSeen:       "the sites seen in full",
	OfList:       "all sites probed",
	OfAnswered:   "the sites that answered",
	OfNotRefused: "the sites that answered and did not refuse",
}

func (c *Choices) inWords() string {
	asks := "every route that we try"
	if c.Paths != nil {
		var labels []string
		for route := range c.routes().All() {
			labels = append(labels, route.Label())
		}
		asks = strings.Join(labels, ", ")
	}
	words := []string{"Asks " + asks}
	add := func(applies bool, text string) {
		if applies {
			words = append(words, text)
		}
	}
	add(c.Host == HostListed, "at the listed name only")
	add(c.LinkRelation != "", fmt.Sprintf("links with rel=%q only", c.LinkRelation))
	add(c.DNSLabel+c.DNSType != "", "DNS by "+strings.TrimSpace(c.DNSLabel+" "+c.DNSType)+" only")
	if c.MaxRedirects != nil {
		add(true, "follows at most "+plain.Count(*c.MaxRedirects, "redirect"))
	}
	add(c.HTTPSOnly, "HTTPS only")
	add(c.Robots != "", string(c.Robots)+"s robots.txt")
	add(c.ContentType != "", fmt.Sprintf("needs %q in the content type", c.ContentType))
	add(true, "counts "+bodyWords[c.Body])
	add(c.Unit != "" && c.Unit != UnitHosts, "as "+strings.ReplaceAll(string(c.Unit), "_", " "))
	return strings.Join(words, "; ") + "; divides by " + denominatorWords[c.Denominator] + "."
}
