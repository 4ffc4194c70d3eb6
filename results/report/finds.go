package report

import (
	"fmt"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

// shownFinds is the number of finds that people are shown.
const shownFinds = 50

// findSentences is empty for a run that looked no further than its list.
func findSentences(r *Report) []string {
	if r.Finds == nil {
		return nil
	}
	return r.Finds.Sentences()
}

// namedFinds lets the page's search answer for a find, which is not among the list's publishers.
func namedFinds(r *Report) (groups []namedSites) {
	if r.Finds == nil {
		return nil
	}
	var lines [evidence.LeadKindCount][]byte
	for _, find := range r.Finds.Finds {
		lines[find.Kind] = appendNameLine(lines[find.Kind], find.Target)
	}
	for kind := range evidence.LeadKindCount {
		if lines[kind] != nil {
			groups = append(groups, namedSites{"Publishes, but is not on the list: exploring found it (" + explain.LeadKind(kind) + ")", string(lines[kind])})
		}
	}
	return groups
}

func findSections(r *Report) []section {
	if r.Finds == nil {
		return nil
	}
	yields := figure{ID: "yield", Title: "What each kind of lead gave", Label: "Lead", Plain: true,
		Columns: []string{"Probed", "Finds", "Not seen", "Requests", "DNS questions"},
		Note: "A lead is a host or page that may publish, and a find is one that does. Requests are those that looked for the leads and " +
			"those that probed them. The DNS questions sifted the leads first."}
	for _, y := range r.Finds.ByLead {
		yields.Lines = append(yields.Lines, countLine(capital(explain.LeadKind(y.Kind)), y.Probed, y.Finds, y.Unseen, y.Requests, y.Questions))
	}
	found := figure{ID: "found", Title: "The finds", Label: "Host or page, and how it was found", Columns: []string{"Entries"}, Plain: true, Empty: "There is none."}
	if all := len(r.Finds.Finds); all > shownFinds {
		found.Note = fmt.Sprintf("These are the first %d of %s; the JSON report has them all.", shownFinds, plain.Number(all))
	}
	for _, find := range r.Finds.Finds[:min(len(r.Finds.Finds), shownFinds)] {
		how := explain.LeadKind(find.Kind)
		if find.Kind == evidence.LeadManifest {
			how += " of " + evidence.Host(find.From)
		}
		found.Lines = append(found.Lines, countLine(find.Target+" ("+how+")", find.Entries))
	}
	return []section{{ID: "finds", Title: "Who publishes beyond the list?", Lead: strings.Join(findSentences(r), " "), Figures: []figure{yields, found}}}
}
