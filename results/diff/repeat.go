package diff

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
)

// List returns the domains that the report counts, as a list that can be read any number of times.
func (f *File) List() (domains.Source, error) {
	r := &f.report
	switch {
	case f.builtIn:
		return domains.BuiltIn(), nil
	case r.NamesOmitted:
		return domains.Source{}, fmt.Errorf("%s is too long to name its domains: give its list after it, which was %s",
			f.name, strings.TrimSpace(r.Run.List.Name+" "+r.Run.List.Selection))
	}
	names := make([]string, len(r.Serving))
	for i, serving := range r.Serving {
		names[i] = serving.Domain
	}
	lines := strings.Join(slices.Concat(names, r.NotServing, r.Unknown, r.NoSite, r.OptedOut), "\n")
	return domains.Source{Name: f.name, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(lines)), nil }}, nil
}

// CheckList reads a list, and fails unless it is the very one that the report counts.
func (f *File) CheckList(ctx context.Context, sources []domains.Source, options domains.Options) error {
	if f.Run() == nil {
		return fmt.Errorf("%s names its own domains: give no list", f.name)
	}
	sum, want := sha256.New(), f.Run().List
	var line []byte
	summary, err := domains.Read(ctx, sources, options, func(entry domains.Entry) error {
		line = results.AppendListLine(line[:0], entry.Name, entry.Rank)
		sum.Write(line)
		return nil
	})
	if err == nil && evidence.Digest(sum.Sum(nil)) != want.SHA256 {
		err = fmt.Errorf("these %d domains differ in names, order or ranks from the %d of %s, whose list was %s",
			summary.Emitted, want.Size, f.name, strings.TrimSpace(want.Name+" "+want.Selection))
	}
	return err
}

// Repeat is a published count against the same count made again.
type Repeat struct {
	*Diff
	// ByRule is nil until AddRule.
	ByRule *report.RuleResult `json:"by_rule,omitempty"`
	// AllRoutes is nil until AddAllRoutes.
	AllRoutes *AllRoutes `json:"all_routes,omitempty"`
}

// AllRoutes is what a look by every route adds to a count of the two paths.
type AllRoutes struct {
	Count
	// Beyond are the domains that serve and are not in the repeated count, and Also those in it that
	// use other routes too. Lost are in it, and not serving by the full method's stricter rules.
	Beyond []Finding `json:"beyond"`
	Also   []Finding `json:"also"`
	Lost   []Finding `json:"lost"`
}

// Finding is what the look by every route says of one domain.
type Finding struct {
	Domain string `json:"domain"`
	*State
}

// AddAllRoutes sets a run of the method Full beside the repeated count, which has the same list.
func (r *Repeat) AddAllRoutes(ctx context.Context, repeated, full Side) error {
	all := &AllRoutes{Count: full.about().Count, Beyond: []Finding{}, Also: []Finding{}, Lost: []Finding{}}
	counted, found := map[string]*State{}, map[string]*State{}
	err := repeated.read(ctx, r.Method, func(_ string, status results.Status) bool { return status == results.StatusServing }, counted)
	if err != nil {
		return err
	}
	err = full.read(ctx, results.Full, func(domain string, status results.Status) bool {
		all.see(status)
		return status == results.StatusServing || counted[domain] != nil
	}, found)
	if err != nil {
		return err
	}
	all.countPaths(found)
	for _, domain := range slices.Sorted(maps.Keys(found)) {
		switch f := (Finding{domain, found[domain]}); {
		case counted[domain] == nil:
			all.Beyond = append(all.Beyond, f)
		case f.Status != results.StatusServing:
			all.Lost = append(all.Lost, f)
		case slices.ContainsFunc(f.Routes, func(route evidence.Route) bool { return !r.Method.Tries(route) }):
			all.Also = append(all.Also, f)
		}
	}
	r.AllRoutes = all
	return nil
}

// WriteText writes the comparison for a terminal.
func (r *Repeat) WriteText(w io.Writer) error {
	err := r.writeText(w, "Published", "Now")
	if err == nil && r.ByRule != nil {
		_, err = fmt.Fprintf(w, "\n%s\n", plain.Line(r.ByRule.Sentence()))
	}
	if err != nil || r.AllRoutes == nil {
		return err
	}
	var out strings.Builder
	all := r.AllRoutes
	fmt.Fprintf(&out, "\nBy all routes: %s\n", all.Count)
	if len(all.Beyond) == 0 {
		out.WriteString("The other routes find no further publisher.\n")
	}
	section := func(heading string, findings []Finding) {
		if len(findings) > 0 {
			fmt.Fprintf(&out, "\n%s (%d)\n", heading, len(findings))
		}
		for _, f := range findings {
			fmt.Fprintf(&out, "  %s: %s\n", plain.Line(f.Domain), f.State)
		}
	}
	section("Serving, and not in the count above", all.Beyond)
	section("In the count above, and using other routes too", all.Also)
	section("In the count above, and not by the full method, which obeys robots.txt and asks for ARD entries", all.Lost)
	_, err = io.WriteString(w, out.String())
	return err
}
