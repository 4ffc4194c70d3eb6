package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

// shownLabels is the number of TLDs, types, findings and the like that people are shown. JSON has more.
const shownLabels = 12

// fewHours read better as a table than as a chart over time.
const fewHours = 6

// shownTLDs is the most TLDs that people are shown, if that many have a publisher.
const shownTLDs = 30

const noneProbed = "No site has been probed."

// sections answers the reader's questions first.
func sections(r *Report) []section {
	all := slices.Concat([]section{howManySection(r)}, breakdownSections(r), claimSections(r), []section{
		differSection(r), whoSection(r),
	}, findSections(r), []section{
		growthSection(r),
		{ID: "routes", Title: "How sites publish", Folded: true, Figures: routeFigures(r),
			Lead: "A route is one way to publish. Each route's share is of the sites on which it gave a clear yes or no."},
		{ID: "what", Title: "What they publish", Folded: true,
			Lead: "Publishing a manifest says nothing of whether it is valid, or can be trusted. An entry is one agent, tool or API in a manifest.",
			Figures: slices.Concat([]figure{ladderFigure(r)}, trustFigures(r), findingFigures(r), []figure{
				typeFigure("types", "Kinds of entry, with spellings merged", r.Types.Normalised),
				typeFigure("raw-types", "Kinds of entry, as written", r.Types.Raw),
				siblingFigure(r),
			}, driftFigures(r))},
		{ID: "seen", Title: "What we could not see", Folded: true, Figures: append(coverageFigures(r), secondLookFigures(r)...),
			Lead: "A site that refused us or did not answer may or may not publish. It is never counted as one that does not."},
	})
	for _, s := range all {
		for i := range s.Figures {
			s.Figures[i].dropIfBlank()
		}
	}
	return hideMeaninglessIntervals(r, all)
}

// dropIfBlank empties a table in which every share is of nothing.
func (f *figure) dropIfBlank() {
	hasNews := func(l line) bool {
		return l.Share.Of > 0 || l.Missing != "" || slices.ContainsFunc(l.Counts, func(n int) bool { return n > 0 })
	}
	if f.ShareOf != "" && len(f.Lines) > 0 && !slices.ContainsFunc(f.Lines, hasNews) {
		f.Lines, f.Empty = nil, "There is nothing to count here."
	}
}

func whoSection(r *Report) section {
	s := section{ID: "who", Title: "Who publishes?", Lead: groupLead}
	if len(r.Publishers) == 0 {
		s.Lead = "No publisher was found, so there are no groups to compare."
		return s
	}
	if len(r.Ranks) > 0 {
		f := groupFigure("rank", "By rank on the list", "Rank", r.Ranks, "")
		f.AllowsForBands = true
		s.Figures = append(s.Figures, f)
	}
	publishing := 0
	for _, g := range r.TLDsByPublishers {
		publishing += min(g.Serving, 1)
	}
	groups := foldGroups(r.TLDsByPublishers, min(max(publishing, shownLabels), shownTLDs))
	tlds := groupFigure("tld", "By top-level domain (TLD), the ending of the name", "TLD", groups, noneProbed)
	tlds.Note = strings.TrimSpace("Those with the most publishers come first. " + tlds.Note)
	s.Figures = append(s.Figures, tlds)
	return s
}

const groupLead = "Each share is of the sites in that group that were seen in full."

func coverageFigures(r *Report) []figure {
	named := func(shares []Named, label func(string) string) (lines []line) {
		for _, share := range shares {
			lines = append(lines, line{Label: label(share.Name), Share: share.Share, Tone: toneUnseen})
		}
		return lines
	}
	hour := strings.NewReplacer("T", " ", ":00Z", "").Replace
	obstacle := func(code string) string {
		var reason evidence.Reason
		if reason.UnmarshalText([]byte(code)) != nil {
			return code
		}
		return capital(explain.Obstacle(reason))
	}
	return []figure{
		{ID: "unseen-reason", Title: "Not seen, by reason", Label: "Reason", ShareOf: "Not seen, of probed",
			Lines: named(r.Unseen.ByReason, obstacle), Empty: "No site went unseen."},
		{ID: "unseen-hour", Title: "Not seen, by hour", Label: "Hour (UTC)", ShareOf: "Not seen, of probed",
			Lines: named(r.Unseen.ByHour, hour), Empty: noneProbed, Series: len(r.Unseen.ByHour) > fewHours},
		{ID: "unseen-worker", Title: "Not seen, by worker", Label: "Worker", ShareOf: "Not seen, of probed",
			Lines: named(r.Unseen.ByWorker, strings.Clone), Empty: noneProbed,
			Note: "A worker is one of our probing processes. If one misses far more than the others, the fault is probably ours."},
	}
}

