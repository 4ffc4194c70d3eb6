package results

import (
	"net/http"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// overPaths joins one rule's outcome over both well-known paths of the listed name, and all tries.
func (j *judge) overPaths(rule func(*evidence.Fetch) Outcome) Outcome {
	var ard, catalog Outcome
	for try := range j.TriesAt(evidence.Listed) {
		ard = retried(ard, try.ARDJSON, rule)
		catalog = retried(catalog, try.AICatalog, rule)
	}
	return max(ard, catalog)
}

func retried(earlier Outcome, f *evidence.Fetch, rule func(*evidence.Fetch) Outcome) Outcome {
	if f == nil {
		return earlier
	}
	if later := rule(f); later == Found || !earlier.Conclusive() {
		return later
	}
	return earlier
}

func any200(f *evidence.Fetch) Outcome {
	if f.Last().Status == http.StatusOK {
		return Found
	}
	return VerdictOnFailure(f.Trouble()).Outcome
}

func (j *judge) looseOutcome(f *evidence.Fetch) Outcome {
	return j.pathUnder(Published, evidence.NoRoute, f).Outcome
}
