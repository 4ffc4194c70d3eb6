package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// The values are those of Newcombe (1998), "Two-sided confidence intervals for the single proportion", method 6.
func TestMidPMatchesPublishedValues(t *testing.T) {
	for _, c := range []struct {
		k, n      int
		low, high float64
	}{{81, 263, 0.2544, 0.3658}, {15, 148, 0.0601, 0.1581}, {0, 20, 0, 0.1391}, {1, 29, 0.0017, 0.1585}} {
		if low, high := midP(c.k, c.n); math.Abs(low-c.low) > 1e-4 || math.Abs(high-c.high) > 1e-4 {
			t.Errorf("%d of %d gives %.4f to %.4f, want %v to %v", c.k, c.n, low, high, c.low, c.high)
		}
	}
}

func frameOf(perBand int, sizes ...int) *results.Frame {
	frame := &results.Frame{PerBand: perBand}
	for i, size := range sizes {
		first, last := domains.Band(i + 1).Ranks()
		frame.Size, frame.Bands = frame.Size+size, append(frame.Bands, results.FrameBand{FirstRank: first, LastRank: last, Size: size})
	}
	return frame
}

func TestTheIntervalCoversTheTruthAtOneInAThousand(t *testing.T) {
	const samples = 2000
	million := []int{100, 900, 9000, 90_000, 900_000}
	for _, c := range []struct {
		name              string
		sizes, publishers []int
		perBand, uniform  int
		hidden            float64
	}{
		{"1,000 a band", million, []int{0, 1, 9, 90, 900}, 1000, 0, 0},
		{"3,000 a band, falling with rank", million, []int{3, 9, 45, 200, 743}, 3000, 0, 0},
		{"10,000 a band, 15% unseen", million, []int{3, 9, 45, 200, 743}, 10_000, 0, 0.15},
		{"a tenth of the last band", million[:4], []int{1, 3, 16, 80}, 9000, 0, 0},
		{"5,000 of all", []int{1_000_000}, []int{1000}, 0, 5000, 0},
		{"20,000 of all, 15% unseen", []int{1_000_000}, []int{1000}, 0, 20_000, 0.15},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		truth, covered, sum := 0, 0, 0
		for _, n := range c.publishers {
			truth += n
		}
		for range samples {
			var tally listedTally
			for i, size := range c.sizes {
				// Selection sampling: each publisher in turn is drawn with the chance that is left for it.
				n, found := min(size, c.perBand+c.uniform), 0
				for k := range c.publishers[i] {
					if random.IntN(size-k) < n-found {
						found++
					}
				}
				serving := 0
				for range found {
					if random.Float64() >= c.hidden {
						serving++
					}
				}
				absent := int(math.Round(float64(n-found) * (1 - c.hidden)))
				tally.bands[i+1] = bandCounts{
					results.Tally{results.StatusServing: serving, results.StatusNotServing: absent, results.StatusUnknown: n - serving - absent},
					ratio{serving, serving + absent},
				}
			}
			r := &Report{Run: results.Run{List: results.List{Frame: frameOf(c.perBand, c.sizes...)}}}
			tally.fill(r)
			if sum += r.FrameEstimate.Count; r.FrameEstimate.Low <= truth && truth <= r.FrameEstimate.High {
				covered++
			}
		}
		coverage, mean := float64(covered)/samples, float64(sum)/samples
		t.Logf("%s: covered %.1f%%, mean %.0f, truth %d", c.name, 100*coverage, mean, truth)
		// Counts are whole numbers, so no interval covers exactly 95% at every rate.
		if coverage < 0.92 || coverage > 0.99 || math.Abs(mean/float64(truth)-1) > 0.06 {
			t.Errorf("%s: the coverage or the mean is off", c.name)
		}
	}
}

func TestASampleOfEachBandIsWeighted(t *testing.T) {
	var sites []*site
	add := func(rank uint32, n int, kind func(domain string) *site) {
		for range n {
			s := kind(fmt.Sprintf("site%d.test", len(sites)))
			s.Rank, sites = rank, append(sites, s)
		}
	}
	serving := func(domain string) *site { return publisher(domain, "a") }
	add(1, 5, serving)
	add(1, 5, storetest.Plain)
	add(500, 1, serving)
	add(500, 3, storetest.Plain)
	add(500, 4, func(domain string) *site { return storetest.Failing(domain, evidence.Timeout) })
	add(500, 2, func(domain string) *site { return storetest.Failing(domain, evidence.NXDomain) })
	run := record(results.Full)
	run.List.Frame = frameOf(10, 10, 900)
	r := reportOn(t, run, sites...)
	// The first band is whole. In the second, 1 and a quarter of 4 unseen are 2 of 10, and so 180 of 900.
	equal(t, "of and count", [2]int{r.FrameEstimate.Of, r.FrameEstimate.Count}, [2]int{910, 185})
	equal(t, "bounds", *r.UnseenBounds, Bounds{rounded(95.0 / 910), rounded(455.0 / 910)})
	equal(t, "the sample's own share", r.AllRoutes.Adoption, newShare(6, 14))
	contains(t, r.Headline, "An estimated 185 of 910 sites", "20.3%; 95% interval")
	contains(t, written(t, WriteHTML, r), "<dd>20.3%</dd><dd>estimated for the whole list", "estimated</dt><dd>185", `download="sample-by-rank-`)

	// One sample of the whole list has one weight: 5 + 2 of 20.
	run.List.Frame.PerBand = 0
	contains(t, written(t, WriteText, reportOn(t, run, sites...)), "On the whole list of 910 sites, an estimated 319 publish")
}

