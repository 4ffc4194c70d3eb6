package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
)

const besideID = "beside"

// differSection shows the walk from the rule that was asked for, or else from the first published one.
func differSection(r *Report) section {
	s := section{ID: "differ", Title: "Why counts differ",
		Lead: "Others report other numbers because they probe other lists on other days, and count by other rules: where they look, " +
			"what they accept as a manifest, and whether a site that refused them counts as one that does not publish."}
	if !slices.ContainsFunc(r.CountingRules, func(rule RuleResult) bool { return rule.Result != nil && rule.Result.Count > 0 }) && r.AsRule == nil {
		s.Lead += " Here it makes no difference: no rule that we could apply finds a publisher."
		return s
	}
	own, published := r.CountingRules[:min(fixedRules, len(r.CountingRules))], r.CountingRules[min(fixedRules, len(r.CountingRules)):]
	s.Lead += spreadOf(published, r)
	if r.AsRule != nil {
		s.Figures = r.AsRule.figures()
	}
	s.Figures = append(s.Figures, publishedFigure(published))
	if r.AsRule == nil && len(published) > 0 {
		s.Figures = append(s.Figures, published[0].figures()...)
	}
	s.Figures = append(s.Figures, figure{ID: "rules", Title: "Looser and stricter rules", Label: "A site counts if it has", Folded: true,
		Columns: []string{"Found"}, ShareOf: "Of those seen in full", Note: "“Found” includes sites seen only in part, which the share leaves out.", Lines: ruleLines(own)},
		unitFigure(r), templateFigure(r))
	return s
}

// spreadOf says how far the rules alone move the count.
func spreadOf(published []RuleResult, r *Report) string {
	var counts []int
	for _, rule := range published {
		if rule.Result != nil {
			counts = append(counts, rule.Result.Count)
		}
	}
	if len(counts) == 0 || slices.Min(counts) == slices.Max(counts) {
		return ""
	}
	n, _ := r.counted()
	return fmt.Sprintf(" Applied to our own evidence, their rules find from %s to %s, where ours finds %s.",
		plain.Number(slices.Min(counts)), plain.Count(slices.Max(counts), "publisher"), plain.Number(n.Serving))
}

// fixedRuleWords stand in for descriptions that JSON must keep, and that a newcomer cannot read.
var fixedRuleWords = map[string]string{
	"any_200":              "Any answer at ard.json or ai-catalog.json, even an ordinary web page",
	"published_2026_09_04": "Any list of “entries” in either file, even of something else",
	"ard_json_alone":       "A manifest in ard.json",
	"well_known":           "A manifest in ard.json or ai-catalog.json",
	"valid_only":           "A valid manifest, with no errors",
}

func ruleLines(all []RuleResult) (lines []line) {
	for _, rule := range all {
		l := line{Label: cmp.Or(fixedRuleWords[rule.Rule.Name], rule.Rule.Description), Missing: notMeasured + ": " + rule.Lacks}
		if e := rule.Result; e != nil {
			l = line{Label: l.Label, Counts: []int{e.Count}, Share: e.Share}
		}
		lines = append(lines, l)
	}
	return lines
}

func publishedFigure(all []RuleResult) figure {
	f := figure{ID: "published-rules", Title: "Our figures for this list, counted as others count", Label: "Our count by the rule of", Columns: []string{"Found"},
		ShareOf: "As that rule divides", Lines: ruleLines(all), Empty: "No rule was applied."}
	var theirs []string
	for _, rule := range all {
		var sum Total
		for _, t := range rule.Rule.Published {
			sum.Serving, sum.Domains = sum.Serving+t.Serving, sum.Domains+t.Domains
		}
		if len(rule.Rule.Published) > 0 {
			theirs = append(theirs, rule.Rule.Description+": "+sum.fraction())
		}
	}
	f.Note = "Each line is another survey's rule, applied to our evidence: these are our figures, not theirs. A rule that divides only by the sites it could see " +
		"leaves partly seen publishers out of its share. Each rests on assumptions that the JSON report lists. " +
		"The surveys themselves reported, for other lists of real sites: " + strings.Join(theirs, "; ") + "."
	return f
}

