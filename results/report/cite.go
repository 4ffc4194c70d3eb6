package report

import (
	"fmt"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
)

// methodsParagraph can stand in a paper or an article, away from the report.
func methodsParagraph(r *Report) string {
	run := &r.Run
	n, _ := r.counted()
	if n.total() == 0 {
		return r.Headline
	}
	routes := "at /.well-known/ard.json and /.well-known/ai-catalog.json"
	if r.CountedAs == results.Full {
		routes += ", and through the home page, robots.txt and DNS"
	}
	robots := "obeyed robots.txt"
	if !run.Settings.Method.ObeysRobots() {
		robots = "did not read robots.txt"
	}
	counts := "if any of these gave a manifest, valid or not"
	if r.CountedAs == results.Published {
		counts = "if either gave JSON with a list of entries, or one entry"
	}
	all := append(notices(r),
		fmt.Sprintf("We probed %s on %s %s (UTC) with ardprobe %s, looking for Agentic Resource Discovery (ARD) manifests %s.",
			plain.Count(n.total(), "site"), listName(r), dates(r), run.Version, routes),
		fmt.Sprintf("The probe followed redirects, %s, waited up to %s for each answer, and identified itself (User-Agent) as %s.", robots, run.Settings.Timeout, userAgents(r)),
		"A site counted as a publisher "+counts+". One that refused the probe or did not answer was recorded as not seen, never as a non-publisher.",
		fmt.Sprintf("We found %s; %s.", plain.Count(n.Serving, "publisher"), notLookedAt(n)))
	all = append(all, underHeadline(r)...)
	if e := r.FrameEstimate; e != nil {
		if run.List.Stratified() {
			all = append(all, fmt.Sprintf("The estimate is %s of %s (%s%s).", plain.Number(e.Count), plain.Count(e.Of, "site"), e.share().percent(), e.interval()))
		}
		all = append(all, "The estimate assumes that the unseen are like the seen; its interval is a mid-P binomial one with a finite-population correction, joined over any rank bands by MOVER.")
	}
	if !isPurposive(r) {
		all = append(all, "Shares have 95% Wilson intervals, which allow for chance alone.")
	}
	return strings.Join(append(all, "The figures describe this list, and not the whole web."), " ")
}

func citation(r *Report) string {
	kind := strings.Join(append([]string{"Data set"}, flags(r)...), ", ")
	probed := "begun " + r.Date
	if r.Totals.Domains > 0 {
		probed = "probed " + dates(r)
	}
	return fmt.Sprintf("ardprobe (%d). Who publishes ARD manifests: the list “%s”, %s [%s]. Run %d, ardprobe %s, method %s. List SHA-256 %s.",
		r.Run.Started.UTC().Year(), r.Run.List.Name, probed, kind, r.Run.ID, r.Run.Version, r.CountedAs, r.Run.List.SHA256)
}

func userAgents(r *Report) string {
	if len(r.UserAgents) < 2 {
		return r.UserAgent
	}
	return r.UserAgent + " and, for rows kept from earlier runs, " + strings.Join(r.UserAgents[1:], " or ")
}
