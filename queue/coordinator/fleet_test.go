package coordinator_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestOneSlowDomainHoldsBackNoOther(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: store.BatchSize + 20, Held: func(i int) bool { return i%store.BatchSize == 1 }})
	running := s.start(coordinator.Options{Worker: s.worker("local")})
	s.awaitRows(s.web.Size - 2)
	s.web.Release()
	s.finishes(running)
}

func TestAManifestLargerThanAMessageIsStored(t *testing.T) {
	names := make([]string, 6)
	for i := range names {
		names[i] = fmt.Sprint("entry", i)
	}
	var noise strings.Builder
	for noise.Len() < 3<<20 {
		noise.WriteString(rand.Text())
	}
	manifest := `{"noise":"` + noise.String() + `",` + storetest.Manifest("large.test", names...)[1:]
	s := newScene(t, fleettest.Sites{Size: 3, More: []simweb.Case{{
		Domain: "large.test", Site: simweb.Host{HTTP: map[string]*simweb.Reply{evidence.ARDPath: {Body: manifest}}},
		Want: simweb.Want{Status: "serving", Found: []string{"ard_json"}, Entries: new(len(names))},
	}}})
	s.finishes(s.start(coordinator.Options{Worker: s.worker("local")}))
	record, err := s.writer.Record(s.record(), 3)
	s.check(err)
	observation, err := record.Observation()
	s.check(err)
	bodies, err := s.writer.Bodies(observation.Digests())
	s.check(err)
	if string(bodies[record.Sources[0].SHA256]) != manifest {
		t.Error("the stored body is not the one served")
	}
}

func TestTwoRunsShareAClusterAndLeaveNothing(t *testing.T) {
	t.Parallel()
	// This site answers only a crawler that uses the second run's settings.
	picky := simweb.Case{Domain: "picky.test", Want: simweb.Want{Status: "not_serving"}}
	picky.Site.Handler = http.HandlerFunc(func(rw http.ResponseWriter, req *http.Request) {
		if req.UserAgent() != "second" {
			rw.WriteHeader(http.StatusForbidden)
			return
		}
		http.NotFound(rw, req)
	})
	web := fleettest.StartWeb(t, fleettest.Sites{Size: 30, Held: fleettest.Every(15), More: []simweb.Case{picky}})
	first := beginOn(t, web, strings.NewReader(web.List()), results.Settings{Method: results.WellKnown, Timeout: patient.Timeout, UserAgent: "first"})
	second := beginOn(t, web, strings.NewReader(web.List()), results.Settings{Timeout: patient.Timeout, UserAgent: "second"})
	url := fleettest.StartNATS(t).ClientURL()
	first.join(url, first.worker("shared"))
	one, two := first.start(coordinator.Options{Queue: first.connect(url)}), second.start(coordinator.Options{Queue: second.connect(url)})
	web.AwaitHeld(t, 4)
	web.Release()

	second.finishes(two)
	first.check(one.wait())
	if got, want := first.record().Statuses, (results.Tally{results.StatusServing: 3, results.StatusNotServing: 27, results.StatusUnknown: 1}); got != want {
		t.Errorf("the first run counts %v, want %v", got, want)
	}
	for _, row := range first.rows() {
		if row.Outcomes[evidence.Link] != results.Skipped || row.Worker != "shared" {
			t.Errorf("%s: link is %s, by %s", row.Domain, row.Outcomes[evidence.Link], row.Worker)
		}
	}
	fleettest.NewOperator(t, url).CheckEmpty(t)
}

func TestAWorkerThatLeavesHandsItsWorkOn(t *testing.T) {
	s := newScene(t, halfHeld)
	url := fleettest.StartNATS(t).ClientURL()
	running := s.start(coordinator.Options{Queue: s.connect(url)})
	early := s.join(url, s.worker("early"))
	s.web.AwaitHeld(t, 8)
	s.awaitRows(20)
	early.stop()
	s.check(early.wait())
	s.web.Release()
	s.join(url, s.worker("late"))
	s.finishes(running)
	if by := s.rowsByWorker(); by["early"] != 20 || by["late"] != 20 {
		t.Errorf("rows by worker: %v, want 20 each", by)
	}
}

func TestAQueueLostInMidRunIsFedAgain(t *testing.T) {
	t.Parallel()
	for _, lost := range []string{"ardprobe", "-work", "-results", "OBJ_"} {
		t.Run(lost, func(t *testing.T) {
			s := newScene(t, halfHeld)
			url := fleettest.StartNATS(t).ClientURL()
			exclusions, _ := s.exclude("nobody.test\n")
			running := s.start(coordinator.Options{Queue: s.connect(url), Exclusions: exclusions})
			early := s.join(url, s.worker("early"))
			s.web.AwaitHeld(t, 8)
			operator := fleettest.NewOperator(t, url)
			for _, stream := range operator.Streams(t) {
				if strings.Contains(stream, lost) {
					s.check(operator.DeleteStream(t.Context(), stream))
				}
			}
			early.stop()
			s.check(early.wait())
			s.web.Release()
			s.join(url, s.worker("late"))
			s.finishes(running)
			operator.CheckEmpty(t)
		})
	}
}

