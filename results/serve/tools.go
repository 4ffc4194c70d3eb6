package serve

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/serve/index"
)

type searchAnswer struct {
	*registry.SearchResponse
	Simulated bool `json:"simulated,omitempty"`
}

func (s *server) searchTool(ctx context.Context, request registry.SearchRequest) (answer searchAnswer, err error) {
	c, err := s.currentCatalog(ctx)
	if err != nil {
		return answer, err
	}
	source, _ := ctx.Value(sourceKey{}).(string)
	answer.Simulated = c.simulated()
	answer.SearchResponse, err = c.search(ctx, request, source)
	return answer, err
}

type domainQuestion struct {
	Domain string `json:"domain" jsonschema:"A domain name, a URL, or a publisher's name such as Zapier"`
}

// notProbed is the status of a domain for which no run has a row.
const notProbed = "not_probed"

type domainAnswer struct {
	Domain string `json:"domain"`
	Status string `json:"status"`
	Why    string `json:"why,omitempty"`
	Note   string `json:"note,omitempty"`
	// Host is where the site was found, if not at the domain itself.
	Host      string          `json:"host,omitempty"`
	Run       uint64          `json:"run,omitzero"`
	Method    *results.Method `json:"method,omitempty"`
	ProbedAt  evidence.Time   `json:"probed_at,omitzero"`
	Simulated bool            `json:"simulated,omitempty"`
	Routes    []routeView     `json:"routes,omitempty"`
	// Entries are the first of the EntriesOffered that the domain publishes, or that were found at it.
	Entries        []entrySummary  `json:"entries,omitempty"`
	EntriesOffered int             `json:"entries_offered"`
	Similar        []similarDomain `json:"similar,omitempty"`
}

type entrySummary struct {
	Identifier  string         `json:"identifier"`
	DisplayName string         `json:"displayName"`
	Type        string         `json:"type"`
	URL         string         `json:"url,omitempty"`
	FoundIn     entries.Source `json:"found_in"`
	entries.Checks
}

type similarDomain struct {
	Domain string         `json:"domain"`
	Status results.Status `json:"status"`
}

func (s *server) domainTool(ctx context.Context, question domainQuestion) (*domainAnswer, error) {
	c, err := s.currentCatalog(ctx)
	if err != nil {
		return nil, err
	}
	found, err := s.resolve(ctx, question.Domain)
	if err != nil {
		return nil, err
	}
	answer := &domainAnswer{Domain: cmp.Or(found.Name, question.Domain), Status: notProbed, Note: "No run in this store has probed it, so it may or may not publish.", Simulated: c.simulated()}
	if found.Name == "" {
		answer.Note = "This is no domain name. Ask again with one, such as any under similar."
	}
	if row := found.Match; row != nil {
		o, err := s.observe(*row)
		if err != nil {
			return nil, err
		}
		answer = &domainAnswer{
			Domain: row.Domain, Status: row.Status.String(), Why: row.Why(), Note: strings.TrimSpace(row.Caveat() + " " + row.HowFound()), Host: row.Host, Run: row.Run.ID,
			Method: &row.Run.Settings.Method, ProbedAt: row.ProbedAt, Simulated: row.Run.Simulated, Routes: routeViews(*row, o.Observation),
		}
	}
	for _, row := range found.Similar {
		answer.Similar = append(answer.Similar, similarDomain{row.Domain, row.Status})
	}
	offered, total, err := c.Browse(ctx, func(e *index.Entry) bool { return e.Domain == answer.Domain || e.Publisher == answer.Domain }, 0, shownEntries)
	for _, e := range offered {
		answer.Entries = append(answer.Entries, entrySummary{e.Identifier, e.DisplayName, e.Type, e.Fields().URL, e.Source, e.Checks})
	}
	answer.EntriesOffered = total
	return answer, err
}

type adoptionQuestion struct {
	Run uint64 `json:"run,omitempty" jsonschema:"The number of a finished run; by default the latest that probed a list other than the known publishers"`
}

// adoptionFigures are the report's main figures, without its lists of domains.
type adoptionFigures struct {
	Headline  string `json:"headline"`
	Simulated bool   `json:"simulated"`
	Run       uint64 `json:"run"`
	Date      string `json:"date"`
	List      string `json:"list"`
	Method    string `json:"method"`
	// Domains is the denominator of Statuses.
	Domains  int                   `json:"domains"`
	Statuses report.Statuses       `json:"statuses"`
	Adoption report.Share          `json:"adoption"`
	Unseen   report.Share          `json:"unseen"`
	Units    report.Units          `json:"units"`
	Routes   []report.RouteFigures `json:"routes"`
	Ranks    []report.Group        `json:"rank_bands,omitempty"`
	Ladder   []report.RungFigures  `json:"ladder"`
}

func figuresOf(r *report.Report) adoptionFigures {
	return adoptionFigures{
		Headline: r.Headline, Simulated: r.Simulated, Run: r.Run.ID, Date: r.Date, List: r.Run.List.Name, Method: r.Method,
		Domains: r.Totals.Domains, Statuses: r.AllRoutes.Statuses, Adoption: r.AllRoutes.Adoption, Unseen: r.Unseen.Share,
		Units: r.Units, Routes: r.Routes, Ranks: r.Ranks, Ladder: r.Quality.Ladder,
	}
}

func (s *server) adoptionTool(ctx context.Context, question adoptionQuestion) (*adoptionFigures, error) {
	id := ""
	if question.Run != 0 {
		id = strconv.FormatUint(question.Run, 10)
	}
	files, err := s.reportFor(ctx, id)
	if err != nil {
		return nil, err
	}
	return &files.figures, nil
}
