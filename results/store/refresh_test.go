package store_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// refresh probes again a part of the latest run, and returns the ordinals that it was given.
func refresh(t *testing.T, path string, status results.Status, now func(ordinal int) *storetest.Site, also ...string) (probed []int) {
	t.Helper()
	writer := must(store.OpenWriter(path))
	defer func() { check(writer.Close()) }()
	chosen := must(writer.Choose(t.Context(), must(writer.Run(0)), []results.Status{status}, also...))
	journal := must(writer.Journal(must(chosen.Begin(results.Run{Rules: results.Rules, Grades: quality.Version}))))
	if rows := must(readAll(t, path, 0)); len(rows) != journal.Run.List.Size-chosen.Size() {
		t.Errorf("before any probe the refresh shows %d rows", len(rows))
	}
	for i := range journal.Run.List.Size {
		if !journal.Has(uint32(i)) {
			s := now(i)
			check(journal.Add(must(store.NewResult(uint32(i), &s.Observation, results.Full, s.Bodies))))
			probed = append(probed, i)
		}
	}
	if check(journal.Commit()); journal.Run.Partial() {
		t.Error("the refresh is not finished")
	}
	return probed
}

func TestRefreshIsLaidOverItsParent(t *testing.T) {
	const size, timesOut, drops, adopts = 700, 10, 300, 555
	path := filepath.Join(t.TempDir(), "s.db")
	failing := func(i int) *storetest.Site { return storetest.Failing(site(i).Domain, evidence.Timeout) }
	storetest.Write(t, path, results.Run{}, size, func(i int) *storetest.Site {
		if i == adopts {
			return failing(i)
		}
		return site(i)
	})

	if probed := refresh(t, path, results.StatusUnknown, func(i int) *storetest.Site {
		return storetest.Publisher(site(i).Domain, storetest.Manifest("late.test", "c"))
	}); !slices.Equal(probed, []int{adopts}) {
		t.Errorf("the second look probed %v", probed)
	}
	refresh(t, path, results.StatusNoSite, site)
	writer := must(store.OpenWriter(path))
	if err := writer.Prune([]uint64{1}); err == nil || !strings.Contains(err.Error(), "prune both") {
		t.Errorf("pruning the base: %v", err)
	}
	check(writer.Prune([]uint64{2}))
	check(writer.Close())
	if rows := must(readAll(t, path, 0)); len(rows) != size || rows[adopts].Entries != 1 {
		t.Errorf("the second look's row did not outlive its run: %+v", rows[adopts])
	}

	night := func(i int) *storetest.Site {
		switch i {
		case timesOut:
			return failing(i)
		case drops:
			return storetest.Plain(site(i).Domain)
		default:
			return site(i)
		}
	}
	if probed := refresh(t, path, results.StatusServing, night); len(probed) != size/10+1 {
		t.Errorf("the first night probed %d domains", len(probed))
	}
	for range 2 {
		if probed := refresh(t, path, results.StatusServing, night, site(timesOut).Domain); !slices.Contains(probed, timesOut) || slices.Contains(probed, drops) {
			t.Errorf("a later night probed %v", probed)
		}
	}
	var counted results.Tally
	for _, row := range must(readAll(t, path, 0)) {
		counted[row.Status]++
	}
	if recorded := must(must(store.Open(path)).Run(0)).Statuses; counted != recorded || counted[results.StatusServing] != size/10-2 {
		t.Errorf("the rows count %v, and the record says %v", counted, recorded)
	}
	s, own := must(store.Open(path)), 0
	for record, err := range ordered.Each(s.ScanOwn(t.Context(), must(s.Run(0)))) {
		check(err)
		if own++; must(record.Observation()).Domain != record.Domain || record.Ordinal%10 != 0 && record.Ordinal != adopts {
			t.Errorf("the refresh's own rows hold %s, or its evidence is another's", record.Domain)
		}
	}
	if own != size/10+1 {
		t.Errorf("the refresh has %d rows of its own", own)
	}
	if rows := must(readAll(t, path, 1)); rows[drops].Status != results.StatusServing {
		t.Error("the base has changed")
	}
}

