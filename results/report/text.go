package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ardprobe/ardprobe/internal/enum"
	"github.com/ardprobe/ardprobe/internal/plain"
)

// textPublishers is the number of publishers that the text names.
const textPublishers = 50

// WriteSummary writes the few lines with which a run ends.
func WriteSummary(w io.Writer, r *Report) error {
	var t text
	t.opening(r)
	n, u := r.AllRoutes.Statuses, r.Units
	var reasons []string
	for _, reason := range r.Unseen.ByReason[:min(3, len(r.Unseen.ByReason))] {
		reasons = append(reasons, reason.Name+" "+plain.Number(reason.Share.Count))
	}
	if len(reasons) < len(r.Unseen.ByReason) {
		reasons = append(reasons, "others")
	}
	var routes []string
	for _, route := range r.Routes {
		if route.Found > 0 {
			routes = append(routes, route.Route.String()+" "+plain.Number(route.Found))
		}
	}
	t.WriteByte('\n')
	t.table([][]string{
		{"serving", plain.Number(n.Serving), strings.Join(routes, ", ")},
		{"not serving", plain.Number(n.NotServing)},
		{"unknown", plain.Number(n.Unknown), strings.Join(reasons, ", ")},
		{"no site", plain.Number(n.NoSite)},
		{"opted out", plain.Number(n.OptedOut)},
	}, 1)
	if u.Hosts > 0 {
		t.WriteByte('\n')
		t.paragraph("", fmt.Sprintf("%s, %s, %s.", plain.Count(u.Independent, "independent publisher"),
			plain.Count(u.Documents, "distinct document"), plain.Count(u.Entries, "distinct entry")))
	}
	for _, sentence := range slices.Concat(claimSentences(r), findSentences(r), secondLookSentences(r)) {
		t.paragraph("", sentence)
	}
	_, err := io.WriteString(w, t.String())
	return err
}

// WriteText writes the whole report for a terminal.
func WriteText(w io.Writer, r *Report) error {
	var t text
	t.opening(r)
	for _, s := range sections(r) {
		t.heading(s.Title)
		t.paragraph("", s.Lead)
		for _, f := range s.Figures {
			t.figure(f)
		}
	}
	t.publishers(r)
	t.heading("Method")
	t.paragraph("", methodsParagraph(r))
	t.WriteByte('\n')
	t.paragraph("", "Cite as: "+citation(r))
	t.WriteByte('\n')
	t.paragraph("", r.Method)
	t.WriteByte('\n')
	t.paragraph("", intervalCaveat)
	t.WriteByte('\n')
	var record [][]string
	for _, f := range facts(r) {
		record = append(record, []string{f.Name, f.Value})
	}
	t.table(record, 0)
	_, err := io.WriteString(w, t.String())
	return err
}

// text lays out lines for a terminal, and escapes all that it is given.
type text struct{ strings.Builder }

func (t *text) opening(r *Report) {
	// The headline stays on one line, so that it can be copied and searched for.
	t.WriteString(plain.Line(title(r)) + "\n")
	for _, sentence := range underHeadline(r) {
		t.WriteString(plain.Line(sentence) + "\n")
	}
	for _, notice := range notices(r) {
		t.WriteString(notice + "\n")
	}
}

func (t *text) heading(title string) {
	t.WriteString("\n" + title + "\n" + strings.Repeat("=", len(title)) + "\n")
}

func (t *text) paragraph(indent, words string) { t.WriteString(plain.Wrap(indent, indent, words)) }

func (t *text) figure(f figure) {
	t.WriteString("\n" + plain.Line(f.Title) + "\n")
	if len(f.Lines) == 0 {
		t.paragraph("  ", f.Empty)
		return
	}
	head := append([]string{f.Label}, f.Columns...)
	if f.ShareOf != "" {
		head = append(head, f.ShareOf, "Share", "95% interval")
	}
	if f.ShareOf != "" && f.NoInterval {
		head = head[:len(head)-1]
	}
	rows := [][]string{head}
	var missing []string
	for _, l := range f.Lines {
		if l.Missing != "" {
			missing = append(missing, l.Label+": "+l.Missing+".")
			continue
		}
		row := []string{l.Label}
		for _, count := range l.Counts {
			row = append(row, plain.Number(count))
		}
		if f.ShareOf != "" {
			row = append(row, l.Share.fraction(), l.Share.percent(), l.Share.interval())
		}
		rows = append(rows, row[:min(len(row), len(head))])
	}
	if len(rows) > 1 {
		t.table(rows, len(head)-1)
	}
	for _, note := range append(missing, f.ColumnNote, f.Note) {
		if note != "" {
			t.paragraph("  ", note)
		}
	}
}

func (t *text) publishers(r *Report) {
	if len(r.Publishers) == 0 {
		return
	}
	t.heading("Publishers")
	largest := slices.Clone(r.Publishers)
	largestFirst(largest, func(p Publisher) int { return p.Entries })
	rows := [][]string{{"Domain", "Entries", "Origin", "Routes"}}
	for _, p := range largest[:min(len(largest), textPublishers)] {
		rows = append(rows, []string{p.Domain, plain.Number(p.Entries), string(p.Origin), enum.Join(p.Routes(), ", ")})
	}
	t.table(rows, 1)
	if more := len(largest) - textPublishers; more > 0 {
		t.paragraph("  ", "and "+plain.Number(more)+" more, which the JSON and HTML reports name.")
	}
}

// table aligns to the right that many columns after the first, and the others to the left.
// text/tabwriter has one alignment for all columns.
func (t *text) table(rows [][]string, numeric int) {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = plain.Line(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for _, row := range rows {
		var out string
		for i, cell := range row {
			width := widths[i]
			if i == 0 || i > numeric {
				width = -width
			}
			out += fmt.Sprintf("  %*s", width, cell)
		}
		t.WriteString(strings.TrimRight(out, " ") + "\n")
	}
}
