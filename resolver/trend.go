package resolver

import "math"

const (
	// fewestFailures keeps a handful of broken domains from looking like overload.
	fewestFailures = 8
	tolerance      = 0.03
	deviations     = 3
)

// failureTrend tells a rise in failures, which slowing down may cure, from the steady share that any list
// and any network bring. The zero value expects no failures.
type failureTrend struct{ background float64 }

// rose takes the counts of one interval, and reports whether failures stand out from the background.
// The caller is expected to slow down when they do.
func (t *failureTrend) rose(attempts, failures int) bool {
	if attempts == 0 {
		return false
	}
	share := min(1, float64(failures)/float64(attempts))
	noise := deviations * math.Sqrt(t.background*(1-t.background)/float64(attempts))
	rose := failures >= fewestFailures && share > t.background+tolerance+noise
	// A rise joins the background quickly, and leaves it as quickly if slowing down cures it. Small
	// changes move it slowly, so that neither chance nor creeping overload is taken for normal.
	weight := 0.04
	if rose || share < t.background-noise {
		weight = 0.3
	}
	t.background += weight * (share - t.background)
	return rose
}
