package report

import (
	"time"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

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
