package resolver

import (
	"time"

	"golang.org/x/time/rate"
)

// These times are in the governor's intervals.
const (
	quotaPeriod = int(time.Minute / interval)
	// A server that only refuses for longer than lockoutAfter does not count by the second.
	lockoutAfter = int(2 * time.Second / interval)
	// A quota is learned anew after quotaLife, in case the refusals had another cause.
	quotaLife = 10 * quotaPeriod
)

// quotaShare leaves room for the client's other queries.
const quotaShare = 0.85

// quota learns the limit of a server that answers so many queries a minute and then refuses all until
// the minute ends, as Pi-hole does. Until that moment, such a server gives no sign of its limit.
type quota struct {
	// answers counts those of each interval in the period that ends at latest.
	answers [quotaPeriod]int
	latest  int
	// refusing says that controls have been refused since refusingSince, and nothing answered.
	refusing, lockedOut bool
	refusingSince       int
	rate                rate.Limit
	expires             int
}

func (q *quota) noteAnswer(now int) {
	for at := max(q.latest, now-quotaPeriod) + 1; at <= now; at++ {
		q.answers[at%quotaPeriod] = 0
	}
	q.answers[now%quotaPeriod]++
	q.latest, q.refusing, q.lockedOut = now, false, false
}

func (q *quota) noteRefusal(now int) {
	if !q.refusing {
		q.refusing, q.refusingSince = true, now
	}
	if q.lockedOut || now-q.refusingSince < lockoutAfter {
		return
	}
	answered := 0
	for _, count := range q.answers {
		answered += count
	}
	// Our minute can hold parts of two of the server's, so the first estimate may be too high.
	q.rate = max(slowestRate, quotaShare*min(rate.Limit(answered)/60, q.allowance(now)))
	q.lockedOut, q.expires = true, now+quotaLife
}

// allowance is the rate that has been learned.
func (q *quota) allowance(now int) rate.Limit {
	if now < q.expires {
		return q.rate
	}
	return rate.Inf
}

// limit is lowest while the server refuses everything, since asking on may prolong that.
func (q *quota) limit(now int) rate.Limit {
	if q.refusing && now > q.refusingSince {
		return slowestRate
	}
	return q.allowance(now)
}
