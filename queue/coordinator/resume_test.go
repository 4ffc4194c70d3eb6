package coordinator

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestWhatIsResumedRefusedOrBegun(t *testing.T) {
	type change = func(*store.Run)
	var (
		same      = func(*store.Run) {}
		contact   = func(r *store.Run) { r.Settings.UserAgent = "ardprobe/1 (+mailto:old@a.test)" }
		timeout   = func(r *store.Run) { r.Settings.Timeout = time.Second }
		method    = func(r *store.Run) { r.Settings.Method = results.WellKnown }
		rules     = func(r *store.Run) { r.Rules-- }
		routes    = func(r *store.Run) { r.KnownRoutes = 0 }
		product   = func(r *store.Run) { r.Settings.UserAgent = "ardprobe/0 (+mailto:me@a.test)" }
		idle      = func(r *store.Run) { r.Updated = r.Updated.AddDate(0, 0, -4) }
		finished  = func(r *store.Run) { r.Finished = time.Now() }
		reportDue = func(r *store.Run) { r.ReportDue = true }
	)
	for _, c := range []struct {
		name string
		// earlier are runs of the same request, as changed afterwards.
		earlier [][]change
		start   Start
		// resumes counts the earlier runs from 1.
		resumes int
		err     error
		says    string
		// refreshGoesOn says that a refresh logs what says holds, and begins anew.
		refreshGoesOn bool
	}{
		{name: "the same", earlier: [][]change{{same}}, resumes: 1},
		{name: "contact", earlier: [][]change{{contact}}, err: ErrDiffers, says: `User-Agent was "ardprobe/1 (+mailto:old@a.test)"`},
		{name: "timeout", earlier: [][]change{{timeout}}, err: ErrDiffers, says: `timeout was "1s", now "1m0s"`},
		{name: "method", earlier: [][]change{{method}}, err: ErrDiffers, says: `method was "well-known", now "full"`},
		{name: "rules", earlier: [][]change{{rules}}, err: ErrDiffers, says: "version of the rules", refreshGoesOn: true},
		{name: "routes, long ago", earlier: [][]change{{routes, idle}}, err: ErrDiffers, says: `number of routes was "6"`, refreshGoesOn: true},
		{name: "product", earlier: [][]change{{product}}, err: ErrDiffers, says: "ardprobe/0", refreshGoesOn: true},
		{name: "rules and timeout", earlier: [][]change{{rules, timeout}}, err: ErrDiffers, says: "; version of the rules"},
		{name: "rules, told to resume", earlier: [][]change{{rules}}, start: ResumeOnly, err: ErrDiffers, says: "rules"},
		{name: "told to start anew", earlier: [][]change{{contact}}, start: StartNew},
		{name: "allowed to start anew", earlier: [][]change{{timeout}}, start: ResumeOrNew, says: "timeout was"},
		{name: "idle", earlier: [][]change{{idle}}, err: ErrIdle, says: "4 days"},
		{name: "idle, told to resume", earlier: [][]change{{idle}}, start: ResumeOnly, resumes: 1},
		{name: "overtaken", earlier: [][]change{{contact}, {finished}}},
		{name: "overtaken by other settings", earlier: [][]change{{contact}, {timeout, finished}}},
		{name: "idle and overtaken", earlier: [][]change{{idle}, {timeout, finished}}},
		{name: "behind another", earlier: [][]change{{same}, {contact}}, resumes: 1},
		{name: "unfinished after a finished one", earlier: [][]change{{finished}, {contact}}, err: ErrDiffers},
		{name: "report due", earlier: [][]change{{finished, reportDue}}, resumes: 1},
		{name: "finished, told to resume", earlier: [][]change{{finished}}, start: ResumeOnly, err: ErrNothingToResume},
	} {
		for _, kind := range []string{"file", "remote", "refresh", "publishers"} {
			t.Run(c.name+"/"+kind, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "test.db")
				storetest.WriteSites(t, path, results.Run{Rules: results.Rules}, storetest.Plain("parent.test"))
				writer, err := store.OpenWriter(path)
				fleettest.Check(t, err)
				defer writer.Close()
				var log strings.Builder
				begin := func(start Start, list string) (*store.Run, error) {
					r := Request{Start: start, Settings: results.Settings{Timeout: time.Minute, UserAgent: "ardprobe/1 (+mailto:me@a.test)"}}
					r.Log = zerolog.New(&log)
					r.Sources = []domains.Source{{Name: "list", Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(list)), nil }}}
					switch kind {
					case "remote":
						r.Sources[0].Remote = new(domains.Remote)
					case "publishers":
						r.Sources[0].Name, r.Sources[0].Remote = results.PublishersList, new(domains.Remote)
					case "refresh":
						r.From = &From{Parent: 1, Statuses: []results.Status{results.StatusNotServing}}
					}
					return r.beginOrResume(context.Background(), writer)
				}
				for _, changes := range c.earlier {
					run, err := begin(StartNew, "a.test")
					fleettest.Check(t, err)
					for _, change := range changes {
						change(run)
					}
					fleettest.Check(t, writer.Save(run))
					// Beginning a run of publishers reads the rows of the finished ones.
					if kind == "publishers" && !run.Finished.IsZero() {
						journal, err := writer.Journal(run)
						fleettest.Check(t, err)
						result, err := store.NewResult(0, &storetest.Plain("a.test").Observation, run.Settings.Method, nil)
						fleettest.Check(t, errors.Join(err, journal.Add(result), journal.Commit()))
					}
				}

				list, wantErr, wantID := "a.test", c.err, 1+cmp.Or(c.resumes, len(c.earlier)+1)
				if kind == "remote" {
					list = "what-the-service-gives-today.test"
				} else if kind != "file" && c.refreshGoesOn || kind == "publishers" && errors.Is(c.err, ErrIdle) {
					wantErr = nil
				}
				run, err := begin(c.start, list)
				if !errors.Is(err, wantErr) || err == nil && int(run.ID) != wantID {
					t.Fatalf("got %+v, %v; want run %d, %v", run, err, wantID, wantErr)
				}
				if err == nil {
					fleettest.Mentions(t, strings.ReplaceAll(log.String(), `\"`, `"`), c.says)
					return
				}
				fleettest.Mentions(t, err.Error(), c.says)
				if runs, _ := writer.Runs(); len(runs) != 1+len(c.earlier) {
					t.Errorf("the store holds %d runs", len(runs))
				}
			})
		}
	}
}
