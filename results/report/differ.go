package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
)

const besideID = "beside"

// differSection shows the walk from the rule that was asked for, or else from the first published one.
func differSection(r *Report) section {
	s := section{ID: "differ", Title: "Why counts differ",
		Lead: "Published counts disagree because they ask different questions of different lists. Here is our own evidence under each rule, and in each unit."}
	own, published := r.CountingRules[:min(fixedRules, len(r.CountingRules))], r.CountingRules[min(fixedRules, len(r.CountingRules)):]
	if r.AsRule != nil {
		s.Figures = r.AsRule.figures()
	}
	s.Figures = append(s.Figures, publishedFigure(published))
	if r.AsRule == nil && len(published) > 0 {
		s.Figures = append(s.Figures, published[0].figures()...)
	}
	s.Figures = append(s.Figures, figure{ID: "rules", Title: "By rule", Label: "Rule", Columns: []string{"At least"}, ShareOf: "Of those seen", Lines: ruleLines(own)},
		unitFigure(r), templateFigure(r))
	return s
}

func ruleLines(all []RuleResult) (lines []line) {
	for _, rule := range all {
		l := line{Label: rule.Rule.Description, Missing: notMeasured + ": " + rule.Lacks}
		if e := rule.Result; e != nil {
			l = line{Label: l.Label, Counts: []int{e.Count}, Share: e.Share}
		}
		lines = append(lines, l)
	}
	return lines
}

func publishedFigure(all []RuleResult) figure {
	f := figure{ID: "published-rules", Title: "This list, counted as others count", Label: "Whose rule", Columns: []string{"At least"},
		ShareOf: "Of its denominator", Lines: ruleLines(all), Empty: "No rule was applied."}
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
	f.Note = "These are our figures, not theirs, and each rule rests on assumptions that the JSON report lists. On their own lists they found: " + strings.Join(theirs, "; ") + "."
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
	walk := figure{ID: "walk", Title: "From the rule “" + r.Rule.Description + "” to our count", Label: "One choice at a time",
		Columns: []string{"Adds", "Removes", "Divided by", "Count"}, Empty: "It was " + notMeasured + ": " + r.Lacks + "."}
	if e == nil {
		return []figure{walk}
	}
	walk.Lines = []line{countLine("By that rule", 0, 0, e.Share.Of, e.Count)}
	for _, step := range e.Walk {
		walk.Lines = append(walk.Lines, countLine(step.Description, step.Added, step.Removed, step.Share.Of, step.Count).in(toneQuiet))
	}
	last := walk.Lines[len(walk.Lines)-1].Counts
	walk.Lines = append(walk.Lines, countLine("Our count", 0, 0, last[2], last[3]))
	notes := []string{"The rule: " + r.Rule.inWords(), "What a step adds depends on the steps before it."}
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
	f := figure{ID: besideID, Title: "Their totals, and ours", Label: "Published", ShareOf: "Ours",
		Note: "Totals name no domain, so a difference may come from the list, the date or the method, and is no proof of change."}
	for _, b := range all {
		t := b.Published
		l := line{Label: "Whole list: ", Share: b.Ours}
		if t.LastRank > 0 {
			l.Label = fmt.Sprintf("Ranks %s to %s: ", plain.Number(int(max(1, t.FirstRank))), plain.Number(int(t.LastRank)))
		}
		if l.Label += t.fraction(); t.Domains > 0 {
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
	for _, f := range withoutIdleIntervals(r, []section{{Figures: r.AsRule.figures()}})[0].Figures {
		t.figure(f)
	}
	_, err := io.WriteString(w, t.String())
	return err
}
