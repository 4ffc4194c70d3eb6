package report

import (
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// sight is what a row may add to a share. It is unseen unless every route that the share counts
// was conclusive: otherwise a blocked home page would drop non-publishers and keep publishers.
type sight uint8

const (
	unseen sight = iota
	absent
	present
)

func sightOf(outcomes ...results.Outcome) sight {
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

// sightUnder looks at the routes that the method tries.
func sightUnder(method results.Method, row *results.Row) sight {
	switch method {
	case results.Full:
		return sightOf(row.Outcomes[:]...)
	case results.WellKnown:
		return pathsSight(row)
	default:
		return laxSight(row, row.Loose)
	}
}

func pathsSight(row *results.Row) sight {
	return sightOf(row.Outcomes[evidence.ARDJSON], row.Outcomes[evidence.AICatalogJSON])
}

// laxSight is for an outcome that joins both paths, and so hides that one of them was not seen.
func laxSight(row *results.Row, joined results.Outcome) sight {
	if pathsSight(row) == unseen {
		return unseen
	}
	return sightOf(joined)
}
