package coordinator_test

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/queue"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/queue/worker"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, but too many at once starve each other under the race detector.
	_ = flag.Set("test.parallel", "16")
	os.Exit(m.Run())
}

// patient settings let a site be held for as long as a test likes.
var patient = results.Settings{Timeout: 10 * time.Minute, UserAgent: "ardprobe/test"}

// scene is a run that has begun, and the web that it probes.
type scene struct {
	testing.TB
	web    *fleettest.Web
	writer *store.Writer
	log    *fleettest.Output
}

func newScene(t *testing.T, sites fleettest.Sites) *scene {
	t.Parallel()
	web := fleettest.StartWeb(t, sites)
	return beginOn(t, web, strings.NewReader(web.List()), patient)
}

// madeUpScene has a list of that many names, which no site answers to.
func madeUpScene(t *testing.T, size int) *scene {
	t.Parallel()
	return beginOn(t, fleettest.StartWeb(t, fleettest.Sites{}), madeUpList(size), patient)
}

// madeUpList is written as it is read, so that its length costs no memory.
func madeUpList(size int) io.Reader {
	list, end := io.Pipe()
	go func() {
		w := bufio.NewWriter(end)
		for i := range size {
			fmt.Fprintf(w, "%d,site%[1]d.test\n", i+1)
		}
		end.CloseWithError(w.Flush())
	}()
	return list
}

func beginOn(tb testing.TB, web *fleettest.Web, names io.Reader, settings results.Settings) *scene {
	s := &scene{TB: tb, web: web, log: fleettest.NewOutput(tb, "log")}
	var err error
	s.writer, err = store.OpenWriter(filepath.Join(tb.TempDir(), "test.db"))
	s.check(err)
	tb.Cleanup(func() { _ = s.writer.Close() })
	list, err := coordinator.ReadList(tb.Context(), s.writer, []domains.Source{domains.Stream("list", names)}, domains.Options{})
	s.check(err)
	_, err = list.Begin(settings, true)
	s.check(err)
	return s
}

func (s *scene) check(err error) {
	s.Helper()
	fleettest.Check(s, err)
}

// machine is what a worker is made of, which a test may change.
type machine struct {
	worker.Config
	fetch.Options
}

func (s *scene) worker(name string, changes ...func(*machine)) *worker.Worker {
	m := machine{
		worker.Config{Name: name, Config: health.Config{Resolvers: []netip.AddrPort{s.web.Resolver()}, Concurrency: 8, Log: zerolog.New(s.log).With().Str("who", name).Logger()}},
		fetch.Options{AllowNet: []netip.Prefix{simweb.Network}, Roots: s.web.Roots(), Dial: s.web.Dial},
	}
	for _, change := range changes {
		change(&m)
	}
	var err error
	m.Web, err = fetch.NewClient(m.Options)
	s.check(err)
	return setUp(s, func() (*worker.Worker, error) { return worker.New(s.Context(), m.Config) })
}

// setUp repeats a step that has a short timeout of its own, which a busy processor can outlast.
func setUp[T any](s *scene, step func() (T, error)) T {
	s.Helper()
	made, err := step()
	for repeats := 0; err != nil && repeats < 5; repeats++ {
		s.Log(err)
		made, err = step()
	}
	s.check(err)
	return made
}

// madeUp stands in for the crawler where the web is beside the point.
// The sites whose names end in 00 publish.
func madeUp(m *machine) {
	m.Try = func(_ *crawler.Crawler, _ context.Context, visit *crawler.Visit) error {
		site := storetest.Plain(visit.Domain)
		if strings.HasSuffix(visit.Domain, "00.test") {
			site = storetest.Publisher(visit.Domain, storetest.Manifest(visit.Domain, "search", "orders", "support"))
		}
		visit.Tries, visit.Bodies = site.Tries, site.Bodies
		return nil
	}
}

// task is something under way, which is stopped when the test ends.
type task struct {
	tb    testing.TB
	stop  context.CancelFunc
	ended chan struct{}
	err   error
}

func (s *scene) background(do func(context.Context) error) *task {
	ctx, stop := context.WithCancel(s.Context())
	t := &task{tb: s, stop: stop, ended: make(chan struct{})}
	go func() {
		defer close(t.ended)
		t.err = do(ctx)
	}()
	s.Cleanup(func() { <-t.ended })
	return t
}

func (t *task) wait() error {
	t.tb.Helper()
	select {
	case <-t.ended:
	case <-time.After(fleettest.Patience):
		t.tb.Fatal("gave up waiting for the end")
	}
	return t.err
}

// fails waits for an error that holds each of the phrases.
func (t *task) fails(phrases ...string) {
	t.tb.Helper()
	if t.wait() == nil {
		t.tb.Fatalf("no error, want one that says %q", phrases)
	}
	fleettest.Mentions(t.tb, t.err.Error(), phrases...)
}

// start starts or resumes the run.
func (s *scene) start(options coordinator.Options) *task {
	options.Log = zerolog.New(s.log)
	record := s.record()
	return s.background(func(ctx context.Context) error { return coordinator.Complete(ctx, s.writer, record, options) })
}

func (s *scene) connect(url string) *queue.Conn {
	conn := setUp(s, func() (*queue.Conn, error) {
		return queue.Connect(queue.Config{URLs: []string{url}}, zerolog.New(s.log))
	})
	s.Cleanup(conn.Close)
	return conn
}

// join adds a worker to the fleet at url.
func (s *scene) join(url string, w *worker.Worker) *task {
	conn := s.connect(url)
	return s.background(func(ctx context.Context) error { return w.Serve(ctx, conn, "") })
}

func (s *scene) record() *store.Run {
	record, err := s.writer.Run(0)
	s.check(err)
	return record
}

func (s *scene) done() int { return s.record().Statuses.Total() }

func (s *scene) awaitRows(count int) {
	s.Helper()
	fleettest.Await(s, "rows", func() bool { return s.done() >= count })
}

func (s *scene) rows() (rows []results.Row) {
	for record, err := range s.writer.Scan(s.Context(), s.record()) {
		s.check(err)
		rows = append(rows, record.Row)
	}
	return rows
}

func (s *scene) rowsByWorker() map[string]int {
	counts := map[string]int{}
	for _, row := range s.rows() {
		counts[row.Worker]++
	}
	return counts
}

// finishes waits for the end of the run, and checks every row against the web's truth.
func (s *scene) finishes(running *task) {
	s.Helper()
	s.check(running.wait())
	var rows bytes.Buffer
	_, err := export.Rows(s.Context(), &rows, s.writer.Store, s.record(), export.Options{})
	s.check(err)
	s.web.CheckRows(s, &rows)
	if record := s.record(); record.Partial() || record.Statuses.Total() != record.List.Size {
		s.Errorf("the record counts %d rows of %d, and has finished at %v", record.Statuses.Total(), record.List.Size, record.Finished)
	}
}
