package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// RuleResult is what a counting rule gives on a run's evidence.
type RuleResult struct {
	Rule CountingRule `json:"rule"`
	// Lacks names the evidence that the rule needs and the report does not have. Then there is no Result.
	Lacks  string        `json:"lacks,omitempty"`
	Result *RuleEstimate `json:"result,omitzero"`
}

// RuleEstimate is a rule's count, and the way from it to ours.
type RuleEstimate struct {
	// Count is in the rule's unit. Hosts meet the rule, and Share is of those in its denominator.
	Count int `json:"count"`
	RuleCount
	// NotAsked counts the domains that the rule would have asked, and whose robots.txt we obeyed.
	NotAsked int        `json:"not_asked"`
	Walk     []WalkStep `json:"walk"`
	// Beside and Domains, which meet the rule, are given only for the rule that was asked for.
	Beside  []Beside `json:"beside,omitempty"`
	Domains []string `json:"domains,omitempty"`
}

type ruleCount struct {
	hosts int
	seen  ratio
}

func (c *ruleCount) add(meets, counted bool, n int) {
	if counted {
		c.seen.of += n
	}
	if meets {
		c.hosts += n
	}
	if meets && counted {
		c.seen.count += n
	}
}

// walker counts by one rule, and by each stage of its walk.
type walker struct {
	rule   CountingRule
	lacks  string
	stages []stage
	// everyRow takes guessed subdomains as domains in their own right, as Report.Rules does.
	everyRow bool
	notAsked int
}

// member is a listed domain, or a subdomain that was guessed below it.
type member struct {
	sighting
	domain string
	rank   uint32
	hits   []hit
}

// judgeFamily takes a listed domain to meet the choices if one of the guesses that follow it does.
func (c *Choices) judgeFamily(family []member) (by string, meets, counted bool) {
	meets, counted = c.judge(&family[0].sighting, family[0].hits)
	by = family[0].domain
	for i := 1; i < len(family) && !meets && c.Host != HostListed; i++ {
		meets, _ = c.judge(&family[i].sighting, family[i].hits)
		by = family[i].domain
	}
	return by, meets, counted || meets && c.Denominator != "" && c.Denominator != OfSeen
}

// add counts n families that are alike.
func (w *walker) add(family []member, n int) {
	if w.everyRow {
		for i := range family {
			meets, counted := w.rule.judge(&family[i].sighting, nil)
			w.stages[0].add(meets, counted, n)
		}
		return
	}
	if family[0].guessed {
		return
	}
	var met bool
	for i := range w.stages {
		s := &w.stages[i]
		_, meets, counted := s.judgeFamily(family)
		s.add(meets, counted, n)
		switch {
		case meets && !met:
			s.added += n
		case met && !meets:
			s.removed += n
		case i == 0 && w.rule.Robots == RobotsIgnore && family[0].forbidden&cmp.Or(w.rule.routes(), evidence.AllRoutes) != 0:
			w.notAsked += n
		}
		met = meets
	}
}

// ruleTally recounts the rows under other definitions of publishing.
type ruleTally struct {
	run    *results.Run
	method results.Method
	bodies BodySource
	// shapes has those of the bodies that the directory has read.
	shapes  map[evidence.Digest]bodyShape
	walkers []*walker
	asked   *askedRule
	// every200 and everyRow say whose evidence is read, besides that of rows with a body that was kept.
	every200, everyRow bool

	// alike counts the rows that need no evidence. family is the last listed domain, with its guesses, and
	// waiting holds the families whose bodies are still to be read.
	alike       map[sighting]int
	family      []member
	waiting     [][]member
	unvalidated int
}

const tooLongForEvery200 = "on a list this long, it is counted only when asked for by name"

func newRuleTally(run *results.Run, method results.Method, bodies BodySource) ruleTally {
	t := ruleTally{run: run, method: method, bodies: bodies, alike: map[sighting]int{}, every200: run.List.Size <= MaxNamed}
	for _, rule := range builtInRules()[:fixedRules] {
		t.walkers = append(t.walkers, &walker{rule: rule, lacks: rule.lacks(run, method), stages: make([]stage, 1), everyRow: true})
	}
	for _, rule := range builtInRules() {
		w := t.newWalker(rule)
		// Reading the evidence of every page that answers 200 would take several times as long as the rest.
		if !t.every200 && rule.Body == BodyAnything && !rule.rowTells() {
			w.lacks = tooLongForEvery200
		}
	}
	return t
}

func (t *ruleTally) newWalker(rule CountingRule) *walker {
	w := &walker{rule: rule, lacks: rule.lacks(t.run, t.method), stages: stagesOf(rule.Choices, t.run, t.method)}
	t.walkers = append(t.walkers, w)
	return w
}

// ask adds a rule to count by. Call it before the first row.
func (t *ruleTally) ask(rule CountingRule) {
	t.asked = newAskedRule(t.newWalker(rule))
	t.every200 = t.every200 || rule.Body == BodyAnything
	t.everyRow = rule.laxBody() && (rule.Host != HostListed || !rule.pathsOnly())
}

