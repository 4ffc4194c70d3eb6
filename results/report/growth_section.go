package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
)

// significance is the p-value below which a change is called more than chance.
const significance = 0.05

// Sentences says in words what the panel shows. A report, a diff and a verified bundle all use them.
func (g *Growth) Sentences() []string {
	first, last, c := g.Points[0], g.Points[len(g.Points)-1], g.Change
	span := fmt.Sprintf("run %d (%s) and run %d (%s)", first.Run.ID, first.Run.Date, last.Run.ID, last.Run.Date)
	var all []string
	switch {
	case g.Shared == 0:
		return []string{"The lists of " + span + " have no domain in common, so they say nothing of growth."}
	case g.Sites == 0:
		all = []string{"No site was seen in full in both " + span + ", so they say nothing of growth."}
	default:
		all = []string{
			fmt.Sprintf("Of the %s seen in full in both %s, %s published at first (%s) and %s at the end (%s): %s adopted and %s dropped.",
				plain.Count(g.Sites, "site"), span, plain.Number(first.Adoption.Count), first.Adoption.percent(),
				plain.Number(last.Adoption.Count), last.Adoption.percent(), plain.Number(c.Adopted), plain.Number(c.Dropped)),
			fmt.Sprintf("The net change is %s, or %s percentage points (95%% interval %s to %s).",
				signed(c.Net), percentagePoints(c.Difference.Value), percentagePoints(c.Difference.Low), percentagePoints(c.Difference.High)),
			c.verdict(),
		}
	}
	if o := g.Outside; o != (Turnover{}) {
		all = append(all, fmt.Sprintf("Another %s adopted and %s dropped where a website came or went, or was seen only in part: in all, %s adopted and %s dropped.",
			plain.Number(o.Adopted), plain.Number(o.Dropped), plain.Number(o.Adopted+c.Adopted), plain.Number(o.Dropped+c.Dropped)))
	}
	return all
}

func (c Change) verdict() string {
	p := "p = " + strconv.FormatFloat(c.P, 'g', 2, 64)
	if c.P < 0.001 {
		p = "p < 0.001"
	}
	test := " (McNemar's exact test, " + p + ")."
	switch {
	case c.Net == 0:
		return "Publishing neither grew nor shrank among these sites" + test
	case c.P >= significance:
		return "A change of that size could be chance" + test
	case c.Net > 0:
		return "Publishing grew among these sites, by more than chance would explain" + test
	default:
		return "Publishing shrank among these sites, by more than chance would explain" + test
	}
}

func signed(n int) string {
	if n > 0 {
		return "+" + plain.Number(n)
	}
	return plain.Number(n)
}

func percentagePoints(difference float64) string {
	digits := strings.TrimSuffix(percent(math.Abs(difference)), "%")
	switch {
	case difference > 0:
		return "+" + digits
	case difference < 0:
		return "-" + digits
	default:
		return digits
	}
}

func growthSection(r *Report) section {
	s, g := section{ID: "trend", Title: "Is it growing?"}, r.Growth
	if g == nil {
		s.Lead = "This report cannot say. That takes two finished runs (probes of the same list, at different times) in one store."
		if r.Run.Revisits() {
			s.Lead = "A refresh has no trend, since it does not probe the whole list again."
		}
		return s
	}
	s.Lead = strings.Join(g.Sentences(), " ")
	if g.Method != r.CountedAs {
		s.Lead += " Every run is counted as " + g.Method.String() + ", the narrowest of their methods."
	}
	if g.Sites > 0 {
		f := figure{ID: "change", Title: "The same sites, run by run", Label: "Run", ShareOf: "Publishing",
			Columns: []string{"Adopted", "Dropped", "Not seen"}, Curve: newCurve(g.Points),
			Note: "A site that a run did not see keeps its last known state, so a change behind a block shows when it is seen again. " +
				"The test takes each site for a decision of its own, which the customers of one platform are not."}
		for _, p := range g.Points {
			f.Lines = append(f.Lines, line{Label: p.Run.label(), Counts: []int{p.Adopted, p.Dropped, p.Carried}, Share: p.Adoption})
		}
		s.Figures = append(s.Figures, f)
	}
	if g.Joined+g.Left+g.Shared > g.Sites {
		s.Figures = append(s.Figures, figure{ID: "churn", Title: "Left out of the comparison", Label: "Why", Columns: []string{"Sites"}, Plain: true, Folded: true,
			Lines: []line{
				countLine("Joined the list", g.Joined), countLine("Left the list", g.Left),
				countLine("No website, or not seen in full, in the first run or the last", g.Shared-g.Sites),
			}})
	}
	return s
}

func (r RunRef) label() string { return fmt.Sprintf("%s (run %d)", r.Date, r.ID) }
