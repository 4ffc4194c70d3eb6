package report

import (
	"math"
	"strconv"
)

// Change is the difference between two looks at the same sites.
type Change struct {
	Adopted int `json:"adopted"`
	Dropped int `json:"dropped"`
	Net     int `json:"net"`
	// Difference is Net as a proportion of the sites, from -1 to 1, with Tango's 95% score interval for
	// paired proportions. It is nil if there are no sites.
	Difference *Estimate `json:"difference,omitzero"`
	// P is the two-sided p-value of McNemar's exact test.
	P float64 `json:"p_value"`
}

func newChange(adopted, dropped, sites int) Change {
	c := Change{Adopted: adopted, Dropped: dropped, Net: adopted - dropped, P: mcNemar(adopted, dropped)}
	if sites > 0 {
		b, d, n := float64(adopted), float64(dropped), float64(sites)
		c.Difference = &Estimate{Value: roundSigned((b - d) / n), Low: roundSigned(-tangoUpper(d, b, n)), High: roundSigned(tangoUpper(b, d, n))}
	}
	return c
}

// tangoUpper finds by bisection the largest difference that the score test does not reject.
func tangoUpper(adopted, dropped, n float64) float64 {
	low, high := (adopted-dropped)/n, 1.0
	for range 64 {
		difference := (low + high) / 2
		// dropRate is the likeliest share of sites that drop, given that difference.
		b, c := (2*n-adopted+dropped)*difference-adopted-dropped, -dropped*difference*(1-difference)
		dropRate := (math.Sqrt(max(0, b*b-8*n*c)) - b) / (4 * n)
		if n*difference-adopted+dropped > z95*math.Sqrt(max(0, n*(2*dropRate+difference*(1-difference)))) {
			high = difference
		} else {
			low = difference
		}
	}
	return low
}

// mcNemar is the chance of so uneven a split, if a site that changes is as likely to adopt as to drop.
func mcNemar(adopted, dropped int) float64 {
	n, k := adopted+dropped, min(adopted, dropped)
	tail, term := 0.0, math.Exp(logChoose(n, k)-float64(n)*math.Ln2)
	for ; k >= 0 && term > 0; k-- {
		tail, term = tail+term, term*float64(k)/float64(n-k+1)
	}
	// Six digits are the same on every processor, and a tiny value does not become 0.
	p, _ := strconv.ParseFloat(strconv.FormatFloat(min(1, 2*tail), 'g', 6, 64), 64)
	return p
}
