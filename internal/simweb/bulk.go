package simweb

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/miekg/dns"
)

// Bulk generates domains under .test; the same Bulk always gives the same sites.
//
// The mix is a model of a top-sites list, not a measurement of one: 8% do not exist,
// 3% reset the connection, 30% redirect to www, 10% answer every path with the home
// page, and 1% publish. Benchmark figures compare only while it stays as it is.
type Bulk struct {
	Size    int
	Seed    uint64
	HangPct int // share that accepts a connection and never answers
	LamePct int // share whose name servers are dead: every query gets SERVFAIL after 4 s
	SlowPct int // share whose pages take 3 s if they are over 8 KiB as sent
	// Varied swaps that mix for one that makes an interesting report: readable names,
	// small pages, about 6% publishers of many kinds, and sites that block. Such sites
	// are held in memory, so Size may be at most 100,000. None is lame or slow.
	Varied bool
}

const (
	nxdomainPct = 8
	deadPct     = nxdomainPct + 3 // with those that reset
	maxVaried   = 100_000

	addrLame Addr = "lame" // see Bulk.LamePct
)

func (b Bulk) validate() error {
	switch {
	case b.Size < 0:
		return errors.New("the number of generated sites must not be negative")
	case min(b.HangPct, b.LamePct, b.SlowPct) < 0 || max(b.HangPct, b.LamePct, b.SlowPct) > 100:
		return errors.New("the hanging, lame and slow shares must be from 0 to 100")
	case b.Varied && b.LamePct+b.SlowPct > 0:
		return errors.New("varied sites cannot be lame or slow")
	case b.Varied && b.Size > maxVaried:
		return fmt.Errorf("%d varied sites are more than the limit of %d", b.Size, maxVaried)
	}
	return nil
}

// addr turns a random number from 0 to 99 into the kind of address that a generated site has.
func (b Bulk) addr(roll int) Addr {
	switch {
	case roll < nxdomainPct:
		return AddrNXDomain
	case roll < deadPct:
		return AddrReset
	case roll < deadPct+b.HangPct:
		return AddrHang
	case roll < deadPct+b.HangPct+b.LamePct:
		return addrLame
	}
	return ""
}

// deadStatus is the status of a generated site that cannot be reached, or nothing.
func deadStatus(addr Addr) string {
	switch addr {
	case AddrNXDomain:
		return statusNoSite
	case AddrReset, AddrHang, addrLame:
		return statusUnknown
	}
	return ""
}

// population derives each site of the plain mix from its name, so that any number cost no memory.
type population struct {
	Bulk
	pages func() pageSet
}

func newPopulation(b Bulk) *population { return &population{b, sync.OnceValue(newPageSet)} }

type traits struct {
	addr     Addr
	www, spa bool
	slow     bool
	route    string
	entries  int
	page     int
}

func (p *population) name(i int) string { return fmt.Sprintf("w%d-%d.test", i, p.Seed) }

// traits describes a generated domain; ok is false for any other name.
func (p *population) traits(domain string) (t traits, ok bool) {
	number, _, _ := strings.Cut(strings.TrimPrefix(domain, "w"), "-")
	if i, err := strconv.Atoi(number); err != nil || i >= p.Size || p.name(i) != domain {
		return t, false
	}
	roll := func(salt string) int { return int(hash(salt+domain) % 100) }
	t = traits{addr: p.addr(roll("addr")), www: roll("www") < 30, spa: roll("spa") < 10, slow: roll("slow") < p.SlowPct, page: roll("page")}
	if roll("publishes") == 0 && deadStatus(t.addr) == "" {
		t.route, t.entries = generatedRoutes[roll("route")%len(generatedRoutes)], 1+roll("entries")%20
	}
	return t, true
}

func (p *population) want(domain string) Want {
	t, _ := p.traits(domain)
	if status := deadStatus(t.addr); status != "" {
		return Want{Status: status}
	}
	if t.route == "" {
		return Want{Status: statusNotServing}
	}
	return Want{Status: statusServing, Found: []string{t.route}, Entries: &t.entries}
}

