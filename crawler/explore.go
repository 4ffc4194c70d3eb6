package crawler

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/inspect"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// MaxOwnHosts is how many of a site's other hosts become leads.
	MaxOwnHosts = 8
	// maxUnhinted is how many of them, for each kind of lead, may be hosts that nothing marks as likely.
	maxUnhinted = 3
	// maxCandidates bounds the hosts of each kind that are weighed, and maxAsked those that DNS is asked about.
	maxCandidates, maxAsked = 512, 16
)

// cardPaths are those of the two commonest sibling documents, which name the hosts of a site's agents.
var cardPaths = []string{"/.well-known/agent-card.json", "/.well-known/mcp/server-card.json"}

// explorer searches a listed site for its other hosts and inner pages that may publish.
type explorer struct {
	*round
	evidence.Exploration
	candidates []candidate
	weighed    [evidence.LeadKindCount]int
}

type candidate struct {
	evidence.Lead
	likelihood int
}

// noteCertificate keeps the names of a verified certificate that belong to the site.
func (v *Visit) noteCertificate(host string, names []string) {
	site := evidence.RegistrableDomain(v.Domain)
	for _, name := range names {
		lead := evidence.Lead{Target: strings.ToLower(name), Kind: evidence.LeadCertificate, From: host}
		if len(v.certified) < maxCandidates && strings.HasSuffix("."+lead.Target, "."+site) && !slices.Contains(v.certified, lead) {
			v.certified = append(v.certified, lead)
		}
	}
}

// explore adds an exploration to the try, unless an earlier round made a whole one.
func (r *round) explore() {
	o := &r.visit.Observation
	unsettled := func(f evidence.Fetch) bool { return !inspect.Settled(&f) }
	if earlier := o.Explorations(); earlier != nil && !slices.ContainsFunc(slices.Concat(earlier[0].Pages, earlier[0].Cards), unsettled) {
		return
	}
	site := results.FindSite(o, results.Full)
	// No name exists under one that does not, and a broken zone would only fail more questions.
	inDNS := r.session.AddressFailure(o.Domain)
	if inDNS != evidence.NoReason && inDNS != evidence.NoAddress || site.RobotsForbidAll(o) {
		return
	}
	e := &explorer{round: r}
	e.walkPages()
	e.readSiblings(site)
	for _, lead := range r.visit.certified {
		e.consider(lead, "")
	}
	if evidence.Twin(o.Domain) != "" {
		for _, label := range UsualLabels {
			e.consider(evidence.Lead{Target: label + "." + evidence.RegistrableDomain(o.Domain), Kind: evidence.LeadGuess}, "")
		}
	}
	e.chooseHosts()
	r.try.Exploration = &e.Exploration
}

// readSiblings takes the hosts from the sibling documents that the run has fetched, or else from the commonest two.
func (e *explorer) readSiblings(site results.Site) {
	read := func(url string, body []byte) {
		for host := range hostsUnder(string(body), evidence.RegistrableDomain(e.visit.Domain)) {
			e.consider(evidence.Lead{Target: host, Kind: evidence.LeadSibling, From: url}, "agent")
		}
	}
	for i := range e.visit.Tries {
		for _, lookup := range e.visit.Tries[i].Lookups {
			if body := lookup.Fetch.Body; body.Kind == evidence.KindSibling || body.Kind == evidence.KindUnmarkedSibling {
				read(lookup.Fetch.Last().URL, e.visit.Bodies[body.SHA256])
			}
		}
	}
	base := e.wellKnownBase(site)
	for i := 0; i < len(cardPaths) && base != "" && !e.Settings.Siblings; i++ {
		f := e.session.Do(fetch.Request{URL: evidence.Resolve(base, cardPaths[i]), Limit: ard.MaxBytes, SkipMarkup: true, Read: func(response *fetch.Response) {
			if kind, _ := evidence.ClassifySibling(siblings.Unknown)(response.Body); kind == evidence.KindSibling && e.visit.OwnsURL(response.URL) {
				read(response.URL, response.Body)
			}
		}})
		inspect.BackOffIfThrottled(e.session, &f)
		e.Cards = append(e.Cards, f)
	}
}

// wellKnownBase returns the URL at which the site answered for ard.json, past its redirects. It returns ""
// for a site that turned us away there, or failed.
func (e *explorer) wellKnownBase(site results.Site) string {
	for _, origin := range site.Origins {
		for try := range e.visit.TriesAt(origin) {
			f := try.ARDJSON
			if f == nil || !e.visit.OwnsURL(f.Last().URL) {
				continue
			}
			if trouble := f.Trouble(); trouble == http.StatusNotFound || trouble == evidence.NoReason || f.Denied() && f.Control != nil {
				return f.Last().URL
			}
		}
	}
	return ""
}

