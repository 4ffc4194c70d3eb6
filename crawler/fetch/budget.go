package fetch

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// BodyBudget bounds the memory of some bodies, all domains together. When its bytes run out, a borrower waits
// for one of a few permits, which covers all that it may need. So nobody with a permit waits for more.
type BodyBudget struct{ bytes, permits *semaphore.Weighted }

func newBodyBudget(bytes, permits int64) BodyBudget {
	return BodyBudget{semaphore.NewWeighted(bytes), semaphore.NewWeighted(permits)}
}

// Loan is what one borrower holds of a budget: some bytes, or a permit. It is not safe for concurrent use.
type Loan struct {
	Budget    *BodyBudget
	bytes     int
	hasPermit bool
}

// TryGrowTo makes the loan cover that many bytes in all, or reports false if that needs a permit.
func (l *Loan) TryGrowTo(bytes int) bool {
	if l.hasPermit || bytes <= l.bytes {
		return true
	}
	if !l.Budget.bytes.TryAcquire(int64(bytes - l.bytes)) {
		return false
	}
	l.bytes = bytes
	return true
}

// AwaitPermit trades the loan's bytes for a permit.
func (l *Loan) AwaitPermit(ctx context.Context) error {
	if err := l.Budget.permits.Acquire(ctx, 1); err != nil {
		return err
	}
	l.Repay()
	l.hasPermit = true
	return nil
}

// Repay gives back all that the loan holds. It can then be used again.
func (l *Loan) Repay() {
	if l.bytes > 0 {
		l.Budget.bytes.Release(int64(l.bytes))
	}
	if l.hasPermit {
		l.Budget.permits.Release(1)
	}
	l.bytes, l.hasPermit = 0, false
}
