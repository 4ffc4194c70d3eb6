package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/internal/enum"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/explain"
)

// section is a part of the report as people read it. Text and HTML show the same sections.
type section struct {
	ID, Title, Lead string
	Figures         []figure
}

// figure is a table whose lines may each end in a share.
type figure struct {
	ID, Title, Note string
	// Label heads the lines' labels, Columns their counts, and ShareOf, if set, their shares.
	Label   string
	Columns []string
	ShareOf string
	Lines   []line
	// Empty is said when there are no lines.
	Empty string
	// Series says that the lines follow one another in time, and are enough to draw as such.
	Series bool
	// Curve, if set, draws the lines' shares as a line chart.
	Curve *curve
	// Plain asks for no bars.
	Plain bool
	// NoInterval says that chance has no part in the shares.
	NoInterval bool
}

type line struct {
	Label  string
	Counts []int
	Share  Share
	// Missing stands in the place of the numbers, and says why there are none.
	Missing string
	Tone    tone
}

// tone colours a line's bar by what it counts. The zero tone is for publishing.
type tone string

const (
	toneUnseen tone = "unseen"
	toneQuiet  tone = "quiet"
)

func (l line) in(t tone) line {
	l.Tone = t
	return l
}

// shownLabels is the number of TLDs, types, findings and the like that people are shown. JSON has more.
const shownLabels = 12

// fewHours read better as a table than as a chart over time.
const fewHours = 6

func sections(r *Report) []section {
	return withoutIdleIntervals(r, append(append(breakdownSections(r), claimSections(r)...), []section{
		{"routes", "How sites publish",
			"Each route has its own denominator: the domains on which it gave a conclusive answer.",
			routeFigures(r)},
		{"who", "Who publishes", "Shares are of the domains in each group that were seen on every route tried.", []figure{
			groupFigure("rank", "By rank", "Rank", r.Ranks, "The list has no ranks."),
			groupFigure("tld", "By top-level domain", "TLD", foldGroups(r.TLDs, shownLabels), "No domain has been probed."),
		}},
		{"seen", "What the probe could see",
			"A site that blocked the probe or did not answer may or may not publish. It is never counted as one that does not.",
			append(coverageFigures(r), secondLookFigures(r)...)},
		differSection(r),
		{"what", "What they publish", "Serving a manifest says nothing of whether it is valid, or can be trusted.", []figure{
			ladderFigure(r), findingFigure(r),
			typeFigure("types", "Entry types, normalised", r.Types.Normalised),
			typeFigure("raw-types", "Entry types, as written", r.Types.Raw),
			siblingFigure(r),
		}},
		growthSection(r),
	}...))
}

func coverageFigures(r *Report) []figure {
	n := r.AllRoutes.Statuses
	named := func(shares []Named, label func(string) string) (lines []line) {
		for _, share := range shares {
			lines = append(lines, line{Label: label(share.Name), Share: share.Share, Tone: toneUnseen})
		}
		return lines
	}
	hour := strings.NewReplacer("T", " ", ":00Z", "").Replace
	const none = "No domain has been probed."
	return []figure{
		{ID: "status", Title: "Every domain probed", Label: "Status", Columns: []string{"Domains"}, Lines: []line{
			countLine("Serving", n.Serving), countLine("Not serving", n.NotServing).in(toneQuiet), countLine("Could not be seen", n.Unknown).in(toneUnseen),
			countLine("No website", n.NoSite).in(toneQuiet), countLine("Opted out", n.OptedOut).in(toneQuiet),
		}},
		{ID: "unseen-reason", Title: "Not seen, by reason", Label: "Reason", ShareOf: "Not seen, of probed",
			Lines: named(r.Unseen.ByReason, strings.Clone), Empty: "No domain went unseen."},
		{ID: "unseen-hour", Title: "Not seen, by hour", Label: "Hour (UTC)", ShareOf: "Not seen, of probed",
			Lines: named(r.Unseen.ByHour, hour), Empty: none, Series: len(r.Unseen.ByHour) > fewHours},
		{ID: "unseen-worker", Title: "Not seen, by worker", Label: "Worker", ShareOf: "Not seen, of probed",
			Lines: named(r.Unseen.ByWorker, strings.Clone), Empty: none},
	}
}