// capital is for our own words, which start with an ASCII letter.
func capital(words string) string { return strings.ToUpper(words[:1]) + words[1:] }

func countLine(label string, counts ...int) line { return line{Label: label, Counts: counts} }

func unitFigure(r *Report) figure {
	u := r.Units
	hosts := capital(hostWord(r)) + "s"
	return figure{ID: "units", Title: "What is counted", Label: "Unit", Columns: []string{"Count"}, Folded: true,
		Note: "A registered domain joins names such as example.com and docs.example.com. Independent publishers counts each of those once, " +
			"a redirect as its target, a copy as its original and each template once. An entry is one agent, tool or API in a manifest.",
		Lines: []line{
			countLine(hosts+" that publish", u.Hosts),
			countLine("Of those, only by a redirect to another site", u.Redirecting).in(toneQuiet),
			countLine("Of those, only a template", u.Templated).in(toneQuiet),
			countLine("Of those, only a copy of another site", u.Copying).in(toneQuiet),
			countLine("Registered domains", u.RegistrableDomains),
			countLine("Independent publishers", u.Independent),
			countLine("Distinct manifests", u.Documents),
			countLine("Distinct entries", u.Entries),
		}}
}

func templateFigure(r *Report) figure {
	f := figure{ID: "templates", Title: "Templates", Folded: true, Label: "Published by", Columns: []string{"Entries", "Sites"},
		Note:  fmt.Sprintf("A template is one manifest on %d or more sites, apart from each site's own name and any number.", templateSites) + leftOut(len(r.Templates)),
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
		Note: "The first two are files at fixed (“well-known”) addresses. The others point to a manifest, or hold one: in the home page (JSON-LD is data inside a page), " +
			"in robots.txt (a site's rules for crawlers) or in DNS (the directory of domain names). Broken: the site tries to publish this way, and it does not work."}
	for _, route := range r.Routes {
		l := line{Label: route.Route.Title(), Missing: untried}
		if r.CountedAs.Tries(route.Route) {
			l = line{Label: l.Label, Counts: []int{route.Broken, route.Unknown}, Share: route.Share}
		}
		routes.Lines = append(routes.Lines, l)
	}
	overlap := figure{ID: "overlap", Title: "Routes used together", Label: "Exactly these routes", ShareOf: "Publishers",
		Note: "Among publishers seen in full." + leftOut(len(r.Overlap)), Empty: "No publisher was seen in full."}
	for _, o := range shown(r.Overlap) {
		overlap.Lines = append(overlap.Lines, line{Label: routeLabels(o.Routes, " + "), Share: o.Share})
	}
	paths := figure{ID: "paths", Title: "New file name and old", Label: "File", ShareOf: "Publishers",
		Note: "ai-catalog.json is the older name. Among publishers of either file, where both could be seen.", Lines: r.Paths.lines("ard.json only", "Both", "ai-catalog.json only")}
	relations := figure{ID: "relations", Title: "New link name and old", Label: "Link", ShareOf: "Publishers",
		Note: "“ai-catalog” is the older name. Among publishers by link.", Empty: "Links were " + untried + "."}
	if r.Relations != nil {
		relations.Lines = r.Relations.lines(`rel="ard"`, "Both", `rel="ai-catalog"`)
	}
	return []figure{routes, overlap, paths, relations}
}

func routeLabels(routes []evidence.Route, separator string) string {
	labels := make([]string, len(routes))
	for i, route := range routes {
		labels[i] = route.Label()
	}
	return strings.Join(labels, separator)
}