func TestANewRunRemovesTheQueueOfAKilledOne(t *testing.T) {
	s := madeUpScene(t, 1)
	url := fleettest.StartNATS(t).ClientURL()
	s.check(s.connect(url).Queue(s.record().Queue).Create(t.Context()))
	draft := s.writer.Draft()
	s.check(draft.Add("other.test", 0))
	_, err := draft.Begin(results.Run{Settings: patient})
	s.check(err)
	s.check(s.start(coordinator.Options{Queue: s.connect(url), Worker: s.worker("local", madeUp)}).wait())
	fleettest.NewOperator(t, url).CheckEmpty(t)
}

func TestAWorkerThatReachesNothingTakesNoWork(t *testing.T) {
	t.Parallel()
	for name, reached := range map[string]int{"many canaries": 20, "one canary": 1} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fleettest.Sites{Size: store.BatchSize + 10, Held: func(i int) bool { return i%store.BatchSize == reached-1 }})
			url := fleettest.StartNATS(t).ClientURL()
			running := s.start(coordinator.Options{Queue: s.connect(url)})
			s.join(url, s.worker("good", func(m *machine) { m.Concurrency = 1 }))
			s.web.AwaitHeld(t, 1)
			fleettest.Await(t, "a canary", func() bool { return len(s.record().CanaryHosts) > 0 })
			var tries atomic.Int32
			s.join(url, s.worker("blind", trustingNobody, func(m *machine) {
				m.Patience = time.Second
				m.Try = func(c *crawler.Crawler, ctx context.Context, visit *crawler.Visit) error {
					tries.Add(1)
					return c.TryRound(ctx, visit)
				}
			})).fails("cannot reach the web", "cert_untrusted")
			if tries.Load() > 0 {
				t.Errorf("the blind worker tried %d domains", tries.Load())
			}
			s.web.Release()
			s.finishes(running)
		})
	}
}

func TestARunCannotWidenAWorkersGuard(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: 30})
	url := fleettest.StartNATS(t).ClientURL()
	s.start(coordinator.Options{Queue: s.connect(url)})
	s.join(url, s.worker("guarded", func(m *machine) { m.AllowNet = nil })).fails("private addresses")
	if connections := s.web.Traffic().Connections; connections > 0 || s.done() > 0 {
		t.Errorf("%d connections and %d rows", connections, s.done())
	}
}

func TestIncompatibleVersionsRefuseEachOther(t *testing.T) {
	s := madeUpScene(t, 1)
	// repeat speaks as another version would.
	repeat := func(url, topic, queue string) {
		conn, err := nats.Connect(url)
		s.check(err)
		hello, _ := json.Marshal(wire.Hello{Protocol: "0.0.0", Version: "v0.0.1", Queue: queue, Worker: "old"})
		s.background(func(ctx context.Context) error {
			defer conn.Close()
			for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
				_ = conn.Publish("ardprobe."+topic, hello)
			}
			return nil
		})
	}
	ours, theirs := fleettest.StartNATS(t).ClientURL(), fleettest.StartNATS(t).ClientURL()
	repeat(theirs, wire.PlanTopic, "old")
	s.join(theirs, s.worker("new")).fails("v0.0.1", wire.Protocol, "use one version")

	repeat(ours, wire.HeartbeatTopic(s.record().Queue), s.record().Queue)
	s.start(coordinator.Options{Queue: s.connect(ours)})
	s.log.Await(t, "refused a worker of an incompatible version")
	fleettest.Await(t, "a commit", func() bool { return s.record().Live != nil })
	if workers := s.record().Live.Workers; len(workers) > 0 {
		t.Errorf("the run counts %v among its workers", workers)
	}
}

func TestTheFeederKeepsABoundedWindow(t *testing.T) {
	const batches = 200
	s := madeUpScene(t, batches*store.BatchSize)
	conn := s.connect(fleettest.StartNATS(t).ClientURL())
	var commits atomic.Int32
	s.start(coordinator.Options{Queue: conn, Progress: func(store.Run) { commits.Add(1) }})
	waiting := 0
	fleettest.Await(t, "the feeder to settle", func() bool {
		work, _, _ := conn.Queue(s.record().Queue).Backlog(t.Context())
		waiting = work.Waiting
		return commits.Load() > 3 && waiting > 0
	})
	if waiting > 16 {
		t.Errorf("with no worker, %d of %d batches are in the queue", waiting, batches)
	}
}
