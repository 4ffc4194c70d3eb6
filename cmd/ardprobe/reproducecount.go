package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/diff"
	"github.com/ardprobe/ardprobe/results/report"
)

// publishedCount either names its domains, or has only totals.
type publishedCount struct {
	named  *diff.File
	totals *report.CountingRule
}

// openPublished takes as, if not empty, for the rule of a count that states none.
func openPublished(ctx context.Context, args []string, as string) (count publishedCount, err error) {
	if count, err = readPublished(ctx, args); err != nil {
		return count, err
	}
	switch {
	case count.named != nil && count.named.Simulated():
		return count, fmt.Errorf("%s counts a simulated web, whose sites do not exist: 'ardprobe demo' repeats it", args[0])
	case count.totals != nil && len(args) < 2:
		return count, fmt.Errorf("%s names no domains: give a LIST to probe after it, such as tranco:1000000 --sample-per-band 1000. "+
			"'ardprobe report --as RULE' sets a stored run beside a rule's totals", args[0])
	case as == "":
		return count, nil
	}
	rule, err := openRule(as)
	if err != nil {
		return count, err
	}
	if count.named != nil {
		return count, count.named.CountedAs(rule)
	}
	count.totals.Choices, count.totals.Assumed = rule.Choices, rule.Assumed
	return count, nil
}

func readPublished(ctx context.Context, args []string) (count publishedCount, err error) {
	if len(args) == 0 || args[0] == "agenticresources.dev" && len(args) == 1 {
		count.named, err = diff.Published(ctx)
		return count, err
	}
	if count.totals = report.BuiltInRule(args[0]); count.totals != nil {
		return count, nil
	}
	count.named, err = readReport(args[0])
	var only *diff.TotalsOnly
	switch {
	case errors.As(err, &only):
		count.totals, err = &only.Rule, only.Rule.Check()
	case errors.Is(err, os.ErrNotExist):
		_, err = openRule(args[0])
	case errors.Is(err, diff.ErrNotReport):
		reportErr := err
		if count.totals, err = openRule(args[0]); err != nil {
			err = fmt.Errorf("%w\n%w", reportErr, err)
		}
	}
	if count.totals != nil && count.totals.Unstated() {
		count.totals.Assumed = append(count.totals.Assumed, "Nothing. It states no method, so ours is our own count, and no repeat of theirs.")
	}
	return count, err
}

// reproduce returns the comparison even if what comes after it fails.
func (p *probing) reproduce(ctx context.Context, published *diff.File) (*diff.Repeat, error) {
	// Its two runs have one list and different methods, so an unfinished one must not block the other.
	p.Settings.Method, p.Start = published.Method(), coordinator.ResumeOrNew
	first, reportErr := p.probe(ctx)
	if first.Run == nil || first.Run.Partial() {
		return nil, reportErr
	}
	repeated := diff.OfRun(first.Store, first.Run)
	d, err := diff.Compare(ctx, published, repeated, diff.Options{Repeat: true})
	if err != nil {
		return nil, unfinished(err)
	}
	repeat := &diff.Repeat{Diff: d}
	if rule := published.Rule(); rule != nil {
		counted, err := report.Build(ctx, first.Store, first.Run, report.Options{As: rule})
		if err != nil {
			return nil, unfinished(err)
		}
		repeat.AddRule(counted.AsRule)
	}
	if reportErr != nil {
		return repeat, reportErr
	}
	fmt.Fprintf(p.console, "The repeated count, with its evidence: %[1]s.html and %[1]s.json\n", plain.Line(first.ReportStem))
	if p.Settings.Method == results.Full {
		return repeat, nil
	}
	p.Settings.Method, p.SkipReport = results.Full, true
	second, err := p.probe(ctx)
	if err != nil {
		return repeat, err
	}
	return repeat, unfinished(repeat.AddAllRoutes(ctx, repeated, diff.OfRun(second.Store, second.Run)))
}

// reproduceTotals probes by every route, so that the walk from the rule ends at our usual count.
func (p *probing) reproduceTotals(cmd *cobra.Command, rule *report.CountingRule, out string, asJSON bool) error {
	p.Settings.Method, p.Start = results.Full, coordinator.ResumeOrNew
	done, reportErr := p.probe(cmd.Context())
	if done.Run == nil || done.Run.Partial() {
		return reportErr
	}
	r, err := report.Build(cmd.Context(), done.Store, done.Run, report.Options{As: rule})
	if err != nil {
		return unfinished(err)
	}
	write := report.WriteRuleText
	if asJSON {
		write = report.WriteJSON
	}
	return cmp.Or(writeOutput(cmd, out, func(w io.Writer) error { return unfinished(write(w, r)) }), reportErr)
}
