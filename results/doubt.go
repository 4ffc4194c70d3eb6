package results

import (
	"net/http"
	"slices"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// Doubt is a kind of failure that our own network or pace could have caused. The zero value is none.
type Doubt struct {
	Status Status          `cbor:"1,keyasint,omitempty" json:"status"`
	Reason evidence.Reason `cbor:"2,keyasint,omitempty" json:"reason"`
}

// Doubt returns the failure that the row rests on, if asking again could cure it.
func (r *Row) Doubt() Doubt {
	if r.Status == StatusNoSite {
		return Doubt{r.Status, r.Reason()}
	}
	for route, reason := range r.Reasons {
		if r.Outcomes[route] == Unknown && mayBeCured(reason) {
			return Doubt{r.Status, reason}
		}
	}
	for route, reason := range r.Reasons {
		if reason == evidence.NoHTTPS || reason == evidence.DeniesMissing || r.Outcomes[route] == Broken && reason.NamesNoHost() {
			return Doubt{r.Status, reason}
		}
	}
	return Doubt{}
}

// mayBeCured leaves out the site's own rules and our own limits, which would only be met again.
func mayBeCured(reason evidence.Reason) bool {
	switch reason {
	case evidence.RobotsDisallow, evidence.Excluded, evidence.ForbiddenAddress, evidence.BadURL, evidence.OtherScheme,
		evidence.TooLarge, evidence.TooDeep, evidence.TooManyRedirects, evidence.TooManyPointers, evidence.Panic:
		return false
	default:
		return true
	}
}

// longestRetryAfter is the most that a second look waits for a site. One that asks for more is left alone.
const longestRetryAfter = time.Minute

// SecondLookAt returns the row's doubt, and the Retry-After to wait out before asking again. There is no
// doubt if the site has told us to stay away.
func SecondLookAt(row *Row, o *evidence.Observation) (doubt Doubt, wait time.Duration) {
	if doubt = row.Doubt(); doubt == (Doubt{}) {
		return doubt, 0
	}
	// A site that denies missing files, and nothing else, has not turned us away.
	deniesMissing := slices.Contains(row.Reasons[:], evidence.DeniesMissing) &&
		!slices.Contains(row.Reasons[:], http.StatusForbidden) && !slices.Contains(row.Reasons[:], http.StatusUnauthorized)
	turnedAway, throttled := false, false
	for i := range o.Tries {
		throttled = throttled || o.Tries[i].Throttled
		for route, f := range o.Tries[i].Fetches() {
			wait = max(wait, time.Duration(f.Last().RetryAfter)*time.Second)
			turnedAway = turnedAway || route != evidence.NoRoute && (f.Trouble() == evidence.Challenge || f.Denied() && !deniesMissing)
		}
	}
	if wait > longestRetryAfter || turnedAway && !throttled {
		return Doubt{}, 0
	}
	return doubt, wait
}

// SecondLook is what came of asking the domains with one doubt again.
type SecondLook struct {
	Doubt
	// Domains had the doubt after their first look, and could be asked again.
	Domains int `json:"domains"`
	// Rounds begins with the random sample. Each later round asked all that still had the doubt.
	Rounds []Round `json:"rounds"`
}

// Round counts the domains that were asked again.
type Round struct {
	Asked int `json:"asked"`
	// Recovered are those whose row changed.
	Recovered int `json:"recovered"`
	// Abandoned are those that had still not answered when the run ended.
	Abandoned int `json:"abandoned,omitzero"`
}

// ManyRecovered reports whether over 2% did, which calls for asking all that have the doubt again.
func (r Round) ManyRecovered() bool { return 50*r.Recovered > r.Asked }
