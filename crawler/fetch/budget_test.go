package fetch

import (
	"context"
	"testing"
)

func TestALoanHoldsBytesOrAPermit(t *testing.T) {
	budget := newBodyBudget(10, 1)
	a, b := Loan{Budget: &budget}, Loan{Budget: &budget}
	if !a.TryGrowTo(4) || !a.TryGrowTo(6) || b.TryGrowTo(5) || !b.TryGrowTo(4) {
		t.Fatal("two loans do not share exactly the budget")
	}
	if a.AwaitPermit(t.Context()) != nil || !a.TryGrowTo(1000) || !b.TryGrowTo(10) {
		t.Fatal("a permit does not take the place of the bytes")
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if b.AwaitPermit(ended) == nil || b.TryGrowTo(11) || budget.permits.TryAcquire(1) {
		t.Fatal("there is a second permit")
	}
	a.Repay()
	b.Repay()
	if !budget.bytes.TryAcquire(10) || !budget.permits.TryAcquire(1) {
		t.Error("not all was repaid")
	}
}