func TestGuessedNamesDoNotSwellTheDenominator(t *testing.T) {
	run := record(results.Full)
	run.List.Selection = "--subdomains api,docs"
	gone := func(domain string) *site { return storetest.Failing(domain, evidence.NXDomain) }
	r := reportOn(t, run,
		storetest.Plain("a.test"), publisher("api.a.test", "x"), publisher("docs.a.test", "y"),
		storetest.Plain("www.b.test"), storetest.Plain("api.b.test"), storetest.Failing("docs.b.test", evidence.CertName),
		publisher("api.c.test", "z"), gone("docs.c.test"))
	equal(t, "listed", *r.Listed, Listed{Statuses{Serving: 2, NotServing: 1}, newShare(2, 3), 5, 2})
	equal(t, "every row", r.AllRoutes.Adoption, newShare(3, 6))
	equal(t, "the fixed rule", *r.Rules[4].Count, RuleCount{3, newShare(3, 6)})
	contains(t, r.Headline, "At least 2 of 3 sites", "0 could not be seen")
	walk := r.CountingRules[3].Result
	equal(t, "from the listed names to ours", [2]Share{walk.Share, walk.Walk[len(walk.Walk)-1].Share}, [2]Share{newShare(1, 3), newShare(2, 3)})
}

func TestAnIntervalThatMeansNothingIsLeftOut(t *testing.T) {
	builtIn := record(results.Full)
	builtIn.List.Sources = []results.ListSource{{Name: domains.BuiltIn().Name}}
	logged := record(results.Full)
	logged.List.Sources = []results.ListSource{{Name: "ct:500MB"}}
	for _, r := range []*Report{reportOn(t, builtIn, mixed()...), reportOn(t, logged, mixed()...), reportOn(t, record(results.Full), publisher("a.test", "a"), publisher("b.test", "b"))} {
		if text := written(t, WriteText, r) + written(t, WriteHTML, r); strings.Contains(text, "95% interval") || r.AllRoutes.Adoption.Estimate.Low == 0 {
			t.Errorf("%s: people are shown an interval, or JSON has lost it", r.Headline)
		}
	}
	contains(t, written(t, WriteText, reportOn(t, record(results.Full), mixed()...)), "57.1% (95% interval",
		"If none of the 3 that could not be seen or opted out publish, the share of the 11 sites that may have a website is 45.5%; if all do, 72.7%.")
}

func TestBucketsAreNotCalledRanks(t *testing.T) {
	run := record(results.Full)
	run.List.RankBuckets = true
	top, next := storetest.Plain("a.test"), storetest.Plain("b.test")
	top.Rank, next.Rank = 1000, 5000
	r := reportOn(t, run, top, next)
	equal(t, "names", [2]string{r.Ranks[0].Name, r.Ranks[1].Name}, [2]string{"top 1,000 (bucket)", "1,001 to 10,000 (buckets)"})
}

func TestATemplateMayHoldACustomerNumber(t *testing.T) {
	serving := func(domain, detail string) *site {
		return storetest.Publisher(domain, `{"entries":[{"identifier":"urn:air:`+domain+`:shop","type":"a/b","description":"`+detail+`"}]}`)
	}
	r := reportOn(t, record(results.Full),
		serving("one.test", "store 1041"), serving("two.test", "store cus_9XkT2"), serving("three.test", "store 1042"),
		serving("four.test", "store 123e4567-beef-12d3-a456-426614174000"), serving("five.test", "store 2027-01-02"),
		serving("six.test", `\u4e2d`), serving("seven.test", `\u6587`), serving("eight.test", `\u5e97`))
	// The second differs in a word that is no number.
	equal(t, "templated, independent", [2]int{r.Units.Templated, r.Units.Independent}, [2]int{4, 5})
}
