package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	dayLayout   = "2 January 2006"
	notMeasured = "not measured"
	// noNumber stands for a share with an empty denominator.
	noNumber = "–"

	intervalCaveat = "A share counts only the sites that gave a clear answer on every route behind it, " +
		"whether they publish or not. A range beside it is a 95% Wilson interval, which allows for chance alone. " +
		"It does not cover the sites that blocked the probe, which may differ from the rest, and the list is no random " +
		"sample of the web: the figures describe this list."
)

func headline(r *Report) string {
	sentence := "No site on the list “" + r.Run.List.Name + "” has been probed yet."
	n, _ := r.counted()
	if r.Run.List.Stratified() && r.FrameEstimate != nil {
		sentence = stratifiedHeadline(r)
	} else if r.Totals.Domains > 0 {
		sites := plain.Count(n.total(), "site")
		if r.Partial && r.Listed != nil {
			sites = "the " + sites + " probed so far"
		} else if r.Partial {
			sites = fmt.Sprintf("the %s probed so far, out of %s", sites, plain.Number(r.Run.List.Size))
		}
		list := listName(r)
		if r.Partial {
			list += ","
		}
		sentence = fmt.Sprintf("At least %s of %s on %s published %s when probed %s; %s.",
			plain.Number(n.Serving), sites, list, published(r), dates(r), notLookedAt(n))
	}
	return markSimulated(r, sentence)
}

// title is the headline of text and HTML. With no publisher it differs from Report.Headline, whose
// documented form, "At least N of M sites", scripts may rely on.
func title(r *Report) string {
	n, _ := r.counted()
	if n.Serving > 0 || n.total() == 0 {
		return r.Headline
	}
	list := listName(r)
	probed := plain.Number(n.total()) + " probed"
	if r.Partial {
		probed += " so far"
	}
	var sentence string
	switch n.NotServing {
	case 0:
		sentence = fmt.Sprintf("We could see no site on %s %s, so we cannot say whether any publishes", list, dates(r))
	case 1:
		sentence = fmt.Sprintf("The one site that we could see on %s did not publish %s when probed %s", list, published(r), dates(r))
	default:
		sentence = fmt.Sprintf("None of the %s that we could see on %s published %s when probed %s", plain.Count(n.NotServing, "site"), list, published(r), dates(r))
	}
	if n.NotServing < n.total() {
		sentence += "; of the " + probed + ", " + notLookedAt(n)
	}
	return markSimulated(r, sentence+".")
}

func markSimulated(r *Report, sentence string) string {
	if r.Simulated {
		return "Simulated: " + strings.ToLower(sentence[:1]) + sentence[1:]
	}
	return sentence
}

func notLookedAt(n Statuses) string {
	parts := []string{plain.Number(n.Unknown) + " could not be seen"}
	if n.NoSite > 0 {
		parts = append(parts, plain.Number(n.NoSite)+" had no website")
	}
	if n.OptedOut > 0 {
		parts = append(parts, plain.Number(n.OptedOut)+" had opted out")
	}
	if last := len(parts) - 1; last > 0 {
		parts[last] = "and " + parts[last]
	}
	return strings.Join(parts, ", ")
}

// listName adds to the name how the list was cut or sampled, if it was.
func listName(r *Report) string {
	name := "the list “" + r.Run.List.Name + "”"
	if note := r.Run.ListNote(); note != "" {
		name += " (" + note + ")"
	}
	return name
}

func published(r *Report) string {
	onlyRegistry := func(p Publisher) bool { return !slices.ContainsFunc(p.Sources, isDocument) }
	switch {
	case r.CountedAs != results.Full:
		return "an ARD manifest at a well-known path"
	case slices.ContainsFunc(r.Publishers, onlyRegistry):
		return "an ARD manifest or registry"
	default:
		return "an ARD manifest"
	}
}

func dates(r *Report) string {
	first, last := r.FirstProbe.UTC().Format(dayLayout), r.LastProbe.UTC().Format(dayLayout)
	if first == last {
		return "on " + first
	}
	return "between " + first + " and " + last
}

