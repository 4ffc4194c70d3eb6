package serve

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
	"github.com/ardprobe/ardprobe/results/serve/index"
	"github.com/ardprobe/ardprobe/results/store"
)

// The numbers of entries and findings of one document that a domain's page names.
const shownEntries, shownFindings = 50, 10

type domainPage struct {
	layout
	// Shown is the row whose evidence the page gives.
	Shown runRow
	// FoundBefore is an earlier row that was found by a route which Shown's run did not try.
	FoundBefore *runRow
	// Relatives are other hosts of the site that serve.
	Relatives []runRow
	Routes    []routeView
	Malformed []malformedView
	Manifests []manifestView
	// Offered counts the registry's entries with the domain as their publisher.
	Offered int
	LeftOut index.LeftOut
	History []historyView
	Tries   []explain.Try
}

type routeView struct {
	Route   evidence.Route  `json:"route"`
	Outcome results.Outcome `json:"outcome"`
	URL     string          `json:"url,omitempty"`
	Why     string          `json:"why,omitempty"`
}

var outcomeWords = [results.OutcomeCount]string{
	results.Skipped: "not tried", results.Absent: "nothing there", results.Broken: "broken", results.Unknown: "could not be seen", results.Found: "found",
}

type findingsView struct {
	Findings []finding.Finding
	Omitted  int
}

type malformedView struct {
	Where string
	findingsView
	// Before and After are the text on either side of the first fault.
	Before, After string
}

type manifestView struct {
	*results.Manifest
	findingsView
	Entries []entryView
	More    int
}

type entryView struct {
	ard.Fields
	// Foreign says that the entry's publisher is not one for which this source has authority.
	Foreign bool
	// Offered is the registry's entry with that identifier, or nil.
	Offered *index.Entry
}

