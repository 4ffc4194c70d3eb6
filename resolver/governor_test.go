package resolver

import (
	"math/rand/v2"
	"testing"
	"time"

	"golang.org/x/time/rate"
)

// simulate sends at the governor's limit, or at 400 a second, by a clock of its own. It returns the numbers
// of queries that were answered and that failed after the first three minutes, of eight.
func simulate(kind failureKind, answers func(elapsed time.Duration) bool) (answered, failed int) {
	g := newGovernor()
	for elapsed := time.Duration(0); elapsed < 8*time.Minute; {
		now, counted := g.start.Add(elapsed), 0
		if elapsed > 3*time.Minute {
			counted = 1
		}
		if answers(elapsed) {
			g.noteAnswer(failedSend{}, now)
			answered += counted
		} else {
			g.noteServerFault(failedSend{kind, now}, kind == errored, now)
			failed += counted
		}
		elapsed += max(g.timeFor(1), time.Second/400)
	}
	return answered, failed
}

func TestAQuotaIsLearned(t *testing.T) {
	for _, offset := range []time.Duration{0, 30 * time.Second, 58 * time.Second} {
		used := map[time.Duration]int{}
		answered, refused := simulate(errored, func(elapsed time.Duration) bool {
			minute := (elapsed + offset) / time.Minute
			used[minute]++
			return used[minute] <= 1000
		})
		if answered < 5*700 || refused > 0 {
			t.Errorf("starting %v into a minute of 1,000 queries: %d answered and %d refused in five", offset, answered, refused)
		}
	}
}

func TestALowRateIsLearned(t *testing.T) {
	for _, kind := range []failureKind{errored, lost} {
		server, start := rate.NewLimiter(20, 20), time.Now()
		answered, failed := simulate(kind, func(elapsed time.Duration) bool { return server.AllowN(start.Add(elapsed), 1) })
		if answered < 300*15 || failed > answered/5 {
			t.Errorf("failure kind %d, at 20 a second: %d answered and %d failed in 300 seconds", kind, answered, failed)
		}
	}
}

func TestLossAndOutagesAreNotTakenForALimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, answers := range map[string]func(time.Duration) bool{
		"steady loss": func(time.Duration) bool { return random.IntN(4) > 0 },
		"outages":     func(elapsed time.Duration) bool { return elapsed%time.Minute < 50*time.Second },
	} {
		if answered, _ := simulate(lost, answers); answered < 300*250 {
			t.Errorf("%s: %d answers a second", name, answered/300)
		}
	}
}
