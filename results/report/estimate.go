package report

import (
	"math"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
)

// FrameEstimate is the number of publishing domains on the whole list that a sample was drawn from.
type FrameEstimate struct {
	Of    int `json:"of"`
	Count int `json:"count"`
	// Low and High bound a 95% interval.
	Low  int `json:"low"`
	High int `json:"high"`
}

// Bounds are the share that publishes if none of the unseen do, and if all do.
type Bounds struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

func bandSizes(frame *results.Frame) (sizes domains.Frame) {
	for _, band := range frame.Bands {
		sizes[domains.BandOf(uint32(band.FirstRank))] = band.Size
	}
	return sizes
}

// hidden counts the domains that may or may not publish.
func (b *bandCounts) hidden() int {
	return b.statuses[results.StatusUnknown] + b.statuses[results.StatusOptedOut]
}

// publishers is the expected number in the band, where the hidden publish at the rate of its sites that
// were seen in full, or failing that at the rate of all.
func (b *bandCounts) publishers(all *bandCounts) float64 {
	rate := b.adoption
	if rate.of == 0 {
		rate = all.adoption
	}
	return float64(b.statuses[results.StatusServing]) + float64(b.hidden())*float64(rate.count)/float64(max(1, rate.of))
}

// stratum gives the sample of size domains that is worth as much as the band's, with its hidden domains.
func (b *bandCounts) stratum(size int, publishers float64) stratum {
	n, serving := b.statuses.Total(), b.statuses[results.StatusServing]
	s := stratum{size: float64(size), found: serving, rate: publishers / float64(max(1, n)), sample: n}
	if b.hidden() > 0 {
		known := serving + b.statuses[results.StatusNotServing]
		s.sample = int(math.Round(float64(n) * float64(known) / float64(known+b.hidden())))
	}
	return s
}

func estimateFrame(frame *results.Frame, bands *[domains.BandCount]bandCounts, all *bandCounts) *FrameEstimate {
	var strata []stratum
	var publishers float64
	for i, size := range bandSizes(frame) {
		band := &bands[i]
		publishers += band.publishers(all)
		if frame.PerBand > 0 && size > 0 {
			s := band.stratum(size, band.publishers(all))
			if band.statuses.Total() == 0 {
				s.rate = float64(all.adoption.count) / float64(max(1, all.adoption.of))
			}
			strata = append(strata, s)
		}
	}
	if frame.PerBand == 0 {
		strata = []stratum{all.stratum(frame.Size, publishers)}
	}
	count, low, high := estimateTotal(strata)
	// What was seen is certain. Rounding first keeps processors from differing at a whole number.
	least := all.statuses[results.StatusServing]
	most := frame.Size - all.statuses[results.StatusNotServing] - all.statuses[results.StatusNoSite]
	whole := func(round func(float64) float64, n float64) int {
		return min(max(int(round(math.Round(n*1e4)/1e4)), least), most)
	}
	return &FrameEstimate{Of: frame.Size, Count: whole(math.Round, count), Low: whole(math.Floor, low), High: whole(math.Ceil, high)}
}

// unseenBounds are of the domains with a website or, for a sample of each band, of the whole list.
func unseenBounds(list *results.List, bands *[domains.BandCount]bandCounts, all *bandCounts) *Bounds {
	serving, hidden := float64(all.statuses[results.StatusServing]), float64(all.hidden())
	of := serving + hidden + float64(all.statuses[results.StatusNotServing])
	if list.Stratified() && of > 0 {
		serving, hidden, of = 0, 0, float64(list.Frame.Size)
		for i, size := range bandSizes(list.Frame) {
			if n := bands[i].statuses.Total(); n == 0 {
				hidden += float64(size)
			} else {
				weight := float64(size) / float64(n)
				serving, hidden = serving+weight*float64(bands[i].statuses[results.StatusServing]), hidden+weight*float64(bands[i].hidden())
			}
		}
	}
	if of == 0 {
		return nil
	}
	return &Bounds{rounded(serving / of), rounded((serving + hidden) / of)}
}

// stratum is a part of a list, of which a sample found some to publish.
type stratum struct {
	size          float64
	sample, found int
	// rate is the best estimate of the share that publishes.
	rate float64
}

// estimateTotal weights each stratum by its size. The interval joins the strata's own by the method of
// variance estimates recovery (MOVER; Zou and Donner, 2008). Unlike one from a standard error, it allows
// for the publishers of a large stratum whose sample held none.
func estimateTotal(strata []stratum) (count, low, high float64) {
	var below, above float64
	for _, s := range strata {
		down, up := s.rate, 1-s.rate
		if s.sample > 0 {
			lower, upper := midP(s.found, s.sample)
			p, unsampled := float64(s.found)/float64(s.sample), math.Sqrt(max(0, 1-float64(s.sample)/s.size))
			down, up = min(down, (p-lower)*unsampled), min(up, (upper-p)*unsampled)
		}
		count, below, above = count+s.size*s.rate, math.Hypot(below, s.size*down), math.Hypot(above, s.size*up)
	}
	return count, count - below, count + above
}

// midP returns the 95% mid-P interval for k of n. With one or two successes expected, Wilson's covers too
// seldom and Clopper and Pearson's too often.
func midP(k, n int) (low, high float64) {
	const tail = 0.025
	lowerLimit := func(k int) float64 {
		from, to := 0.0, float64(k)/float64(n)
		for i := 0; i < 60 && k > 0; i++ {
			if p := (from + to) / 2; midTail(k, n, p) < tail {
				from = p
			} else {
				to = p
			}
		}
		return from
	}
	return lowerLimit(k), 1 - lowerLimit(n-k)
}

// midTail is the chance of more than k of n, and half that of k, for a p below k/n.
func midTail(k, n int, p float64) float64 {
	term := math.Exp(logChoose(n, k) + float64(k)*math.Log(p) + float64(n-k)*math.Log1p(-p))
	sum := term / 2
	for i := k; i < n && term > sum*1e-16; i++ {
		term *= float64(n-i) / float64(i+1) * p / (1 - p)
		sum += term
	}
	return sum
}

// logChoose is the natural logarithm of the binomial coefficient.
func logChoose(n, k int) float64 {
	logFactorial := func(i int) float64 {
		value, _ := math.Lgamma(float64(i + 1))
		return value
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}
