package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"sync"

	"github.com/ardprobe/ardprobe/internal/enum"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

var (
	// Stylesheet is the page's CSS. Its first part styles plain elements, and suits other pages too.
	//
	//go:embed assets/report.css
	Stylesheet string
	//go:embed assets/report.js
	script string
	//go:embed assets/report.html
	pageSource string
)

// ContentSecurityPolicy allows the page's own style and script, by their hashes, and nothing else.
// The page carries it too, so a server need only repeat it.
func ContentSecurityPolicy() string {
	return "default-src 'none'; style-src " + SourceHash(Stylesheet) + "; script-src " + SourceHash(script) +
		"; img-src data:; base-uri 'none'; form-action 'none'"
}

// SourceHash names an inline style or script in a Content-Security-Policy.
func SourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Site is the server around a page.
type Site struct {
	Links []Link
	// Domains, with a domain after it, is the URL of that domain's own page.
	Domains string
}

// Link is an item of a site's menu.
type Link struct{ Name, URL string }

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"text": plain.Line, "number": plain.Number, "last": func(rows []chartRow) chartRow { return rows[len(rows)-1] },
	}).Parse(pageSource))
})

// shownEntries is the number of a publisher's entries that its evidence names.
const shownEntries = 25

type page struct {
	*Report
	Site        Site
	Policy      string
	Style       template.CSS
	Script      template.JS
	Title, Lede string
	// Notices stand above the title, and Certainty under the tiles.
	Notices, Certainty        []string
	Methods, Citation, Caveat string
	Tile                      shareTile
	Counted                   Statuses
	Sites                     int
	// Sections answer the reader's questions, and Diagnostics are folded away.
	Sections, Diagnostics []pageSection
	Facts                 []fact
	Directory             pageDirectory
}

type pageSection struct {
	section
	Charts, FoldedCharts []chart
}

// pageDirectory holds the publishers by column, which is shorter than by row.
type pageDirectory struct {
	Domains []string `json:"domains"`
	Ranks   []uint32 `json:"ranks"`
	Entries []int    `json:"entries"`
	Routes  []string `json:"routes"`
	Origins []Origin `json:"origins"`
	// Unicode has the readable form of each internationalised name among Domains.
	Unicode map[string]string `json:"unicode"`
	Others  pageOthers        `json:"others"`
	// RouteWords and Faults put the codes in Routes and in the evidence into words.
	RouteWords   map[string]string        `json:"routeWords"`
	Faults       map[string]explain.Fault `json:"faults"`
	ChunkSize    int                      `json:"chunkSize"`
	Details      []string                 `json:"details"`
	Observations []string                 `json:"observations"`
}

type pageDetail struct {
	*Publisher
	Identifiers []string `json:"identifiers"`
}

// pageEvidence is one publisher's record, and the same in words.
type pageEvidence struct {
	Record   *evidence.Observation  `json:"record"`
	Tries    []explain.Try          `json:"tries"`
	Findings []results.FindingCount `json:"findings"`
}

func newPageEvidence(row *results.Row, o *evidence.Observation, method results.Method) pageEvidence {
	e := pageEvidence{Record: o, Tries: explain.Tries(o, method)}
	if row.Quality != nil {
		e.Findings = row.Quality.Findings
	}
	return e
}

// WriteHTML writes the report as one page that needs no network. Each publisher's evidence names
// its documents and, if the report was built with Options.Evidence, every request.
func WriteHTML(w io.Writer, r *Report) error { return WriteSiteHTML(w, r, Site{}) }

// WriteSiteHTML is WriteHTML with links to a server's other pages.
func WriteSiteHTML(w io.Writer, r *Report, site Site) error {
	directory, err := directoryOf(r)
	if err != nil {
		return err
	}
	under := underHeadline(r)
	p := page{
		Report: r, Site: site, Policy: ContentSecurityPolicy(), Style: template.CSS(Stylesheet), Script: template.JS(script),
		Notices: notices(r), Title: title(r), Lede: under[0], Certainty: under[1:],
		Methods: methodsParagraph(r), Citation: citation(r), Caveat: intervalCaveat,
		Tile: tileOf(r), Facts: facts(r), Directory: directory,
	}
	p.Counted, _ = r.counted()
	p.Sites = p.Counted.total()
	for _, s := range sections(r) {
		shown := pageSection{section: s}
		for _, f := range s.Figures {
			c := newChart(f, r)
			if f.Folded {
				shown.FoldedCharts = append(shown.FoldedCharts, c)
			} else {
				shown.Charts = append(shown.Charts, c)
			}
		}
		if s.Folded {
			p.Diagnostics = append(p.Diagnostics, shown)
		} else {
			p.Sections = append(p.Sections, shown)
		}
	}
	return pageTemplate().Execute(w, p)
}

func directoryOf(r *Report) (d pageDirectory, err error) {
	d = pageDirectory{ChunkSize: chunkSize, Observations: r.observations, Unicode: map[string]string{}, RouteWords: map[string]string{}, Faults: map[string]explain.Fault{}}
	if d.Others, err = r.others.pack(r); err != nil {
		return d, err
	}
	for route := range evidence.RouteCount {
		d.RouteWords[route.String()] = route.Label()
	}
	for _, f := range r.Quality.Findings {
		d.Faults[f.Code] = explain.Finding(f.Code)
	}
	documents := make(map[evidence.Digest][]Entry, len(r.Documents))
	for _, document := range r.Documents {
		documents[document.SHA256] = document.Entries
	}
	var details chunker[pageDetail]
	for i := range r.Publishers {
		p := &r.Publishers[i]
		d.Domains, d.Ranks, d.Entries = append(d.Domains, p.Domain), append(d.Ranks, p.Rank), append(d.Entries, p.Entries)
		d.Routes, d.Origins = append(d.Routes, enum.Join(p.Routes(), " ")), append(d.Origins, p.Origin)
		if readable := unicodeName(p.Domain); readable != "" {
			d.Unicode[p.Domain] = readable
		}
		details.add(pageDetail{p, identifiers(p, documents)})
	}
	d.Details, err = details.finish()
	return d, err
}

func identifiers(p *Publisher, documents map[evidence.Digest][]Entry) (names []string) {
	for _, source := range p.Sources {
		for _, entry := range documents[source.SHA256] {
			if len(names) == shownEntries {
				return names
			}
			if entry.Identifier != "" && !slices.Contains(names, entry.Identifier) {
				names = append(names, entry.Identifier)
			}
		}
	}
	return names
}