func (t *ruleTally) add(row *results.Row, seen visibility, place place, observe Observer) error {
	serving := row.Status == results.StatusServing
	m := member{sighting: sightingOf(row, seen), domain: row.Domain, rank: row.Rank}
	m.guessed = place.guessed()
	if serving && m.valid == results.NotMeasured && slices.ContainsFunc(row.Sources, isDocument) {
		t.unvalidated++
	}
	if serving || row.Loose == results.Found || t.everyRow || t.every200 && row.Any200 == results.Found || reasonsAreElsewhere(row) {
		o, err := observe()
		if err != nil {
			return err
		}
		m.hits = hitsOf(row, o, t.method)
		if reasonsAreElsewhere(row) {
			m.noteListed(o)
		}
	}
	switch place {
	case placeGuess:
		t.family = append(t.family, m)
	case placeListed:
		t.close(t.family)
		t.family = append(t.family[:0], m)
	default:
		t.close([]member{m})
	}
	if len(t.waiting) < familiesPerFetch {
		return nil
	}
	return t.read()
}

// familiesPerFetch is so many that the directory has read nearly all of their bodies by then.
const familiesPerFetch = 1024

func (t *ruleTally) close(family []member) {
	if slices.ContainsFunc(family, func(m member) bool { return m.hits != nil || m.status == results.StatusServing }) {
		t.waiting = append(t.waiting, slices.Clone(family))
		return
	}
	for i := range family {
		t.alike[family[i].sighting]++
	}
	t.asked.add(family)
}

// read tests the bodies of the waiting families, and counts them.
func (t *ruleTally) read() error {
	unread := map[evidence.Digest][]*hit{}
	var digests []evidence.Digest
	for _, family := range t.waiting {
		for _, m := range family {
			for i := range m.hits {
				// The built-in rules test only the bodies at the paths.
				if h := &m.hits[i]; !h.digest.IsZero() && (t.everyRow || results.WellKnown.Tries(h.route)) {
					if shape, known := t.shapes[h.digest]; known {
						h.bodyShape = shape
						continue
					}
					if unread[h.digest] == nil {
						digests = append(digests, h.digest)
					}
					unread[h.digest] = append(unread[h.digest], h)
				}
			}
		}
	}
	for some := range slices.Chunk(digests, bodiesPerFetch) {
		bodies, err := t.bodies(slices.Values(some))
		if err != nil {
			return err
		}
		for _, digest := range some {
			body, ok := bodies[digest]
			if !ok {
				return fmt.Errorf("the evidence lacks the body %s", digest)
			}
			shape := shapeOf(ard.Parse(body))
			for _, h := range unread[digest] {
				h.bodyShape = shape
			}
		}
	}
	for _, family := range t.waiting {
		t.count(family, 1)
		t.asked.add(family)
	}
	t.waiting = t.waiting[:0]
	return nil
}

func (t *ruleTally) count(family []member, n int) {
	for _, w := range t.walkers {
		if w.lacks == "" {
			w.add(family, n)
		}
	}
}

// fill needs the report's publishers.
func (t *ruleTally) fill(r *Report) error {
	t.close(t.family)
	if err := t.read(); err != nil {
		return err
	}
	for s, n := range t.alike {
		t.count([]member{{sighting: s}}, n)
	}
	for _, w := range t.walkers {
		if w.rule.Body == BodyValid && t.unvalidated > 0 {
			w.lacks = cmp.Or(w.lacks, "the documents of "+plain.Count(t.unvalidated, "publisher")+" were not validated")
		}
		result := w.result()
		switch {
		case w.everyRow && w.lacks != "":
			r.Rules = append(r.Rules, Rule{Name: w.rule.Name, Description: w.rule.Description, Lacks: w.lacks})
		case w.everyRow:
			r.Rules = append(r.Rules, Rule{Name: w.rule.Name, Description: w.rule.Description, Count: &result.Result.RuleCount})
		case t.asked != nil && w == t.asked.walker:
			r.AsRule = &result
			t.asked.fill(r)
		default:
			r.CountingRules = append(r.CountingRules, result)
		}
	}
	return nil
}

func (w *walker) result() RuleResult {
	if w.lacks != "" {
		return RuleResult{Rule: w.rule, Lacks: w.lacks}
	}
	first := &w.stages[0]
	e := &RuleEstimate{Count: first.hosts, RuleCount: RuleCount{first.hosts, first.seen.share()}, NotAsked: w.notAsked}
	for _, s := range w.stages[1:] {
		e.Walk = append(e.Walk, WalkStep{s.choice, s.description, s.added, s.removed, s.hosts, s.seen.share()})
	}
	return RuleResult{Rule: w.rule, Result: e}
}

// inUnit counts hosts in a unit other than hosts.
func inUnit(unit Unit, hosts []string, publishers []Publisher) int {
	owners, distinct := map[string]string{}, map[string]bool{}
	for i := 0; i < len(publishers) && unit == UnitPublishers; i++ {
		owners[publishers[i].Domain] = publishers[i].Owner
	}
	for _, host := range hosts {
		distinct[cmp.Or(owners[host], evidence.Site(host))] = true
	}
	return len(distinct)
}