func countLine(label string, counts ...int) line { return line{Label: label, Counts: counts} }

func unitFigure(r *Report) figure {
	u := r.Units
	return figure{ID: "units", Title: "By unit", Label: "Unit", Columns: []string{"Count"},
		Note: "Independent publishers counts each registrable domain once, a redirect as its target, a copy as its original and each template once.",
		Lines: []line{
			countLine("Hosts", u.Hosts),
			countLine("Hosts that only redirect to another site", u.Redirecting).in(toneQuiet),
			countLine("Hosts that only serve a template", u.Templated).in(toneQuiet),
			countLine("Hosts that only copy another site", u.Copying).in(toneQuiet),
			countLine("Registrable domains", u.RegistrableDomains),
			countLine("Independent publishers", u.Independent),
			countLine("Distinct documents", u.Documents),
			countLine("Distinct entries", u.Entries),
		}}
}

func templateFigure(r *Report) figure {
	f := figure{ID: "templates", Title: "Templates", Label: "Served by", Columns: []string{"Entries", "Sites"},
		Note:  fmt.Sprintf("A template is one document on %d or more sites, apart from each site's own name and any number.", templateSites) + leftOut(len(r.Templates)),
		Empty: "No template was found."}
	for _, t := range shown(r.Templates) {
		label := strings.Join(t.Examples, ", ")
		if t.Sites > len(t.Examples) {
			label += " and others"
		}
		f.Lines = append(f.Lines, countLine(label, t.Entries, t.Sites))
	}
	return f
}

func shown[T any](all []T) []T { return all[:min(len(all), shownLabels)] }

func leftOut(all int) string {
	if all <= shownLabels {
		return ""
	}
	return fmt.Sprintf(" These are the commonest %d of %s; the JSON report has them all.", shownLabels, plain.Number(all))
}

func routeFigures(r *Report) []figure {
	untried := notMeasured + ": not part of the method " + r.CountedAs.String()
	routes := figure{ID: "by-route", Title: "By route", Label: "Route", Columns: []string{"Broken", "Not seen"}, ShareOf: "Found, of seen",
		Note: "Broken: the site tries to publish this way, and it does not work."}
	for _, route := range r.Routes {
		l := line{Label: route.Route.Title(), Missing: untried}
		if r.CountedAs.Tries(route.Route) {
			l = line{Label: l.Label, Counts: []int{route.Broken, route.Unknown}, Share: route.Share}
		}
		routes.Lines = append(routes.Lines, l)
	}
	overlap := figure{ID: "overlap", Title: "Routes used together", Label: "Exactly these routes", ShareOf: "Publishers",
		Note: "Among publishers seen on every route tried." + leftOut(len(r.Overlap)), Empty: "No publisher was seen on every route."}
	for _, o := range shown(r.Overlap) {
		overlap.Lines = append(overlap.Lines, line{Label: enum.Join(o.Routes, " + "), Share: o.Share})
	}
	paths := figure{ID: "paths", Title: "New path and old", Label: "Path", ShareOf: "Publishers",
		Note: "Among publishers at a well-known path, where both paths were seen.", Lines: r.Paths.lines("ard.json only", "Both", "ai-catalog.json only")}
	relations := figure{ID: "relations", Title: "New link relation and old", Label: "Relation", ShareOf: "Publishers",
		Note: "Among publishers by link.", Empty: "Links were " + untried + "."}
	if r.Relations != nil {
		relations.Lines = r.Relations.lines(`rel="ard"`, "Both", `rel="ai-catalog"`)
	}
	return []figure{routes, overlap, paths, relations}
}

func (s *Split) lines(current, both, older string) []line {
	return []line{{Label: current, Share: s.NewOnly}, {Label: both, Share: s.Both}, {Label: older, Share: s.OldOnly}}
}