func (s *server) domain(w http.ResponseWriter, r *http.Request) error {
	found, err := s.resolve(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	if found.Match == nil || found.Match.Domain != found.Name {
		return s.showResolution(w, r, r.PathValue("name"), found, http.StatusNotFound)
	}
	rows, err := s.rowsOf(r.Context(), found.Name, allRuns)
	if err != nil {
		return err
	}
	id := r.URL.Query().Get("run")
	i := slices.IndexFunc(rows, func(row runRow) bool { return id == "" || isRun(row.Run, id) })
	if i < 0 {
		return missing("that run did not probe %s", found.Name)
	}
	var chosen *store.Run
	if id != "" {
		chosen = rows[i].Run
	}
	p := domainPage{layout: s.layout(found.Name, chosen), Shown: rows[i], FoundBefore: foundByUntriedRoute(rows[i], rows[i+1:])}
	p.Simulated = p.Shown.Run.Simulated
	p.Relatives = slices.DeleteFunc(found.Similar, func(row runRow) bool {
		return row.Status != results.StatusServing || evidence.RegistrableDomain(row.Domain) != evidence.RegistrableDomain(found.Name)
	})
	o, err := s.observe(p.Shown)
	if err != nil {
		return err
	}
	p.Routes, p.Malformed, p.Tries = routeViews(p.Shown, o.Observation), malformedViews(o), explain.Tries(o.Observation, p.Shown.Run.Settings.Method)
	c := s.catalog.Load()
	for _, m := range o.manifests[:min(len(o.manifests), results.MaxNestedFetches)] {
		p.Manifests = append(p.Manifests, newManifestView(m, found.Name, c))
	}
	if c != nil {
		p.LeftOut = c.LeftOut()[found.Name]
		if _, p.Offered, err = c.Browse(r.Context(), func(e *index.Entry) bool { return e.Publisher == found.Name }, 0, 0); err != nil {
			return err
		}
	}
	if p.History, err = s.history(rows, p.Shown); err != nil {
		return err
	}
	return show(w, http.StatusOK, "domain", &p)
}

// HowFound is empty for a listed domain.
func (a runRow) HowFound() string {
	if a.Lead == nil {
		return ""
	}
	return explain.Lead(a.Lead)
}

// untried reports whether the row's run left a route out.
func (a runRow) untried(route evidence.Route) bool {
	return a.Reasons[route] == evidence.NotInMethod || a.Reasons[route] == evidence.NotTried
}

// narrow reports whether the row finds nothing by a method that leaves routes out.
func (a runRow) narrow() bool {
	return a.Status == results.StatusNotServing && slices.Contains(a.Reasons[:], evidence.NotInMethod)
}

// Verdict is the row's status in a few words.
func (a runRow) Verdict() string {
	if a.narrow() {
		return "not found by the routes tried"
	}
	return [results.StatusCount]string{
		results.StatusServing: "serving", results.StatusNotServing: "not serving", results.StatusUnknown: "could not be seen",
		results.StatusNoSite: "no site", results.StatusOptedOut: "opted out",
	}[a.Status]
}

// Why is the reason for the row's status in plain words, or "".
func (a runRow) Why() string { return reasonWords(a.Reason()) }

func reasonWords(reason evidence.Reason) string {
	if reason == evidence.NoReason {
		return ""
	}
	return explain.Reason(reason)
}

// Caveat says what keeps the verdict from being the whole story, or "".
func (a runRow) Caveat() string {
	var untried []string
	for route := range evidence.RouteCount {
		if a.untried(route) {
			untried = append(untried, route.Label())
		}
	}
	switch {
	case a.Status == results.StatusUnknown:
		return "The site could not be seen in full, and may or may not publish."
	case untried == nil || a.Status == results.StatusOptedOut:
		return ""
	default:
		return "These routes were not tried in this run, and the site may publish by them: " + strings.Join(untried, ", ") + "."
	}
}

// foundByUntriedRoute returns the latest of the earlier rows that tried one of the routes that row
// left out, if it found something there.
func foundByUntriedRoute(row runRow, earlier []runRow) *runRow {
	for route := range evidence.RouteCount {
		i := slices.IndexFunc(earlier, func(e runRow) bool { return e.Run.Simulated == row.Run.Simulated && e.Outcomes[route].Conclusive() })
		if row.untried(route) && i >= 0 && earlier[i].Outcomes[route] == results.Found {
			return &earlier[i]
		}
	}
	return nil
}

func routeViews(row runRow, o *evidence.Observation) (views []routeView) {
	for route := range evidence.RouteCount {
		source, _ := row.RouteSource(route)
		view := routeView{route, row.Outcomes[route], source.URL, reasonWords(row.Reasons[route])}
		for i := range o.Tries {
			if try := &o.Tries[i]; try.Robots != nil && try.Robots.Failure == row.Reasons[route] {
				view.Why = cmp.Or(explain.NotAsked(try, route), view.Why)
			}
		}
		views = append(views, view)
	}
	return views
}

func newManifestView(m *results.Manifest, domain string, c *catalog) manifestView {
	view := manifestView{Manifest: m}
	if m.Repeats != nil {
		return view
	}
	// The findings of an inline catalog are among those of the file that holds it.
	if !m.Inline {
		view.findingsView = findingsOf(m.Document, domain)
	}
	entries := m.Document.Entries
	view.More = max(0, len(entries)-shownEntries)
	for _, entry := range entries[:len(entries)-view.More] {
		e := entryView{Fields: entry.Fields()}
		if e.Foreign = !m.Provenance.Authority(ard.Publisher(e.Identifier)).MaySpeak(); !e.Foreign && c != nil {
			e.Offered = c.Entry(e.Identifier)
		}
		view.Entries = append(view.Entries, e)
	}
	return view
}

// findingsOf gives the errors first, and no notes.
func findingsOf(d *ard.Document, domain string) (view findingsView) {
	report := ard.Validate(d, ard.Origin{Domain: domain})
	for _, severity := range []finding.Severity{finding.Error, finding.Warning} {
		for _, f := range report.Findings {
			if f.Severity == severity && len(view.Findings) < shownFindings {
				view.Findings = append(view.Findings, f)
			}
		}
	}
	view.Omitted = report.Errors + report.Warnings - len(view.Findings)
	return view
}

// malformedViews says where each body with an ARD identifier fails to be a manifest.
func malformedViews(o observed) (views []malformedView) {
	for _, m := range o.MalformedBodies(true) {
		view := malformedView{Where: m.URL, findingsView: findingsOf(m.Parse(o.bodies), o.Domain)}
		if m.IsBlock {
			view.Where = "A JSON-LD script in " + m.URL
		}
		if len(view.Findings) > 0 {
			view.Before, view.After = around(string(o.bodies[m.SHA256]), view.Findings[0].Line, view.Findings[0].Column)
		}
		views = append(views, view)
	}
	return views
}

// excerptReach is the number of bytes shown on either side of a fault.
const excerptReach = 60

// around returns the text just before and after a place, with white space collapsed. Line and column count from 1.
func around(text string, line, column int) (before, after string) {
	at := 0
	for ; line > 1; line-- {
		at += strings.IndexByte(text[at:], '\n') + 1
	}
	for ; column > 1 && at < len(text); column-- {
		_, size := utf8.DecodeRuneInString(text[at:])
		at += size
	}
	tidy := func(part string) string { return strings.Join(strings.Fields(strings.ToValidUTF8(part, "")), " ") }
	return tidy(text[max(0, at-excerptReach):at]), tidy(text[at:min(len(text), at+excerptReach)])
}
