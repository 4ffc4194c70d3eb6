package report

import (
	"slices"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// maxLabels is the number of TLDs, or of entry types, that are listed before the rest are summed.
	maxLabels  = 100
	otherLabel = "(other)"
)

// groupTally counts adoption by rank band and by TLD.
type groupTally struct {
	bands [domains.BandCount]groupCount
	tlds  table[string, groupCount]
}

type groupCount struct {
	domains, serving, unknown int
	adoption                  ratio
}

func (t *groupTally) add(row *results.Row, seen visibility) {
	t.bands[domains.BandOf(row.Rank)].add(row, seen)
	t.tlds.at(row.Domain[strings.LastIndexByte(row.Domain, '.')+1:]).add(row, seen)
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

// bandName names a range of ranks. CrUX gives buckets, in which the rank 1,000 is the whole top 1,000.
func bandName(band domains.Band, buckets bool) string {
	first, last := band.Ranks()
	name := plain.Number(int(first)) + " to " + plain.Number(int(last))
	switch {
	case !buckets:
		return name
	case last == 1000:
		return "top 1,000 (bucket)"
	default:
		return name + " (buckets)"
	}
}

func (t *groupTally) fill(r *Report) {
	for band := domains.Band(1); band < domains.BandCount; band++ {
		if count := &t.bands[band]; count.domains > 0 {
			r.Ranks = append(r.Ranks, count.group(bandName(band, r.Run.List.RankBuckets)))
		}
	}
	if unranked := &t.bands[0]; len(r.Ranks) > 0 && unranked.domains > 0 {
		r.Ranks = append(r.Ranks, unranked.group("unranked"))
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