func groupFigure(id, title, label string, groups []Group, empty string) figure {
	f := figure{ID: id, Title: title, Label: label, Columns: []string{"Domains", "Serving", "Not seen"}, ShareOf: "Of those seen", Empty: empty}
	for _, g := range groups {
		f.Lines = append(f.Lines, line{Label: g.Name, Counts: []int{g.Domains, g.Serving, g.Unknown}, Share: g.Adoption})
	}
	return f
}

func ladderFigure(r *Report) figure {
	f := figure{ID: "ladder", Title: "The adoption ladder", Label: "Rung", Columns: []string{"Unverifiable", "Not measured"},
		ShareOf: "Passed, of graded", Note: "Each publisher is graded on each rung by itself."}
	for _, rung := range r.Quality.Ladder {
		l := line{Label: explain.Rung(rung.Rung), Missing: notMeasured}
		if rung.Passed+rung.Failed+rung.Unverifiable > 0 {
			l = line{Label: l.Label, Counts: []int{rung.Unverifiable, rung.NotMeasured}, Share: rung.Share}
		}
		f.Lines = append(f.Lines, l)
	}
	return f
}

func findingFigure(r *Report) figure {
	f := figure{ID: "findings", Title: "The commonest findings", Label: "Finding", Columns: []string{"Occurrences"}, ShareOf: "Publishers",
		Note: "Among publishers whose documents were validated." + leftOut(len(r.Quality.Findings)), Empty: "The validator found nothing."}
	if r.Quality.Validated == 0 {
		f.Empty = "Findings were " + notMeasured + ": no document was validated."
	}
	for _, finding := range shown(r.Quality.Findings) {
		f.Lines = append(f.Lines, line{Label: finding.Code, Counts: []int{finding.Occurrences}, Share: finding.Publishers})
	}
	return f
}

func typeFigure(id, title string, types []Count) figure {
	f := figure{ID: id, Title: title, Label: "Type", Columns: []string{"Distinct entries"}, Empty: "No entry was found."}
	for _, t := range foldCounts(types, shownLabels) {
		f.Lines = append(f.Lines, countLine(cmp.Or(t.Name, "(no type)"), t.Count))
	}
	return f
}

func siblingFigure(r *Report) figure {
	f := figure{ID: "siblings", Title: "Sibling documents", Label: "Document", Columns: []string{"On ARD publishers"}, ShareOf: "Found, of seen",
		Empty: "Sibling documents were " + notMeasured + "."}
	for _, s := range r.Siblings {
		f.Lines = append(f.Lines, line{Label: s.Kind, Counts: []int{s.AmongPublishers.Count}, Share: s.Share})
	}
	return f
}

// fact is one line of the run's record.
type fact struct{ Name, Value string }

func facts(r *Report) []fact {
	run := &r.Run
	finished := "not yet"
	if !run.Partial() {
		finished = run.Finished.UTC().Format(time.RFC3339)
	}
	all := []fact{
		{"Run", fmt.Sprint(run.ID)},
		{"Method", run.Settings.Method.String()},
		{"List", strings.TrimSpace(run.List.Name+" "+run.ListNote()) + ", " + plain.Count(run.List.Size, "domain")},
		{"List SHA-256", run.List.SHA256.String()},
	}
	if run.List.RankBuckets {
		all = append(all, fact{"Ranks", "buckets, as in CrUX: 1,000 means somewhere in the top 1,000"})
	}
	for _, source := range run.List.Sources {
		all = append(all, fact{"List source", source.Name + ", SHA-256 " + source.SHA256.String()})
		for _, note := range source.Notes {
			all = append(all, fact{"List note", note})
		}
	}
	return append(all,
		fact{"Started", run.Started.UTC().Format(time.RFC3339)},
		fact{"Finished", finished},
		fact{"User-Agent", r.UserAgent},
		fact{"Resolvers", cmp.Or(strings.Join(run.Resolvers, ", "), "not recorded")},
		fact{"Program", fmt.Sprintf("ardprobe %s, %s", run.Version, run.Versions())},
	)
}
