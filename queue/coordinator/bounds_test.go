package coordinator

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
)

func TestOnlyALongListNeedsAContact(t *testing.T) {
	t.Parallel()
	var list strings.Builder
	for i := range anonymousLimit {
		fmt.Fprintf(&list, "d%d.test\n", i)
	}
	for more, want := range map[string]error{"": nil, "more.test": ErrNoContact} {
		writer, err := store.OpenWriter(filepath.Join(t.TempDir(), "test.db"))
		fleettest.Check(t, err)
		defer writer.Close()
		open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(list.String() + more)), nil }
		r := Request{Sources: []domains.Source{{Name: "list", Open: open}}}
		if _, err := r.beginOrResume(t.Context(), writer); !errors.Is(err, want) {
			t.Errorf("with %q: got %v, want %v", more, err, want)
		}
	}
}

func TestTheSampleKeepsWithinItsBounds(t *testing.T) {
	for share, want := range map[int]int{
		smallestSample - 1: smallestSample, smallestSample + 1: smallestSample + 1,
		largestSample - 1: largestSample - 1, largestSample + 1: largestSample,
	} {
		l := newSecondLooks(new(store.Run))
		l.run.List.Size = share * sampleShare
		if got := l.sampleSize(); got != want {
			t.Errorf("%d domains give a sample of %d, want %d", l.run.List.Size, got, want)
		}
	}
}

func TestRoundsEndAtTheLimitEvenIfAllRecover(t *testing.T) {
	l := newSecondLooks(&store.Run{Looking: new(store.Looking), Run: results.Run{SecondLooks: []results.SecondLook{{Rounds: []results.Round{{}}}}}})
	for round := range maxRounds + 1 {
		l.run.SecondLooks[0].Rounds[round] = results.Round{Asked: 100, Recovered: 100}
		if again := len(l.nextRound()) > 0; again != (round < maxRounds) {
			t.Fatalf("after round %d, another is %t", round, again)
		}
	}
}

func TestThePlanNamesOnlyTheLatestCanaries(t *testing.T) {
	r := newRoster(new(coordinator), new(store.Run))
	r.workers["a"] = member{}
	for i := range maxCanaryHosts + 1 {
		r.hear(wire.Announce(wire.Heartbeat{Hello: wire.Hello{Protocol: wire.Protocol, Worker: "a"}, CanaryHosts: []string{fmt.Sprint(i)}}))
		if hosts := r.plan.CanaryHosts; len(hosts) != min(i+1, maxCanaryHosts) || hosts[0] != fmt.Sprint(i/maxCanaryHosts) {
			t.Errorf("%d canaries left %v", i+1, hosts)
		}
	}
}