func (t Total) fraction() string {
	if t.Domains == 0 {
		return plain.Number(t.Serving)
	}
	return newShare(t.Serving, t.Domains).fraction()
}

// Sentence gives the count in words.
func (r *RuleResult) Sentence() string {
	start := "Counted as “" + r.Rule.Description + "”: "
	if r.Rule.Unstated() {
		start = "“" + r.Rule.Description + "” states no method, so this is our own count: "
	}
	e := r.Result
	if e == nil {
		return start + "no number, since " + r.Lacks + "."
	}
	unit := strings.TrimSuffix(strings.ReplaceAll(string(cmp.Or(r.Rule.Unit, UnitHosts)), "_", " "), "s")
	return fmt.Sprintf("%sat least %s; %s (%s) among %s.", start, plain.Count(e.Count, unit), e.Share.fraction(), e.Share.percent(), denominatorWords[r.Rule.Denominator])
}

func (r *RuleResult) figures() []figure {
	e := r.Result
	walk := figure{ID: "walk", Title: "From the count by the rule of “" + r.Rule.Description + "” to ours", Label: "One choice at a time", Steps: true,
		Columns: []string{"Adds", "Removes", "Out of", "Count"}, Empty: "It was " + notMeasured + ": " + r.Lacks + "."}
	if e == nil {
		return []figure{walk}
	}
	walk.Lines = []line{countLine("By that rule", 0, 0, e.Share.Of, e.Count)}
	for _, step := range e.Walk {
		walk.Lines = append(walk.Lines, countLine(step.Description, step.Added, step.Removed, step.Share.Of, step.Count).in(toneQuiet))
	}
	last := walk.Lines[len(walk.Lines)-1].Counts
	walk.Lines = append(walk.Lines, countLine("Our count", 0, 0, last[2], last[3]))
	notes := []string{"Each step swaps one of that rule's choices for ours, and what it adds depends on the steps before it. " +
		"ard.json and ai-catalog.json are files at fixed addresses on a site; robots.txt holds its rules for crawlers; DNS is the directory of domain names.",
		"The rule: " + r.Rule.inWords()}
	if e.NotAsked > 0 {
		notes = append(notes, "It would also have asked "+plain.Count(e.NotAsked, "site")+" whose robots.txt we obeyed, so its count may be that much higher.")
	}
	if r.Rule.Source != "" {
		notes = append(notes, "Source: "+r.Rule.Source+".")
	}
	if len(r.Rule.Assumed) > 0 {
		notes = append(notes, "Assumed: "+strings.Join(r.Rule.Assumed, " "))
	}
	walk.Note = plain.Line(strings.Join(notes, " "))
	if len(e.Beside) == 0 {
		return []figure{walk}
	}
	return []figure{besideFigure(e.Beside), walk}
}

func besideFigure(all []Beside) figure {
	f := figure{ID: besideID, Title: "Their totals, and ours", Label: "Published", ShareOf: "Ours", AllowsForBands: true,
		Note: "Totals name no domain, so a difference may come from the list, the date or the method, and is no proof of change."}
	for _, b := range all {
		t := b.Published
		l := line{Label: "Whole list: ", Share: b.Ours}
		if t.LastRank > 0 {
			l.Label = fmt.Sprintf("Ranks %s to %s: ", plain.Number(int(max(1, t.FirstRank))), plain.Number(int(t.LastRank)))
		}
		l.Label += t.fraction()
		if t.Domains > 0 {
			l.Label += " (" + newShare(t.Serving, t.Domains).percent() + ")"
		}
		if b.Ours.Of == 0 {
			l.Missing = notMeasured + ": our list has no such domain"
		}
		if b.Weighted != nil {
			l.Share.Estimate, f.ShareOf = b.Weighted, "Our sample (share weighted by band)"
		}
		f.Lines = append(f.Lines, l)
	}
	return f
}

// WriteRuleText writes the count by the rule that was asked for, beside what was published.
func WriteRuleText(w io.Writer, r *Report) error {
	var t text
	t.opening(r)
	for _, f := range hideMeaninglessIntervals(r, []section{{Figures: r.AsRule.figures()}})[0].Figures {
		t.figure(f)
	}
	_, err := io.WriteString(w, t.String())
	return err
}
