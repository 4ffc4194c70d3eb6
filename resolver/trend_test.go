package resolver

import (
	"math/rand/v2"
	"testing"
)

func TestTrend(t *testing.T) {
	var trend failureTrend
	if trend.rose(0, 0) || trend.rose(5, 5) {
		t.Error("a handful of failures is a rise")
	}
	rises := 0
	for range 50 {
		if trend.rose(1000, 100) {
			rises++
		}
	}
	if rises == 0 || rises > 4 {
		t.Errorf("a steady tenth of failures was a rise %d times", rises)
	}
	if !trend.rose(1000, 200) {
		t.Error("a doubling is no rise")
	}
}

func TestChanceIsSeldomARise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var trend failureTrend
	rises := 0
	for range 1000 {
		failures := 0
		for range 100 {
			if random.IntN(10) == 0 {
				failures++
			}
		}
		if trend.rose(100, failures) {
			rises++
		}
	}
	if rises > 6 {
		t.Errorf("%d rises in 1000 intervals of random loss", rises)
	}
}
