package serve

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/explain"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/serve/index"
	"github.com/ardprobe/ardprobe/results/store"
)

var (
	//go:embed assets/*.html
	pageSources embed.FS
	//go:embed assets/pages.css
	ownStyle string
	//go:embed assets/live.js
	liveScript string
)

// links returns the menu. With a finished run, its links to the report stay in that run.
func (s *server) links(run *store.Run) []report.Link {
	reportURL := "/report"
	if run != nil && !run.Partial() {
		reportURL += fmt.Sprint("?run=", run.ID)
	}
	links := []report.Link{
		{Name: "Overview", URL: "/"}, {Name: "Report", URL: reportURL}, {Name: "Publishers", URL: reportURL + "#publishers"},
		{Name: "Entries", URL: "/entries"}, {Name: "Validator", URL: "/validate"},
	}
	if s.Submissions != nil {
		links = append(links, report.Link{Name: "Submit", URL: submitPath})
	}
	return links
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
		"text": func(text string) string {
			if len(text) > maxShown {
				text = strings.ToValidUTF8(text[:maxShown], "") + "…"
			}
			return plain.Line(text)
		},
		"number":      plain.Number,
		"minute":      func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") },
		"words":       strings.NewReplacer("_", " ").Replace,
		"outcome":     func(o results.Outcome) string { return outcomeWords[o] },
		"entryURL":    entryURL,
		"isPublicURL": isPublicURL,
		"reason":      explain.Reason,
		"rung":        func(i int) string { return explain.Rung(results.Rung(i)) },
		"progress":    (*store.Run).Progress,
		"serving":     func(t results.Tally) int { return t[results.StatusServing] },
		"unknown":     func(t results.Tally) int { return t[results.StatusUnknown] },
	}).ParseFS(pageSources, "assets/*.html"))
})

// layout is what every page has around its own content.
type layout struct {
	Title     string
	Simulated bool
	Links     []report.Link
}

// layout takes the run that the visitor has chosen, or nil.
func (s *server) layout(title string, chosen *store.Run) layout {
	return layout{Title: title, Links: s.links(chosen)}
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
	}{s.layout(title, nil), message})
}

type homePage struct {
	layout
	// Runs has the newest first.
	Runs       []*store.Run
	Unreadable bool
	// Offered is nil until a finished run has been indexed, and Indexing says that a newer one is due.
	Offered  *store.Run
	Entries  int
	LeftOut  index.LeftOut
	Indexing bool
	Base     string
}

func (s *server) home(w http.ResponseWriter, r *http.Request) error {
	now, c := s.state.Load(), s.catalog.Load()
	p := homePage{layout: s.layout("Overview", nil), Unreadable: now.unreadable, Base: s.base(r).String(), Indexing: c == nil || c.generation != now.generation}
	for i := range slices.Backward(now.runs) {
		p.Runs, p.Simulated = append(p.Runs, &now.runs[i]), p.Simulated || now.runs[i].Simulated
	}
	if c != nil {
		p.Offered, p.Entries, p.LeftOut, p.Simulated = c.run, len(c.Entries()), c.TotalLeftOut(), p.Simulated || c.simulated()
	}
	return show(w, http.StatusOK, "home", p)
}
