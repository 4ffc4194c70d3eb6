package serve

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/serve/index"
)

const (
	entriesPerPage = 20
	// maxChoices is the number of types, and of publishers, that the filters propose.
	maxChoices = 200
	// maxShownJSON is the number of bytes of an entry that its page repeats.
	maxShownJSON = 32 << 10
)

type entriesPage struct {
	layout
	Query, Type, Publisher string
	Types, Publishers      []string
	Entries                []*index.Entry
	Total                  int
	// Capped says that more entries match than a search can give.
	Capped      bool
	Page, Pages int
}

// URL returns the address of the page that is some steps away, and "" if there is none.
func (p entriesPage) URL(steps int) string {
	if p.Page+steps < 1 || p.Page+steps > p.Pages {
		return ""
	}
	return "/entries?" + url.Values{"q": {p.Query}, "type": {p.Type}, "publisher": {p.Publisher}, "page": {strconv.Itoa(p.Page + steps)}}.Encode()
}

func (s *server) entries(w http.ResponseWriter, r *http.Request) error {
	c, err := s.currentCatalog(r.Context())
	if err != nil {
		return err
	}
	field := func(name string) string { return strings.TrimSpace(r.URL.Query().Get(name)) }
	number, _ := strconv.ParseUint(field("page"), 10, 24)
	p := entriesPage{
		layout: s.layout("Entries", nil), Query: field("q"), Publisher: c.publisherNamed(field("publisher")), Page: max(int(number), 1),
		Type:  c.typeNamed(field("type")),
		Types: slices.Clone(c.Types()[:min(len(c.Types()), maxChoices)]), Publishers: c.Publishers()[:min(len(c.Publishers()), maxChoices)],
	}
	p.Simulated = c.simulated()
	if p.Type != "" && !slices.Contains(p.Types, p.Type) {
		p.Types = append(p.Types, p.Type)
	}
	if err = p.fill(r.Context(), c); err == nil && p.Page > p.Pages {
		p.Page = p.Pages
		err = p.fill(r.Context(), c)
	}
	if err != nil {
		return err
	}
	return show(w, http.StatusOK, "entries", p)
}

// publisherNamed takes a URL too, and a name with or without www.
func (c *catalog) publisherNamed(text string) string {
	name, err := domains.Normalize(text)
	if err != nil {
		return text
	}
	if !slices.Contains(c.Publishers(), name) && slices.Contains(c.Publishers(), withoutWWW(name)) {
		return withoutWWW(name)
	}
	return name
}

// typeNamed takes an old name too, and one whose "+" was read as a space because the address was typed by hand.
func (c *catalog) typeNamed(text string) string {
	if slices.Contains(c.Types(), text) || strings.Contains(text, ";") {
		return text
	}
	return ard.NormalType(strings.ReplaceAll(text, " ", "+"))
}

func (p *entriesPage) fill(ctx context.Context, c *catalog) (err error) {
	offset := (p.Page - 1) * entriesPerPage
	if p.Query == "" {
		p.Entries, p.Total, err = c.Browse(ctx, func(e *index.Entry) bool {
			return e.Type == cmp.Or(p.Type, e.Type) && e.Publisher == cmp.Or(p.Publisher, e.Publisher)
		}, offset, entriesPerPage)
	} else {
		filter := map[string]registry.AnyOf{"type": {p.Type}, "publisher": {p.Publisher}}
		maps.DeleteFunc(filter, func(_ string, values registry.AnyOf) bool { return values[0] == "" })
		var hits []index.Hit
		hits, p.Total, err = c.Search(ctx, registry.Query{Text: p.Query, Filter: filter}, offset, entriesPerPage)
		for _, hit := range hits {
			p.Entries = append(p.Entries, hit.Entry)
		}
		p.Capped = p.Total == index.MaxResults
	}
	p.Pages = max(1, (p.Total+entriesPerPage-1)/entriesPerPage)
	return err
}

func entryURL(identifier string) string { return "/entries/" + url.PathEscape(identifier) }

type entryPage struct {
	layout
	Entry  *index.Entry
	Fields ard.Fields
	// Run is the one that last saw the entry, and 0 if that is not known.
	Run  uint64
	JSON string
	Cut  bool
}

func (s *server) entry(w http.ResponseWriter, r *http.Request) error {
	c, err := s.currentCatalog(r.Context())
	if err != nil {
		return err
	}
	entry := c.Entry(r.PathValue("identifier"))
	if entry == nil {
		return errNoEntry
	}
	p := entryPage{layout: s.layout(entry.DisplayName, nil), Entry: entry, Fields: entry.Fields()}
	p.Simulated = c.simulated()
	// The entry is in memory, and is shown even if the store cannot be read.
	rows, _ := s.rowsOf(r.Context(), entry.Domain, allRuns)
	for _, row := range rows {
		if row.ProbedAt == entry.LastSeen && row.Status == results.StatusServing {
			p.Run = row.Run.ID
			break
		}
	}
	indented := slices.Clone(entry.JSON)
	if len(indented) <= maxShownJSON {
		_ = indented.Indent(jsontext.WithIndent("  "))
	}
	p.JSON, p.Cut = plain.Lines(strings.ToValidUTF8(string(indented[:min(len(indented), maxShownJSON)]), "")), len(indented) > maxShownJSON
	return show(w, http.StatusOK, "entry", p)
}

// isPublicURL reports whether a visitor or a client may be sent to a URL that a site wrote.
func isPublicURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.User != nil {
		return false
	}
	// Nobody must be sent to an address on their own network.
	_, err = domains.Normalize(u.Hostname())
	return err == nil
}
