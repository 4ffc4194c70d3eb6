// Package fleettest holds what the tests of runs and fleets share: sites that keep a run open until
// the test lets them answer, a NATS server, and ways to wait for an outcome.
package fleettest

import (
	"flag"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience only ends a test that would hang. It is far longer than anything takes on a loaded machine.
const Patience = 3 * time.Minute

// RunTogether lets more tests run at once than the machine has cores, since these mostly wait.
// TestMain calls it; -parallel still overrides it.
func RunTogether() { _ = flag.Set("test.parallel", "32") }

// Await waits until the condition holds.
func Await(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > Patience {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Output collects text from any goroutine.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
}

// NewOutput returns an output that is shown, under its name, if the test fails.
func NewOutput(tb testing.TB, name string) *Output {
	o := new(Output)
	tb.Cleanup(func() {
		if text := o.String(); tb.Failed() && text != "" {
			tb.Logf("%s:\n%s", name, text[max(0, len(text)-4000):])
		}
	})
	return o
}

func (o *Output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(text)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Await waits until the output holds the text.
func (o *Output) Await(tb testing.TB, text string) {
	tb.Helper()
	Await(tb, "the words: "+text, func() bool { return strings.Contains(o.String(), text) })
}

// Mentions fails the test unless the text holds each of the phrases.
func Mentions(tb testing.TB, text string, phrases ...string) {
	tb.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			tb.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

// Check ends the test at an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
