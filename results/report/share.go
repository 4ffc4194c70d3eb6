package report

import "math"

// Share is a count with its denominator.
type Share struct {
	Count int `json:"count"`
	Of    int `json:"of"`
	// Estimate is nil if Of is 0.
	Estimate *Estimate `json:"estimate,omitzero"`
}

// Estimate is a proportion, from 0 to 1, with its 95% Wilson score interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// z95 is the 97.5th percentile of the standard normal distribution.
const z95 = 1.959963984540054

func newShare(count, of int) Share {
	share := Share{Count: count, Of: of}
	if of == 0 {
		return share
	}
	k, n := float64(count), float64(of)
	centre := (k + z95*z95/2) / (n + z95*z95)
	reach := z95 * math.Sqrt(k*(n-k)/n+z95*z95/4) / (n + z95*z95)
	share.Estimate = &Estimate{Value: rounded(k / n), Low: rounded(centre - reach), High: rounded(centre + reach)}
	return share
}

// roundSigned drops the last bits, which differ between processors, so that a report can be verified anywhere.
// Adding 0 turns a negative zero into a plain one.
func roundSigned(x float64) float64 { return math.Round(x*1e10)/1e10 + 0 }

func rounded(proportion float64) float64 { return max(0, roundSigned(proportion)) }

// ratio holds the two counts of a Share while rows are added.
type ratio struct{ count, of int }

func (r *ratio) add(counts bool) {
	r.of++
	if counts {
		r.count++
	}
}

// see leaves a row that was not seen in full out of numerator and denominator alike.
func (r *ratio) see(s visibility) {
	if s != unseen {
		r.add(s == present)
	}
}

func (r ratio) share() Share { return newShare(r.count, r.of) }
