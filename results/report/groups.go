package report

import (
	"slices"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// firstBandEnd is the last rank of the first band. Each later band ends ten times further on.
	firstBandEnd = 100
	// bandCount covers every uint32.
	bandCount = 9
	// maxLabels is the number of TLDs, or of entry types, that are listed before the rest are summed.
	maxLabels  = 100
	otherLabel = "(other)"
)

// groupTally counts adoption by rank band and by TLD.
type groupTally struct {
	bands    [bandCount]groupCount
	unranked groupCount
	tlds     table[string, groupCount]
}

type groupCount struct {
	domains, serving, unknown int
	adoption                  ratio
}

func (t *groupTally) add(row *results.Row, seen visibility) {
	t.band(row.Rank).add(row, seen)
	t.tlds.at(row.Domain[strings.LastIndexByte(row.Domain, '.')+1:]).add(row, seen)
}

func (t *groupTally) band(rank uint32) *groupCount {
	if rank == 0 {
		return &t.unranked
	}
	band := 0
	for end := uint64(firstBandEnd); uint64(rank) > end; end *= 10 {
		band++
	}
	return &t.bands[band]
}

func (c *groupCount) add(row *results.Row, seen visibility) {
	c.domains++
	c.adoption.see(seen)
	switch row.Status {
	case results.StatusServing:
		c.serving++
	case results.StatusUnknown:
		c.unknown++
	}
}

func (c *groupCount) group(name string) Group {
	return Group{Name: name, Domains: c.domains, Serving: c.serving, Unknown: c.unknown, Adoption: c.adoption.share()}
}

func (t *groupTally) fill(r *Report) {
	start, end := 1, firstBandEnd
	for _, band := range t.bands {
		if band.domains > 0 {
			r.Ranks = append(r.Ranks, band.group(plain.Number(start)+" to "+plain.Number(end)))
		}
		start, end = end+1, end*10
	}
	if len(r.Ranks) > 0 && t.unranked.domains > 0 {
		r.Ranks = append(r.Ranks, t.unranked.group("unranked"))
	}

	for tld, count := range t.tlds.sorted() {
		r.TLDs = append(r.TLDs, count.group(tld))
	}
	largestFirst(r.TLDs, func(g Group) int { return g.Domains })
	byPublishers := slices.Clone(r.TLDs)
	largestFirst(byPublishers, func(g Group) int { return g.Serving })
	r.TLDs, r.TLDsByPublishers = foldGroups(r.TLDs, maxLabels), foldGroups(byPublishers, maxLabels)
}

// foldGroups sums all but the first groups into one.
func foldGroups(groups []Group, keep int) []Group {
	if len(groups) <= keep+1 {
		return groups
	}
	var rest groupCount
	for _, g := range groups[keep:] {
		rest.domains += g.Domains
		rest.serving += g.Serving
		rest.unknown += g.Unknown
		rest.adoption.count += g.Adoption.Count
		rest.adoption.of += g.Adoption.Of
	}
	return append(groups[:keep:keep], rest.group(otherLabel))
}

const secondsPerHour = 3600

// coverage counts the domains that could not be seen.
type coverage struct {
	reasons table[evidence.Reason, int]
	hours   table[evidence.Time, ratio]
	workers table[string, ratio]
}

func (c *coverage) add(row *results.Row) {
	missed := row.Status == results.StatusUnknown
	if missed {
		*c.reasons.at(row.Reason())++
	}
	c.hours.at(row.ProbedAt - row.ProbedAt%secondsPerHour).add(missed)
	c.workers.at(row.Worker).add(missed)
}

func (c *coverage) figures(statuses results.Tally) Unseen {
	u := Unseen{Share: newShare(statuses[results.StatusUnknown], statuses.Total())}
	for reason, count := range c.reasons.sorted() {
		u.ByReason = append(u.ByReason, Named{reason.String(), newShare(*count, statuses.Total())})
	}
	largestFirst(u.ByReason, func(n Named) int { return n.Share.Count })
	for hour, missed := range c.hours.sorted() {
		u.ByHour = append(u.ByHour, Named{hour.UTC().Format(time.RFC3339), missed.share()})
	}
	for worker, missed := range c.workers.sorted() {
		u.ByWorker = append(u.ByWorker, Named{worker, missed.share()})
	}
	return u
}
