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
	Lacks  string       `json:"lacks,omitempty"`
	Result *RuleOutcome `json:"result,omitzero"`
}

// RuleOutcome is a rule's count, and the steps that lead from it to ours.
type RuleOutcome struct {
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

// hostCount counts the hosts that meet a rule, and their share of its denominator.
type hostCount struct {
	hosts int
	seen  ratio
}

func (c *hostCount) add(meets, counted bool, n int) {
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

// ruleCounter counts by one rule, and after each step of the walk from that rule to ours.
type ruleCounter struct {
	rule  CountingRule
	lacks string
	steps []stepCounter
	// guessesCountAlone takes guessed subdomains as domains in their own right, as Report.Rules does.
	guessesCountAlone bool
	notAsked          int
}

// hostFacts is what counting rules need of one probed name.
type hostFacts struct {
	rowFacts
	name      string
	rank      uint32
	responses []okResponse
}

// listedDomain is a name on the list, followed by the subdomains that were guessed below it.
type listedDomain []hostFacts

// judgeDomain takes a listed domain to meet the choices if any of its hosts does, and names that host.
func (c *Choices) judgeDomain(domain listedDomain) (by string, meets, counted bool) {
	meets, counted = c.judge(&domain[0].rowFacts, domain[0].responses)
	by = domain[0].name
	for i := 1; i < len(domain) && !meets && c.Host != HostListed; i++ {
		meets, _ = c.judge(&domain[i].rowFacts, domain[i].responses)
		by = domain[i].name
	}
	return by, meets, counted || meets && c.Denominator != "" && c.Denominator != OfSeen
}

// add counts n domains that have the same facts.
func (c *ruleCounter) add(domain listedDomain, n int) {
	if c.guessesCountAlone {
		for i := range domain {
			meets, counted := c.rule.judge(&domain[i].rowFacts, nil)
			c.steps[0].add(meets, counted, n)
		}
		return
	}
	if domain[0].guessed {
		return
	}
	var met bool
	for i := range c.steps {
		s := &c.steps[i]
		_, meets, counted := s.judgeDomain(domain)
		s.add(meets, counted, n)
		switch {
		case meets && !met:
			s.added += n
		case met && !meets:
			s.removed += n
		case i == 0 && c.rule.Robots == RobotsIgnore && domain[0].forbidden&cmp.Or(c.rule.routes(), evidence.AllRoutes) != 0:
			c.notAsked += n
		}
		met = meets
	}
}

// ruleTally recounts the rows under other definitions of publishing.
type ruleTally struct {
	run    *results.Run
	method results.Method
	bodies BodySource
	// shapes covers the bodies that the directory has already read.
	shapes   map[evidence.Digest]bodyShape
	counters []*ruleCounter
	asked    *askedRule
	// Evidence is always read for a row with a stored body. readsEvery200 adds the rows with any answer of
	// status 200 at a well-known path, and readsAllEvidence all the rest.
	readsEvery200, readsAllEvidence bool

	// identicalRows counts the rows that need no evidence, so that each kind is judged once.
	identicalRows map[rowFacts]int
	// current may get more guesses from the next rows.
	current listedDomain
	// waiting holds the domains whose bodies are still to be read.
	waiting []listedDomain
	// unvalidated counts the publishers whose documents have no grade of validity.
	unvalidated int
}

const tooLongForEvery200 = "on a list this long, it is counted only when asked for by name"

func newRuleTally(run *results.Run, method results.Method, bodies BodySource) ruleTally {
	t := ruleTally{run: run, method: method, bodies: bodies, identicalRows: map[rowFacts]int{}, readsEvery200: run.List.Size <= MaxNamed}
	for _, rule := range builtInRules()[:fixedRules] {
		t.counters = append(t.counters, &ruleCounter{rule: rule, lacks: rule.lacks(run, method), steps: make([]stepCounter, 1), guessesCountAlone: true})
	}
	for _, rule := range builtInRules() {
		c := t.addCounter(rule)
		// Reading the evidence of every page that answers 200 would take several times as long as the rest.
		if !t.readsEvery200 && rule.Body == BodyAnything && !rule.decidedByRow() {
			c.lacks = tooLongForEvery200
		}
	}
	return t
}

func (t *ruleTally) addCounter(rule CountingRule) *ruleCounter {
	c := &ruleCounter{rule: rule, lacks: rule.lacks(t.run, t.method), steps: stepsOf(rule.Choices, t.run, t.method)}
	t.counters = append(t.counters, c)
	return c
}

// ask adds a rule to count by. Call it before the first row.
func (t *ruleTally) ask(rule CountingRule) {
	t.asked = newAskedRule(t.addCounter(rule))
	t.readsEvery200 = t.readsEvery200 || rule.Body == BodyAnything
	t.readsAllEvidence = rule.laxBody() && (rule.Host != HostListed || !rule.pathsOnly())
}

func (t *ruleTally) add(row *results.Row, seen visibility, role listRole, observe Observer) error {
	serving := row.Status == results.StatusServing
	m := hostFacts{rowFacts: rowFactsOf(row, seen), name: row.Domain, rank: row.Rank}
	m.guessed = role.guessed()
	if serving && m.valid == results.NotMeasured && slices.ContainsFunc(row.Sources, isDocument) {
		t.unvalidated++
	}
	if serving || row.Loose == results.Found || t.readsAllEvidence || t.readsEvery200 && row.Any200 == results.Found || reasonsMayBeOtherHosts(row) {
		o, err := observe()
		if err != nil {
			return err
		}
		m.responses = okResponsesOf(row, o, t.method)
		if reasonsMayBeOtherHosts(row) {
			m.noteListed(o)
		}
	}
	switch role {
	case roleGuess:
		t.current = append(t.current, m)
	case roleListed:
		t.countDomain(t.current)
		t.current = append(t.current[:0], m)
	default:
		t.countDomain(listedDomain{m})
	}
	if len(t.waiting) < domainsPerFetch {
		return nil
	}
	return t.read()
}

// domainsPerFetch is so many that the directory has read nearly all of their bodies by then.
const domainsPerFetch = 1024

// countDomain counts a domain that has all its guesses, or sets it aside until its bodies are read.
func (t *ruleTally) countDomain(domain listedDomain) {
	if slices.ContainsFunc(domain, func(m hostFacts) bool { return m.responses != nil || m.status == results.StatusServing }) {
		t.waiting = append(t.waiting, slices.Clone(domain))
		return
	}
	for i := range domain {
		t.identicalRows[domain[i].rowFacts]++
	}
	t.asked.add(domain)
}

// read tests the bodies of the waiting domains, and counts them.
func (t *ruleTally) read() error {
	unread := map[evidence.Digest][]*okResponse{}
	var digests []evidence.Digest
	for _, domain := range t.waiting {
		for _, m := range domain {
			for i := range m.responses {
				// The built-in rules test only the bodies at the paths.
				if h := &m.responses[i]; !h.digest.IsZero() && (t.readsAllEvidence || results.WellKnown.Tries(h.route)) {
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
	for _, domain := range t.waiting {
		t.count(domain, 1)
		t.asked.add(domain)
	}
	t.waiting = t.waiting[:0]
	return nil
}

func (t *ruleTally) count(domain listedDomain, n int) {
	for _, c := range t.counters {
		if c.lacks == "" {
			c.add(domain, n)
		}
	}
}

// fill needs the report's publishers.
func (t *ruleTally) fill(r *Report) error {
	t.countDomain(t.current)
	if err := t.read(); err != nil {
		return err
	}
	for s, n := range t.identicalRows {
		t.count(listedDomain{{rowFacts: s}}, n)
	}
	for _, c := range t.counters {
		if c.rule.Body == BodyValid && t.unvalidated > 0 {
			c.lacks = cmp.Or(c.lacks, "the documents of "+plain.Count(t.unvalidated, "publisher")+" were not validated")
		}
		result := c.result()
		switch {
		case c.guessesCountAlone && c.lacks != "":
			r.Rules = append(r.Rules, FixedRuleCount{Name: c.rule.Name, Description: c.rule.Description, Lacks: c.lacks})
		case c.guessesCountAlone:
			r.Rules = append(r.Rules, FixedRuleCount{Name: c.rule.Name, Description: c.rule.Description, Count: &result.Result.RuleCount})
		case t.asked != nil && c == t.asked.ruleCounter:
			r.AsRule = &result
			t.asked.fill(r)
		default:
			r.CountingRules = append(r.CountingRules, result)
		}
	}
	return nil
}

func (c *ruleCounter) result() RuleResult {
	if c.lacks != "" {
		return RuleResult{Rule: c.rule, Lacks: c.lacks}
	}
	first := &c.steps[0]
	e := &RuleOutcome{Count: first.hosts, RuleCount: RuleCount{first.hosts, first.seen.share()}, NotAsked: c.notAsked}
	for _, s := range c.steps[1:] {
		e.Walk = append(e.Walk, WalkStep{s.choice, s.description, s.added, s.removed, s.hosts, s.seen.share()})
	}
	return RuleResult{Rule: c.rule, Result: e}
}

// inUnit counts hosts in a unit other than hosts.
func inUnit(unit Unit, hosts []string, publishers []Publisher) int {
	owners, distinct := map[string]string{}, map[string]bool{}
	for i := 0; i < len(publishers) && unit == UnitPublishers; i++ {
		owners[publishers[i].Domain] = publishers[i].Owner
	}
	for _, host := range hosts {
		distinct[cmp.Or(owners[host], evidence.RegistrableDomain(host))] = true
	}
	return len(distinct)
}