// consider makes a host a candidate if it is the site's own, and the probe has not been there.
// label is the text of a link to it.
func (e *explorer) consider(lead evidence.Lead, label string) {
	o, host := &e.visit.Observation, lead.Target
	if e.weighed[lead.Kind] == maxCandidates || host == o.Domain {
		return
	}
	if normal, err := domains.Normalize(host); err != nil || normal != host || !o.OwnsURL("https://"+host) || servesMailOrFiles(host) ||
		slices.Contains(o.Origins(), o.HTTPS(host)) || o.Reached("https://"+host+evidence.ARDPath) || e.Policy.ExcludesName(host) {
		return
	}
	chance := likelihood(strings.TrimSuffix(host, evidence.RegistrableDomain(host)), label)
	if i := slices.IndexFunc(e.candidates, func(c candidate) bool { return c.Target == host }); i >= 0 {
		e.candidates[i].likelihood = max(e.candidates[i].likelihood, chance)
		return
	}
	e.candidates = append(e.candidates, candidate{lead, chance})
	e.weighed[lead.Kind]++
}

// chooseHosts makes leads of the likeliest candidates that DNS knows.
func (e *explorer) chooseHosts() {
	slices.SortStableFunc(e.candidates, func(a, b candidate) int { return cmp.Compare(b.likelihood, a.likelihood) })
	var asked []candidate
	var questions []resolver.Question
	for _, c := range e.candidates {
		if e.Questions[c.Kind] == maxAsked {
			e.OverLimit++
			continue
		}
		asked, questions = append(asked, c), append(questions, resolver.Question{Name: c.Target, Type: resolver.TypeA})
		e.Questions[c.Kind]++
	}
	if len(asked) == 0 {
		return
	}
	isWildcard, hosts := e.wildcardTest(), 0
	var unhinted [evidence.LeadKindCount]int
	for i, answer := range e.session.Ask(questions...) {
		c := asked[i]
		switch isUnhinted := c.likelihood == 0 && !e.isGuess(c); {
		case answer.Failure == resolver.NoSuchName:
		case e.isGuess(c) && (len(answer.Addresses()) == 0 || e.isTwinAtSameAddress(c.Target, answer) || isWildcard(answer)):
		case hosts == MaxOwnHosts, isUnhinted && unhinted[c.Kind] == maxUnhinted:
			e.OverLimit++
		default:
			if e.Leads, hosts = append(e.Leads, c.Lead), hosts+1; isUnhinted {
				unhinted[c.Kind]++
			}
		}
	}
}

// isGuess also covers www in a certificate, since nearly all certificates name it.
func (e *explorer) isGuess(c candidate) bool {
	return c.Kind == evidence.LeadGuess || c.Kind == evidence.LeadCertificate && c.Target == evidence.Twin(e.visit.Domain)
}

// isTwinAtSameAddress spares a probe of www where it is surely the site that has just been asked.
func (e *explorer) isTwinAtSameAddress(host string, answer resolver.Answer) bool {
	if host != evidence.Twin(e.visit.Domain) {
		return false
	}
	for f := range e.visit.Fetches() {
		if slices.Contains(answer.Addresses(), f.Hops[0].Address) {
			return true
		}
	}
	return false
}

// wildcardTest returns a test of whether a made-up label gets the same answer. It asks DNS on its first
// use. If a wildcard's answers vary so that the two cannot be told apart, every answer is the wildcard's.
func (e *explorer) wildcardTest() func(resolver.Answer) bool {
	var controls []resolver.Answer
	ask := func() resolver.Answer {
		e.Questions[evidence.LeadGuess]++
		return e.session.Ask(resolver.Question{Name: resolver.MadeUpLabel() + "." + evidence.RegistrableDomain(e.visit.Domain), Type: resolver.TypeA})[0]
	}
	return func(answer resolver.Answer) bool {
		if controls == nil {
			controls = append(controls, ask())
		}
		if first := controls[0]; len(first.Addresses()) == 0 || alike(first, answer) {
			return !first.Failure.Conclusive() || len(first.Addresses()) > 0
		}
		if len(controls) == 1 {
			controls = append(controls, ask())
		}
		return alike(controls[1], answer) || !alike(controls[0], controls[1])
	}
}

// alike reports whether two answers have the same first alias, or share an address.
func alike(a, b resolver.Answer) bool {
	others := b.Addresses()
	return len(a.CNAMEs) > 0 && len(b.CNAMEs) > 0 && a.CNAMEs[0] == b.CNAMEs[0] ||
		len(a.CNAMEs) == len(b.CNAMEs) && slices.ContainsFunc(a.Addresses(), func(address netip.Addr) bool { return slices.Contains(others, address) })
}
