package serve

import (
	"bytes"
	_ "embed"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/internal/console"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/explain"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/serve/index"
	"github.com/ardprobe/ardprobe/results/store"
)

var (
	//go:embed assets/pages.html
	pageSource string
	//go:embed assets/pages.css
	ownStyle string
	//go:embed assets/live.js
	liveScript string
)

var siteLinks = []report.Link{
	{Name: "Overview", URL: "/"}, {Name: "Report", URL: "/report"}, {Name: "Publishers", URL: "/report#publishers"},
	{Name: "Entries", URL: "/entries"}, {Name: "Validator", URL: "/validate"},
}

const noFraming = "; frame-ancestors 'none'"

func contentSecurityPolicy() string {
	return "default-src 'none'; style-src " + report.SourceHash(report.Stylesheet+ownStyle) + "; script-src " + report.SourceHash(liveScript) +
		"; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'self'" + noFraming
}

// maxShown is the number of bytes of a site's text that a page repeats.
const maxShown = 600

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("pages").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(report.Stylesheet + ownStyle) },
		"script": func() template.JS { return template.JS(liveScript) },
		"links":  func() []report.Link { return siteLinks },
		"text": func(text string) string {
			if len(text) > maxShown {
				text = strings.ToValidUTF8(text[:maxShown], "") + "…"
			}
			return plain.Line(text)
		},
		"number":      plain.Number,
		"minute":      func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") },
		"words":       strings.NewReplacer("_", " ").Replace,
		"reason":      explain.Reason,
		"rung":        func(i int) string { return explain.Rung(results.Rung(i)) },
		"progress":    console.Describe,
		"serving":     func(t results.Tally) int { return t[results.StatusServing] },
		"unknown":     func(t results.Tally) int { return t[results.StatusUnknown] },
		"description": func(e *index.Entry) string { return ard.Entry{Raw: e.JSON}.Fields().Description },
	}).Parse(pageSource))
})

// layout is what every page has around its own content.
type layout struct {
	Title     string
	Simulated bool
}

// page shows a handler's error as a page.
func (s *server) page(handle func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			s.showError(w, s.publicError(err))
		}
	})
}

func show[Page any](w http.ResponseWriter, status int, name string, page Page) error {
	var whole bytes.Buffer
	if err := templates().ExecuteTemplate(&whole, name, page); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = whole.WriteTo(w)
	return nil
}

func (s *server) showError(w http.ResponseWriter, err *registry.Error) {
	title, message := http.StatusText(err.Code.Status()), err.Message
	if err == errNotReady {
		title, message = "One moment", "the store is still being read. This page will load by itself"
		w.Header().Set("Refresh", "1")
	}
	_ = show(w, err.Code.Status(), "error", struct {
		layout
		Message string
	}{layout{Title: title}, message})
}

type homePage struct {
	layout
	// Runs has the newest first.
	Runs       []*store.Run
	Unreadable bool
	// Offered is nil until a finished run has been indexed, and Indexing says that a newer one is due.
	Offered  *store.Run
	Entries  int
	Indexing bool
	Base     string
}

func (s *server) overview(r *http.Request) homePage {
	now, c := s.state.Load(), s.catalog.Load()
	p := homePage{layout: layout{Title: "Overview"}, Unreadable: now.unreadable, Base: s.base(r).String(), Indexing: c == nil || c.generation != now.generation}
	for i := range slices.Backward(now.runs) {
		p.Runs, p.Simulated = append(p.Runs, &now.runs[i]), p.Simulated || now.runs[i].Simulated
	}
	if c != nil {
		p.Offered, p.Entries = c.run, len(c.Entries())
	}
	return p
}

func (s *server) home(w http.ResponseWriter, r *http.Request) error {
	return show(w, http.StatusOK, "home", s.overview(r))
}

// runs is the part of the overview that its script keeps fresh.
func (s *server) runs(w http.ResponseWriter, r *http.Request) error {
	return show(w, http.StatusOK, "live", s.overview(r))
}

const entriesPerPage = 20

type entriesPage struct {
	layout
	Query   string
	Entries []*index.Entry
	Total   int
	// Capped says that more entries match than a search can give.
	Capped bool
	// Previous and Next are 0 if there is no such page.
	Previous, Next int
}

func (s *server) entries(w http.ResponseWriter, r *http.Request) error {
	c, err := s.currentCatalog(r.Context())
	if err != nil {
		return err
	}
	number, _ := strconv.ParseUint(r.URL.Query().Get("page"), 10, 24)
	p := entriesPage{layout: layout{"Entries", c.run != nil && c.run.Simulated}, Query: strings.TrimSpace(r.URL.Query().Get("q")), Previous: max(int(number), 1) - 1}
	offset := p.Previous * entriesPerPage
	if p.Query == "" {
		p.Entries, p.Total, err = c.List(r.Context(), "", "", offset, entriesPerPage)
	} else {
		var hits []index.Hit
		hits, p.Total, err = c.Search(r.Context(), registry.Query{Text: p.Query}, offset, entriesPerPage)
		for _, hit := range hits {
			p.Entries = append(p.Entries, hit.Entry)
		}
		p.Capped = p.Total == index.MaxResults
	}
	if err != nil {
		return err
	}
	if offset+entriesPerPage < p.Total {
		p.Next = p.Previous + 2
	}
	return show(w, http.StatusOK, "entries", p)
}
