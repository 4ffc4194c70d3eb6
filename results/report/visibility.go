package report

import (
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// visibility is what a row may add to a share. It is unseen unless every route that the share counts
// was conclusive: otherwise a blocked home page would drop non-publishers and keep publishers.
type visibility uint8

const (
	unseen visibility = iota
	absent
	present
)

func visibilityOf(outcomes ...results.Outcome) visibility {
	s := absent
	for _, outcome := range outcomes {
		if !outcome.Conclusive() {
			return unseen
		}
		if outcome == results.Found {
			s = present
		}
	}
	return s
}

// visibilityUnder looks at the routes that the method tries.
func visibilityUnder(method results.Method, row *results.Row) visibility {
	switch method {
	case results.Full:
		// Routes that were added after the domain was probed come last, and take nothing from what it showed.
		known := len(row.Outcomes)
		for known > 0 && row.Reasons[known-1] == evidence.NotTried {
			known--
		}
		return visibilityOf(row.Outcomes[:known]...)
	case results.WellKnown:
		return pathsVisibility(row)
	default:
		return laxVisibility(row, row.Loose)
	}
}

func pathsVisibility(row *results.Row) visibility {
	paths := row.ListedPaths()
	return visibilityOf(paths.ARDJSON, paths.AICatalogJSON)
}

// laxVisibility is for an outcome that joins both paths, and so hides that one of them was not seen.
func laxVisibility(row *results.Row, joined results.Outcome) visibility {
	if pathsVisibility(row) == unseen {
		return unseen
	}
	return visibilityOf(joined)
}
