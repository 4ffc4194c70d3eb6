package quality

import (
	"net/http"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// pointedAt judges the lookup of a URL that a manifest names: Found if it gave a body with status 200,
// even one too large to read.
func pointedAt(l *evidence.Lookup) results.Verdict {
	if l == nil {
		return results.Verdict{Outcome: results.Unknown, Reason: evidence.TooManyPointers}
	}
	trouble := l.Fetch.Trouble()
	if trouble == evidence.NoReason || trouble == evidence.TooLarge && l.Fetch.Last().Status == http.StatusOK {
		return results.Verdict{Outcome: results.Found}
	}
	return results.OfPointer(&evidence.Pointer{Fetch: l.Fetch}, results.Missed(trouble))
}

// Target is something to look up.
type Target struct {
	evidence.Request
	Classify evidence.Classifier
}