// notices are what a reader must know before any figure.
func notices(r *Report) []string {
	var all []string
	if r.Simulated {
		all = append(all, "SIMULATED: these figures come from a simulated web, and say nothing about real sites.")
	}
	if r.Partial && r.Totals.Domains == r.Run.List.Size {
		all = append(all, fmt.Sprintf("PARTIAL: run %d is still asking failed domains again, so rows may change.", r.Run.ID))
	} else if r.Partial {
		all = append(all, fmt.Sprintf("PARTIAL: run %d has probed %s of its %s. The figures cover only those.",
			r.Run.ID, plain.Number(r.Totals.Domains), plain.Count(r.Run.List.Size, "domain")))
	}
	if r.Run.List.Stratified() {
		all = append(all, "SAMPLED BY RANK BAND: shares that are not called estimated or weighted describe the sample, not the whole list.")
	}
	if r.CountedAs != r.Run.Settings.Method {
		all = append(all, fmt.Sprintf("RECOUNT: evidence collected under the method %s, counted under %s.", r.Run.Settings.Method, r.CountedAs))
	}
	if r.RecountRules != 0 {
		all = append(all, fmt.Sprintf("RECOUNT: judged under %s; the run used %s.", results.Versions{Rules: r.RecountRules, Grades: r.RecountGrades}, r.Run.Versions()))
	}
	return all
}

func describeMethod(run *results.Run, method results.Method) string {
	text := fmt.Sprintf("For each domain, GET https://{domain}%s and https://{domain}%s with a %s timeout, following redirects",
		evidence.ARDPath, evidence.AICatalogPath, run.Settings.Timeout)
	if run.Settings.Method.ObeysRobots() {
		text += " and obeying robots.txt. "
	} else {
		text += ", without reading robots.txt. "
	}
	if method == results.Full {
		text += "Also read the home page's links and JSON-LD, Agentmap lines in robots.txt, and DNS records under " +
			dnsParents(run) + "; the JSON keys totals, serving and not_serving speak of the two paths only. "
		if run.Rules >= results.RulesThatFindTheSite {
			text += "Where the home page leads to another host of the site, or the listed name gives no site, ask that host or www too; those keys leave it out. "
		}
	}
	if method == results.Published {
		text += "A path counts as serving when it returns 200 and JSON with an entries array, an array of entries or a single entry, " +
			"as in the probe that agenticresources.dev published on 2026-09-04. "
		if !strings.HasPrefix(run.Settings.UserAgent, "agenticresources.dev-probe/") {
			text += "Our own User-Agent was sent, not that probe's. "
		}
	} else {
		text += "A manifest is JSON whose entries array is empty or holds an ARD-like entry, an array with such an entry, or one such entry; " +
			"one with no ARD identifier counts only if a made-up path does not give a manifest too. "
	}
	text += "A site that could not be seen is counted as unknown, never as not serving."
	if method != run.Settings.Method {
		text += fmt.Sprintf(" This is a recount of evidence collected under the method %s.", run.Settings.Method)
	}
	if run.Simulated {
		text = "Simulated: no real site was probed. " + text
	}
	return text
}

// dnsParents names the parts of DNS in which the run looked, such as _agents.
func dnsParents(run *results.Run) string {
	var parents []string
	for route := range run.Routes().All() {
		if route.InDNS() {
			parents = append(parents, strings.Trim(route.Owner("", ""), "."))
		}
	}
	return strings.Join(parents, " and ")
}

// percent keeps two digits of the distance from 0% or 100%, so that it rounds to neither.
func percent(proportion float64) string {
	decimals := 0
	if gap := 100 * min(proportion, 1-proportion); gap > 0 {
		decimals = max(1, 1-int(math.Floor(math.Log10(gap)+1e-9)))
	}
	return strconv.FormatFloat(100*proportion, 'f', decimals, 64) + "%"
}

func (s Share) percent() string {
	if s.Estimate == nil {
		return noNumber
	}
	return percent(s.Estimate.Value)
}

func (s Share) interval() string {
	// All of all is mostly so by the choice of the denominator, and not by chance. A range with no
	// width comes of a sample that took the whole list.
	if s.Estimate == nil || s.Count == s.Of || s.Estimate.Low == s.Estimate.High {
		return noNumber
	}
	low, high := percent(s.Estimate.Low), percent(s.Estimate.High)
	for decimals := 2; low == high && decimals <= 8; decimals++ {
		low, high = fmt.Sprintf("%.*f%%", decimals, 100*s.Estimate.Low), fmt.Sprintf("%.*f%%", decimals, 100*s.Estimate.High)
	}
	return strings.TrimSuffix(low, "%") + "–" + high
}

func (s Share) fraction() string {
	if s.Of == 0 {
		return noNumber
	}
	return plain.Number(s.Count) + " of " + plain.Number(s.Of)
}