func (s *Split) lines(current, both, older string) []line {
	return []line{{Label: current, Share: s.NewOnly}, {Label: both, Share: s.Both}, {Label: older, Share: s.OldOnly}}
}

func groupFigure(id, title, label string, groups []Group, empty string) figure {
	f := figure{ID: id, Title: title, Label: label, ShareOf: "Publish, of seen in full", Empty: empty,
		Columns:    []string{"Sites", "Publish", "Not seen", "Do not publish", "No website, opted out"},
		ColumnNote: "The four columns after “Sites” add up to it."}
	partly := 0
	for _, g := range groups {
		without := g.Adoption.Of - g.Adoption.Count
		partly += g.Serving - g.Adoption.Count
		f.Lines = append(f.Lines, line{Label: g.Name, Share: g.Adoption,
			Counts: []int{g.Domains, g.Serving, g.Unknown, without, g.Domains - g.Serving - g.Unknown - without}})
	}
	if partly > 0 {
		f.Note = "The shares leave out " + plain.Count(partly, "publisher") + " that we saw only in part."
	}
	return f
}

func ladderFigure(r *Report) figure {
	f := figure{ID: "ladder", Title: "Checks that publishers pass", Label: "Check", Columns: []string{"Could not tell", "Not checked"},
		ShareOf: "Passed, of checked", Empty: "No publisher was found.",
		Note: "Each check stands by itself. Valid: it has no error under the ARD specification. Speaks for its own domain: an entry is in the site's own name. " +
			"Artifacts are the files that entries point to, and resolve if they can be fetched. A signature proves who wrote an entry."}
	if len(r.Publishers) == 0 {
		return f
	}
	for _, rung := range r.Quality.Ladder {
		l := line{Label: explain.Rung(rung.Rung), Missing: notMeasured}
		if rung.Passed+rung.Failed+rung.Unverifiable > 0 {
			l = line{Label: l.Label, Counts: []int{rung.Unverifiable, rung.NotMeasured}, Share: rung.Share}
		}
		f.Lines = append(f.Lines, l)
	}
	return f
}

// findingFigures keeps errors apart from what is only advice.
func findingFigures(r *Report) []figure {
	table := func(id, title, note string, errors bool) figure {
		found := slices.DeleteFunc(slices.Clone(r.Quality.Findings), func(f Finding) bool {
			return (explain.Finding(f.Code).Severity == finding.Error) != errors
		})
		f := figure{ID: id, Title: title, Label: "Fault (and its code)", Columns: []string{"Occurrences"}, ShareOf: "Publishers, of checked",
			Note: note + leftOut(len(found)), Empty: "None was found."}
		if r.Quality.Validated == 0 {
			f.Empty = "They were " + notMeasured + ": no document was validated."
		}
		for _, fault := range shown(found) {
			f.Lines = append(f.Lines, line{Label: explain.Finding(fault.Code).Words + " (" + fault.Code + ")", Counts: []int{fault.Occurrences}, Share: fault.Publishers})
		}
		return f
	}
	return []figure{
		table("findings", "The commonest errors", "An error makes a manifest invalid, or breaks something that it points to.", true),
		table("warnings", "The commonest warnings and notes", "These are advice: a manifest that has them is still valid.", false),
	}
}

func typeFigure(id, title string, types []Count) figure {
	f := figure{ID: id, Title: title, Label: "Type", Columns: []string{"Distinct entries"}, Empty: "No entry was found.",
		Note: "Each entry names its kind by a media type. MCP is a protocol for tools, and A2A one for agents."}
	for _, t := range foldCounts(types, shownLabels) {
		f.Lines = append(f.Lines, countLine(cmp.Or(t.Name, "(no type)"), t.Count))
	}
	return f
}

func siblingFigure(r *Report) figure {
	f := figure{ID: "siblings", Title: "Other files for agents (sibling documents)", Label: "Document", Columns: []string{"On ARD publishers"}, ShareOf: "Found, of seen",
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
		fact{"User-Agent", userAgents(r)},
		fact{"DNS resolvers", cmp.Or(strings.Join(run.Resolvers, ", "), "not recorded")},
		fact{"Program", fmt.Sprintf("ardprobe %s, %s", run.Version, run.Versions())},
	)
}
