package check

import (
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

// addSite explains a site that is not simply at the name that was checked.
func (r *Report) addSite(o *evidence.Observation, row *results.Row) {
	site := results.FindSite(o, results.Full)
	switch {
	case site.PlainHTTP && slices.Contains(row.Outcomes[:], results.Broken):
		r.errorf("no-https", r.Domain, "a manifest is served over plain HTTP only, and clients require HTTPS; serve the site on port 443 too")
	case site.PlainHTTP:
		r.errorf("no-https", r.Domain, "port 443 refuses, so the site has plain HTTP only, and clients require HTTPS; serve it on port 443, with a manifest")
	case row.Host != "" && o.Down(evidence.Listed):
		r.warnf("other-host", r.Domain, "the site is at %s, since %s gives none (%s); make that name work too, and redirect each path to the same path there",
			row.Host, r.Domain, explain.Reason(o.Tries[0].Home.Trouble()))
	case row.Status == results.StatusServing && !slices.ContainsFunc(row.Sources, func(s results.Source) bool { return !s.OtherHost }):
		r.warnf("other-host", r.Domain, "the manifest is found only by asking %s, where the home page leads; redirect each path of %s to the same path there",
			row.Host, r.Domain)
	}
	if row.Reasons[evidence.Link] == evidence.OtherSite && row.Status != results.StatusServing {
		r.warnf("other-site", r.Domain, "the home page leads to another site, whose links and entries are not this domain's; to be an alias of that site, redirect each path to the same path there")
	}
}