func (p *population) host(name string) *Host {
	domain, isWWW := strings.CutPrefix(name, "www.")
	t, ok := p.traits(domain)
	if !ok {
		return nil
	}
	if t.www && !isWWW {
		return &Host{Addr: t.addr, HTTP: forwardTo("www." + domain)}
	}
	pages := p.pages()
	s := site{"/": pages.home[t.page%len(pages.home)], "/robots.txt": pages.robots, "*": pages.missing[t.page%len(pages.missing)]}
	if t.spa {
		s["*"] = s["/"]
	}
	if t.route != "" {
		s.publish(t.route, name, "ard", numberedEntries(t.entries, domain))
	}
	if t.slow {
		for path, shared := range s {
			own := *shared
			own.slow = true
			s[path] = &own
		}
	}
	return &Host{Addr: t.addr, HTTP: s}
}

// lame reports whether a name is at or under a generated domain whose name servers are dead.
func (p *population) lame(fqdn string) bool {
	if p.LamePct == 0 {
		return false
	}
	start, _ := dns.PrevLabel(fqdn, 2)
	t, _ := p.traits(strings.TrimSuffix(fqdn[start:], "."))
	return t.addr == addrLame
}

// Reachable lists the generated domains of the plain mix whose sites answer.
func (w *Web) Reachable() (domains []string) {
	for i := range w.bulk.Size {
		domain := w.bulk.name(i)
		if t, _ := w.bulk.traits(domain); deadStatus(t.addr) == "" {
			domains = append(domains, domain)
		}
	}
	return domains
}

// svcb is the record at a name, if that is where a generated domain publishes.
func (p *population) svcb(name string) dns.RR {
	domain, ok := strings.CutPrefix(name, svcbPrefix)
	if !ok {
		return nil
	}
	if t, _ := p.traits(domain); t.route != routeDNS {
		return nil
	}
	rr, _ := dns.NewRR(svcbLine(domain)) // The line is ours, and so is the name in it.
	return rr
}

func forwardTo(host string) site {
	return site{"*": {Status: http.StatusMovedPermanently, Redirect: "https://" + host + "{path}"}}
}

const usualRobots = "User-agent: *\nDisallow: /admin/\nDisallow: /*?sort=\nAllow: /admin/ajax\n\nUser-agent: BadBot\nDisallow: /\n"

// pageSet is what the sites of the plain mix share.
type pageSet struct {
	home, missing []*Reply
	robots        *Reply
}

// newPageSet makes home pages of 5 to 400 KiB (mean 112) and 404 pages of up to 40 KiB.
func newPageSet() pageSet {
	p := pageSet{robots: &Reply{Body: usualRobots}}
	for i, kib := range []int{5, 15, 30, 45, 60, 80, 110, 150, 225, 400} {
		p.home = append(p.home, page(http.StatusOK, kib, uint64(i)))
	}
	for i, kib := range []int{0, 0, 2, 10, 40} {
		p.missing = append(p.missing, page(http.StatusNotFound, kib, uint64(100+i)))
	}
	return p
}

// page makes markup that is a quarter head, from a small vocabulary.
func page(status, kib int, seed uint64) *Reply {
	rnd := rand.New(rand.NewPCG(seed, 7))
	words := strings.Fields("card standard board forward product price team about service cloud data order account search latest guide help " +
		"contact privacy support market design review report feature customer platform secure simple global north light story value")
	word := func() string { return words[rnd.IntN(len(words))] }
	var s strings.Builder
	s.WriteString(`<!doctype html><html lang="en"><head><meta charset="utf-8"><title>` + word() + `</title>`)
	for s.Len() < kib*1024/4 {
		fmt.Fprintf(&s, `<link rel="preload" as="script" href="/static/%x.js"><meta name="%s" content="%s %s"><style>.%s-%s{margin:%dpx;color:#%06x}</style>`,
			rnd.Uint32(), word(), word(), word(), word(), word(), rnd.IntN(40), rnd.IntN(1<<24))
	}
	if status == http.StatusOK && seed%2 == 0 {
		s.WriteString(`<script type="application/ld+json">{"@context":"https://schema.org","@type":"Organization","identifier":"4711","name":"Shop","url":"/"}</script>`)
	}
	s.WriteString("</head><body>")
	for s.Len() < kib*1024 {
		fmt.Fprintf(&s, `<div class="%s %s" data-id="%d"><a href="/%s/%s">%s %s</a><p>%s %s %s %s %s %s.</p></div>`+"\n",
			word(), word(), rnd.IntN(99999), word(), word(), word(), word(), word(), word(), word(), word(), word(), word())
	}
	s.WriteString("</body></html>")
	return &Reply{Status: status, Body: s.String(), gzipped: gzipped(s.String())}
}