func TestExpiredSparesTheLatestRunAndBases(t *testing.T) {
	now := time.Now()
	run := func(id, base uint64, daysOld int) store.Run {
		at := now.AddDate(0, 0, -daysOld)
		return store.Run{Run: results.Run{ID: id, Updated: at, Finished: at}, Base: base}
	}
	runs := store.History{run(1, 0, 50), run(2, 1, 45), run(3, 0, 40), run(4, 3, 35), run(5, 3, 20), run(6, 0, 10)}
	for days, want := range map[int][]uint64{60: nil, 30: {1, 2, 4}, 0: {1, 2, 3, 4, 5}} {
		if got := runs.Expired(now.AddDate(0, 0, -days)); !slices.Equal(got, want) {
			t.Errorf("keeping %d days deletes %v, want %v", days, got, want)
		}
	}
}

func TestARefreshJudgesKeptRowsAgain(t *testing.T) {
	const size, missed, imagined, blocked = 700, 290, 301, 601
	path := filepath.Join(t.TempDir(), "s.db")
	storetest.Write(t, path, results.Run{Rules: results.Rules - 1}, size, func(i int) *storetest.Site {
		s := site(i)
		switch i {
		case missed:
			s.JudgedAs = storetest.Plain(s.Domain)
		case imagined:
			s.JudgedAs = storetest.Publisher(s.Domain, storetest.Manifest(s.Domain, "a"))
		case blocked:
			s.JudgedAs = storetest.Failing(s.Domain, evidence.Timeout)
		}
		return s
	})
	// The second refresh is of today's versions, and carries what the first one judged.
	for _, want := range [][]int{{blocked}, nil} {
		if probed := refresh(t, path, results.StatusUnknown, site); !slices.Equal(probed, want) {
			t.Errorf("probed %v, want %v", probed, want)
		}
		s := must(store.Open(path))
		var own []int
		for record, err := range ordered.Each(s.ScanOwn(t.Context(), must(s.Run(0)))) {
			if check(err); must(record.Observation()).Domain == record.Domain {
				own = append(own, int(record.Ordinal))
			}
		}
		if tally := must(s.Run(0)).Statuses; !slices.Equal(own, []int{missed, imagined, blocked}) || tally[results.StatusServing] != size/10 || tally.Total() != size {
			t.Errorf("the refresh's own rows are %v, and it counts %v", own, tally)
		}
		if must(s.Record(must(s.Run(1)), missed)).Status != results.StatusNotServing {
			t.Error("the base has changed")
		}
	}
	if probed := refresh(t, path, results.StatusServing, site); !slices.Contains(probed, missed) || slices.Contains(probed, imagined) {
		t.Errorf("the publishers are %v", probed)
	}
}

func TestAScanByStatusGivesJustThoseRows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.db")
	storetest.Write(t, path, results.Run{}, 700, site)
	refresh(t, path, results.StatusServing, func(i int) *storetest.Site {
		if i%20 == 0 {
			return storetest.Failing(site(i).Domain, evidence.Timeout)
		}
		return site(i)
	})
	for _, s := range []*store.Store{must(store.Open(path)), must(store.Open(storetest.FixtureFile(t, "released.db")))} {
		for _, run := range must(s.Runs()) {
			var want [results.StatusCount][]string
			for record, err := range s.Scan(t.Context(), &run) {
				check(err)
				want[record.Status] = append(want[record.Status], record.Domain)
			}
			for status := range results.StatusCount {
				var got []string
				for record, err := range s.Scan(t.Context(), &run, status) {
					check(err)
					got = append(got, must(record.Observation()).Domain)
				}
				if !slices.Equal(got, want[status]) {
					t.Errorf("run %d, %s: got %v, want %v", run.ID, status, got, want[status])
				}
			}
		}
	}
}
