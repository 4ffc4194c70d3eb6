package report

import (
	"strings"

	"github.com/ardprobe/ardprobe/domains"
)

// Beside is a published total, and ours for the same ranks by the same rule.
type Beside struct {
	Published Total `json:"published"`
	// Ours has no denominator if the list has none of those ranks.
	Ours Share `json:"ours"`
	// Weighted is set if the run sampled each rank band, and allows for their different rates.
	Weighted *Estimate `json:"weighted,omitzero"`
}

// askedRule counts what a report gives only for Options.As: the hosts that meet it, and our totals beside
// the published ones. A nil one counts nothing.
type askedRule struct {
	*ruleCounter
	hosts []string
	// probed counts the listed domains of each band, and totals those in the denominator of each published total.
	probed [domains.BandCount]int
	totals [][domains.BandCount]ratio
}

func newAskedRule(c *ruleCounter) *askedRule {
	return &askedRule{ruleCounter: c, totals: make([][domains.BandCount]ratio, len(c.rule.Published))}
}

func (a *askedRule) add(domain []hostFacts) {
	if a == nil || a.lacks != "" || len(domain) == 0 || domain[0].guessed {
		return
	}
	by, meets, counted := a.rule.judgeDomain(domain)
	if meets {
		a.hosts = append(a.hosts, strings.Clone(by))
	}
	rank := domain[0].rank
	band := domains.BandOf(rank)
	a.probed[band]++
	for i, t := range a.rule.Published {
		if counted && (t.LastRank == 0 || max(1, t.FirstRank) <= rank && rank <= t.LastRank) {
			a.totals[i][band].add(meets)
		}
	}
}

func (a *askedRule) fill(r *Report) {
	e := r.AsRule.Result
	if e == nil {
		return
	}
	e.Domains = a.hosts
	if a.rule.Unit != "" && a.rule.Unit != UnitHosts {
		e.Count = inUnit(a.rule.Unit, a.hosts, r.Publishers)
		e.Walk[0].Added = e.Hosts - e.Count
	}
	for i, total := range a.rule.Published {
		var all ratio
		var strata []stratum
		var size float64
		for band, in := range a.totals[i] {
			all.count, all.of = all.count+in.count, all.of+in.of
			if in.of > 0 && r.Run.List.Stratified() {
				part := float64(bandSizes(r.Run.List.Frame)[band]) * float64(in.of) / float64(a.probed[band])
				strata, size = append(strata, stratum{part, in.of, in.count, float64(in.count) / float64(in.of)}), size+part
			}
		}
		beside := Beside{Published: total, Ours: all.share()}
		if size > 0 {
			count, low, high := estimateTotal(strata)
			beside.Weighted = &Estimate{rounded(count / size), rounded(low / size), rounded(high / size)}
		}
		e.Beside = append(e.Beside, beside)
	}
}
