package domains

import (
	"errors"
	"slices"
)

// Band is a range of ranks: 1 to 100, then each ten times as far. Band 0 holds the names with no rank.
type Band int

const (
	firstBandEnd = 100
	// BandCount covers every rank.
	BandCount Band = 10
)

// BandOf returns the band of a rank.
func BandOf(rank uint32) Band {
	if rank == 0 {
		return 0
	}
	band := Band(1)
	for end := uint64(firstBandEnd); uint64(rank) > end; end *= 10 {
		band++
	}
	return band
}

// Ranks returns the band's first and last rank, which are 0 for band 0.
func (b Band) Ranks() (first, last int64) {
	if b == 0 {
		return 0, 0
	}
	for first, last = 1, firstBandEnd; b > 1; b-- {
		first, last = last+1, last*10
	}
	return first, last
}

// Frame counts by band the names that a sample was drawn from.
type Frame [BandCount]int

// ErrNoRanks refuses to sample by band a list that has no ranks.
var ErrNoRanks = errors.New("the list has no ranks, so it has no rank bands to sample")

// sampler draws one sample from the whole list, or one from each band.
type sampler struct {
	perBand bool
	frame   Frame
	offered int
	strata  [BandCount]shortlist
	emit    func(Entry) error
}

func newSampler(options Options, emit func(Entry) error) *sampler {
	s := &sampler{perBand: options.SamplePerBand > 0, emit: emit}
	for i := range s.strata {
		s.strata[i] = shortlist{size: max(options.Sample, options.SamplePerBand), score: byHash(options.Seed)}
	}
	return s
}

func (s *sampler) offer(entry Entry) error {
	band := BandOf(entry.Rank)
	s.frame[band]++
	if !s.perBand {
		band = 0
	}
	// Positions count through the whole list, so that the strata can be merged in its order.
	s.strata[band].offered = s.offered
	s.offered++
	return s.strata[band].offer(entry)
}

func (s *sampler) flush() error {
	if s.perBand && s.frame[0] == s.offered {
		return ErrNoRanks
	}
	all := shortlist{emit: s.emit, kept: s.strata[0].kept}
	for i := range s.strata[1:] {
		all.kept = append(all.kept, s.strata[i+1].kept...)
	}
	return all.flush()
}

// bucketCheck tells CrUX's buckets from ranks: many names share each of 1,000, 5,000, 10,000 and so on.
type bucketCheck struct {
	buckets      []uint32
	shared, fine bool
}

func (c *bucketCheck) see(rank uint32) {
	if rank == 0 || c.fine {
		return
	}
	if slices.Contains(c.buckets, rank) {
		c.shared = true
		return
	}
	lead := rank
	for lead%10 == 0 {
		lead /= 10
	}
	c.buckets, c.fine = append(c.buckets, rank), rank < 1000 || lead != 1 && lead != 5
}

func (c *bucketCheck) found() bool { return c.shared && !c.fine }
