package coordinator_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// failingSites answer with status 400, which gets no second try, until cured says otherwise.
func failingSites(count int, cured func(request int32) bool) (cases []simweb.Case) {
	for i := range count {
		var requests atomic.Int32
		manifest := fmt.Sprintf(`{"entries":[{"identifier":"urn:air:failing%d.test:server:a"}]}`, i)
		handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path != evidence.ARDPath:
				http.NotFound(w, r)
			case cured(requests.Add(1)):
				fmt.Fprint(w, manifest)
			default:
				w.WriteHeader(http.StatusBadRequest)
			}
		})
		cases = append(cases, simweb.Case{Domain: fmt.Sprintf("failing%d.test", i), Site: simweb.Host{Handler: handler}})
	}
	return cases
}

func (s *scene) wantRounds(statuses results.Tally, want ...results.Round) {
	s.Helper()
	record, counted := s.record(), results.Tally{}
	for _, row := range s.rows() {
		counted[row.Status]++
	}
	if record.Statuses != statuses || counted != statuses {
		s.Errorf("the record counts %v and the rows %v, want %v", record.Statuses, counted, statuses)
	}
	if len(record.SecondLooks) != 1 || !slices.Equal(record.SecondLooks[0].Rounds, want) {
		s.Errorf("the second look gave %+v, want %+v", record.SecondLooks, want)
	}
}

func (s *scene) wantSummary(phrases ...string) {
	s.Helper()
	r, err := report.Build(s.Context(), s.writer.Store, s.record(), report.Options{Evidence: true})
	s.check(err)
	var text, page strings.Builder
	s.check(report.WriteSummary(&text, r))
	s.check(report.WriteHTML(&page, r))
	fleettest.Mentions(s, text.String(), phrases...)
	fleettest.Mentions(s, page.String(), phrases...)
}

func TestAFleetAsksAllOfAKindAgainIfItsSampleRecovers(t *testing.T) {
	const count = 150
	s := newScene(t, fleettest.Sites{More: failingSites(count, func(request int32) bool { return request > 1 })})
	s.finishes(s.startFleet(wire.Limits{}, func(*machine) {}))
	sample := s.record().SecondLooks[0].Rounds[0].Asked
	if sample < 40 || sample == count {
		t.Fatalf("the sample has %d of %d domains", sample, count)
	}
	s.wantRounds(results.Tally{results.StatusServing: count},
		results.Round{Asked: sample, Recovered: sample}, results.Round{Asked: count - sample, Recovered: count - sample}, results.Round{})
	s.wantSummary(fmt.Sprintf("We asked %d of the unseen again, and %[1]d answered.", sample))
	record, err := s.writer.Record(s.record(), 0)
	s.check(err)
	o, err := record.Observation()
	if s.check(err); len(o.Tries) != 2 || o.Tries[0].SecondLook != 0 || o.Tries[1].SecondLook == 0 {
		t.Errorf("the evidence does not hold both looks: %+v", o.Tries)
	}
}

func TestASecondLookGoesOnAfterAStopAndLeavesAloneWhoAskedForThat(t *testing.T) {
	never := &simweb.Reply{Body: "{manifest 1}", Never: true}
	turnsAway := func(domain string, reply simweb.Reply) simweb.Case {
		reply.Then = never
		return simweb.Case{Domain: domain, Site: simweb.Host{HTTP: map[string]*simweb.Reply{evidence.ARDPath: &reply}}, Want: simweb.Want{Status: "unknown"}}
	}
	s := newScene(t, fleettest.Sites{More: append(failingSites(3, func(int32) bool { return false }),
		turnsAway("forbids.test", simweb.Reply{Status: http.StatusForbidden}),
		turnsAway("busy.test", simweb.Reply{Status: http.StatusTooManyRequests, Headers: map[string]string{"Retry-After": "86400"}}),
	)})
	running := s.start(coordinator.Options{Worker: s.worker("local", holdSecondLooks)})
	s.awaitRows(5)
	running.stop()
	if running.fails("stopped"); !s.record().Partial() {
		t.Fatal("the run finished without its second look")
	}
	s.finishes(s.start(coordinator.Options{Worker: s.worker("local")}))
	s.wantRounds(results.Tally{results.StatusUnknown: 5}, results.Round{Asked: 3})
	s.wantSummary("We asked 3 of the unseen again, and none answered.")
}

func holdSecondLooks(m *machine) {
	var seen sync.Map
	m.Try = func(c *crawler.Crawler, ctx context.Context, visit *crawler.Visit) error {
		if first, _ := seen.LoadOrStore(visit.Domain, visit); first != visit {
			<-ctx.Done()
		}
		return c.TryRound(ctx, visit)
	}
}

func TestARefreshTakesASecondLookAtItsOwnDomainsOnly(t *testing.T) {
	var cured atomic.Bool
	var once sync.Once
	sites := failingSites(1, func(int32) (was bool) {
		if was = cured.Load(); was {
			once.Do(func() { was = false })
		}
		return was
	})
	s := newScene(t, fleettest.Sites{Size: 2, More: append(sites, simweb.Case{Domain: "gone.test", Site: simweb.Host{Addr: simweb.AddrNXDomain}})})
	s.finishes(s.start(coordinator.Options{Worker: s.worker("local")}))
	cured.Store(true)
	refresh, err := s.writer.Choose(t.Context(), s.record(), []results.Status{results.StatusUnknown})
	s.check(err)
	_, err = refresh.Begin(results.Run{Settings: patient, Rules: s.record().Rules, Grades: s.record().Grades, KnownRoutes: evidence.RoutesToday})
	s.check(err)
	s.finishes(s.start(coordinator.Options{Worker: s.worker("local")}))
	s.wantRounds(results.Tally{results.StatusServing: 2, results.StatusNotServing: 1, results.StatusNoSite: 1}, results.Round{Asked: 1, Recovered: 1}, results.Round{})
}

func TestARunDoesNotWaitAgainForHostsThatHang(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: 2})
	var tries atomic.Int32
	s.check(s.start(coordinator.Options{Worker: s.worker("local", func(m *machine) {
		m.Try = func(c *crawler.Crawler, ctx context.Context, visit *crawler.Visit) error {
			if visit.Domain == s.web.Name(0) {
				return c.TryRound(ctx, visit)
			}
			if tries.Add(1) > 2 {
				<-ctx.Done()
				return ctx.Err()
			}
			visit.Tries = append(visit.Tries, storetest.Failing(visit.Domain, evidence.Timeout).Tries...)
			return nil
		}
	})}).wait())
	s.wantRounds(results.Tally{results.StatusServing: 1, results.StatusUnknown: 1}, results.Round{Asked: 1, Abandoned: 1})
}
