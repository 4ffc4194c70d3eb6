package report

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ardprobe/ardprobe/internal/browsertest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func within(t *testing.T, what string, got, want, margin float64) {
	t.Helper()
	if !(math.Abs(got-want) <= margin) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// The worked example of Fagerland, Lydersen and Laake (2014): 21 pairs, of which 1 and 7 disagree.
func TestChangeMatchesAPublishedExample(t *testing.T) {
	c := newChange(1, 7, 21)
	within(t, "difference", c.Difference.Value, -0.286, 0.0005)
	within(t, "low", c.Difference.Low, -0.517, 0.0005)
	within(t, "high", c.Difference.High, -0.026, 0.0005)
	within(t, "p", c.P, 0.0703, 0.00005)
}

func TestChangeMatchesItsDefinitions(t *testing.T) {
	for _, c := range [][3]int{{0, 0, 50}, {5, 0, 200}, {0, 9, 40}, {12, 12, 30}, {86, 150, 1600}, {1200, 1000, 5_000_000}, {3, 1, 1_000_000}} {
		got, changed := newChange(c[0], c[1], c[2]), int64(c[0]+c[1])
		tail := new(big.Int)
		for k := range int64(min(c[0], c[1]) + 1) {
			tail.Add(tail, new(big.Int).Binomial(changed, k))
		}
		half, _ := new(big.Rat).SetFrac(tail, new(big.Int).Lsh(big.NewInt(1), uint(changed))).Float64()
		within(t, fmt.Sprint(c, " p"), got.P, min(1, 2*half), 1e-5*got.P)

		// At each bound Pearson's statistic is z², with the likeliest cell rates found by search.
		adopted, dropped, n := float64(c[0]), float64(c[1]), float64(c[2])
		for _, bound := range []float64{got.Difference.Low, got.Difference.High} {
			low, high := max(0, -bound), (1-bound)/2
			for range 80 {
				if q := (low + high) / 2; adopted/(q+bound)+dropped/q > 2*(n-adopted-dropped)/(1-2*q-bound) {
					low = q
				} else {
					high = q
				}
			}
			pearson := 0.0
			for _, cell := range [][2]float64{{adopted, high + bound}, {dropped, high}, {n - adopted - dropped, 1 - 2*high - bound}} {
				if expected := n * cell[1]; expected > 0 {
					pearson += (cell[0] - expected) * (cell[0] - expected) / expected
				}
			}
			within(t, fmt.Sprint(c, " statistic at ", bound), pearson, z95*z95, 0.002)
		}
	}
	equal(t, "everyone adopts", newChange(4, 0, 4).Difference.High, 1)
}

func TestChangeCoversTheTruthWhereItIsRare(t *testing.T) {
	const trials, sites = 2000, 4000
	random := rand.New(rand.NewPCG(1, 2))
	for _, rates := range [][2]float64{{0.003, 0.001}, {0.002, 0.002}} {
		covered, significant := 0.0, 0.0
		for range trials {
			adopted, dropped := 0, 0
			for range sites {
				if x := random.Float64(); x < rates[0] {
					adopted++
				} else if x < rates[0]+rates[1] {
					dropped++
				}
			}
			c, truth := newChange(adopted, dropped, sites), rates[0]-rates[1]
			if c.Difference.Low <= truth && truth <= c.Difference.High {
				covered++
			}
			if c.P < significance {
				significant++
			}
		}
		within(t, fmt.Sprint(rates, " coverage"), covered/trials, 0.955, 0.015)
		if rates[0] == rates[1] && significant/trials > significance {
			t.Errorf("%v of %d trials found growth where there is none", significant, trials)
		}
	}
}

// storedWeek writes a run with a letter for each site: it publishes (P), does not (n), is blocked (b),
// has no site (x), publishes behind a blocked home page (h), or is not listed (-).
func storedWeek(t *testing.T, path, list, letters string) (*store.Store, *store.Run) {
	var sites []*site
	for i, letter := range letters {
		name := fmt.Sprintf("s%d.test", i)
		if s := map[rune]*site{
			'P': publisher(name, name[:2]), 'n': storetest.Plain(name), 'b': storetest.Failing(name, evidence.Timeout),
			'x': storetest.Failing(name, evidence.NXDomain), 'h': homeBlocked(publisher(name, "a")),
		}[letter]; s != nil {
			sites = append(sites, s)
		}
	}
	run := record(results.Full)
	run.List.Name = list
	return stored(t, path, run, sites...)
}

func TestPanelKeepsBlockingAndOtherListsOut(t *testing.T) {
	path := tempStore(t)
	storedWeek(t, path, "top", "PPnnnnnPnP--")
	storedWeek(t, path, "other", "------------PPn")
	storedWeek(t, path, "top", "bbbbbbbbbb--")
	storedWeek(t, path, "few", "P-P")
	storedWeek(t, path, "top", "PnPb-nnPnP--")
	s, run := storedWeek(t, path, "top", "PnPPPnbxh-PP")
	r := build(t, s, run, Options{})
	point := func(id uint64, publishing, adopted, dropped, carried int) Point {
		return Point{RunRef{id, r.Date, "top"}, newShare(publishing, 6), Turnover{adopted, dropped}, carried}
	}
	equal(t, "growth", *r.Growth, Growth{
		Shared: 9, Sites: 6, Joined: 2, Left: 1, Change: newChange(3, 1, 6), Outside: Turnover{1, 1},
		Points: []Point{point(1, 2, 0, 0, 0), point(3, 2, 0, 0, 6), point(5, 2, 1, 1, 2), point(6, 4, 2, 0, 0)},
	})
	contains(t, written(t, WriteText, r), "2 published at first (33.3%) and 4 at the end (66.7%)", "+2, or +33.3 percentage points", "could be chance", "in all, 4 adopted and 2 dropped")
	equal(t, "the run after the first in the trend", r.Trend[0].To.ID, 3)

	page := openFile(t, r)
	equal(t, "heights", browsertest.Eval[[]string](page, `[...document.querySelectorAll("#change circle")].map(c => c.getAttribute("cy"))`),
		[]string{"52.4%", "52.4%", "52.4%", "4.8%"})
}

func TestPanelOfTwoListsIsTheirOverlap(t *testing.T) {
	path := tempStore(t)
	storedWeek(t, path, "top", "Pnnnnnnnnnnnnnn")
	s, run := storedWeek(t, path, "publishers", "P")
	g := build(t, s, run, Options{}).Growth
	equal(t, "shares", []Share{g.Points[0].Adoption, g.Points[1].Adoption}, []Share{newShare(1, 1), newShare(1, 1)})

	s, run = storedWeek(t, path, "top", "---------------P")
	if r := build(t, s, run, Options{}); r.Growth != nil || r.Trend != nil {
		t.Errorf("a list that shares no domain has %+v and %+v", r.Growth, r.Trend)
	}
}
