package report

import (
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/quality"
)

var trustLabels = [quality.StepCount]string{
	"Declares an identity", "It is of the publisher's domain", "It resolves", "It has a key", "A signature verifies",
}

// trustFigures has no figure for a run that did not look.
func trustFigures(r *Report) []figure {
	if r.Trust == nil {
		return nil
	}
	f := figure{ID: "trust", Title: "Steps of trust", Label: "Step", Columns: []string{"Claims that pass", "Publishers in doubt"}, ShareOf: "Publishers, of checked",
		Note: "A claim names who stands behind an entry or a manifest, and its identity resolves if the document with its keys can be fetched. " +
			"A publisher passes a step if one claim in its own name passes that step and all before it. " +
			"One is in doubt, and left out of the share, if a claim could be neither confirmed nor refuted."}
	if n := r.Trust.OthersClaims; n > 0 {
		f.Note += " Left out: " + plain.Count(n, "claim") + " in another site's name."
	}
	if r.Run.Versions() != quality.Versions() {
		f.Note += " The steps are judged by today's rules, so the last may differ from the run's own checks."
	}
	for step, s := range r.Trust.Steps {
		f.Lines = append(f.Lines, line{Label: trustLabels[step], Counts: []int{s.Claims, s.Unverifiable}, Share: s.Publishers})
	}
	return []figure{f}
}

func driftFigures(r *Report) []figure {
	d := r.Drift
	if d == nil {
		return nil
	}
	f := figure{ID: "drift", Title: "Paid routes that differ between x402 and OpenAPI", Label: "A paid route is", Columns: []string{"Routes"}, ShareOf: "Sites, of compared",
		Note:  "A site can list what it sells in both files. Every site on which both were found is compared, whether or not it publishes a manifest.",
		Empty: "No site had both files."}
	if d.TooLarge > 0 {
		f.Empty = "Left out: " + plain.Count(d.TooLarge, "site") + " with files too large to compare."
		f.Note += " " + f.Empty
	}
	if d.Domains.Of > 0 {
		f.Lines = []line{
			{Label: "In only one of the files", Counts: []int{d.OnlyX402.Routes + d.OnlyOpenAPI.Routes}, Share: d.Domains},
			{Label: "Only in the x402 list", Counts: []int{d.OnlyX402.Routes}, Share: d.OnlyX402.Domains},
			{Label: "Only in the OpenAPI file", Counts: []int{d.OnlyOpenAPI.Routes}, Share: d.OnlyOpenAPI.Domains},
		}
	}
	return []figure{f}
}
