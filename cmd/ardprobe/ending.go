package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
	"github.com/ardprobe/ardprobe/results/report"
)

// ending tells whoever made a run what it could not see, and what to change on their side.
type ending struct {
	*report.Obstacles
	run        *results.Run
	db         string
	limits     health.Limits
	hasContact bool
	// lacksIPv6 is set only if this machine made every connection itself.
	lacksIPv6 bool
}

// shownReasons keeps the ending on one screen.
const shownReasons = 8

func (e *ending) write(w io.Writer) {
	if len(e.Unseen) > 0 {
		fmt.Fprintln(w, "\nNot seen, and why:")
	}
	for i, o := range e.Unseen {
		if i == shownReasons {
			fmt.Fprintf(w, "  and %s, which the report lists\n", plain.Count(len(e.Unseen)-i, "rarer reason"))
			break
		}
		head := fmt.Sprintf("  %*s  ", len(plain.Number(e.Unseen[0].Domains)), plain.Number(o.Domains))
		examples := strings.Join(o.Examples, ", ")
		if o.Domains > len(o.Examples) {
			examples += " and others"
		}
		fmt.Fprint(w, plain.Wrap(head, strings.Repeat(" ", len(head)), explain.Obstacle(o.Reason)+": "+examples))
	}
	if e.run.Simulated {
		return
	}
	cures := e.cures()
	if changes := slices.Concat(cures, e.otherAdvice()); len(changes) > 0 {
		fmt.Fprintln(w, "\nWhat to change on your side:")
		for _, change := range changes {
			fmt.Fprint(w, plain.Wrap("  - ", "    ", change))
		}
	}
	if len(e.Unseen) == 0 && e.Broken == 0 {
		return
	}
	program, db := quoteForShell(os.Args[0]), ""
	if e.db != defaultStore {
		db = " --db " + quoteForShell(e.db)
	}
	fmt.Fprintln(w)
	if len(cures) > 0 {
		fmt.Fprintf(w, "After a change, probe the unseen again (add your --contact and network flags):\n  %s run --from %d --status unknown%s\n", program, e.run.ID, db)
	}
	fmt.Fprintf(w, "To see the evidence for one site:\n  %s show DOMAIN%s\n", program, db)
	fmt.Fprintf(w, "If a row looks wrong, this packs the unseen and broken ones for a bug report, with no secrets:\n"+
		"  %s export --format bug-report --out bug-report.jsonl --run %d%s\n", program, e.run.ID, db)
}

// unusual returns the number of sites unseen for the reasons if that is at least the given percentage of
// all, and otherwise 0. Every list has some sites that fail by themselves.
func (e *ending) unusual(percent int, reasons ...evidence.Reason) int {
	return e.ifAtLeast(percent, e.UnseenFor(reasons...))
}

// ifAtLeast never takes one or two odd sites on a short list for a fault of ours.
func (e *ending) ifAtLeast(percent, sites int) int {
	if sites < 3 || 100*sites < percent*e.Sites {
		return 0
	}
	return sites
}

var (
	dnsFailures = []evidence.Reason{evidence.DNSTimeout, evidence.DNSServfail, evidence.DNSRefused}
	silences    = []evidence.Reason{evidence.Timeout, evidence.Reset, evidence.Refused, evidence.Unreachable, evidence.TLSFailed}
)

// cures are the changes that may let a run see more.
func (e *ending) cures() (changes []string) {
	advise := func(sites int, change string) {
		if sites > 0 {
			changes = append(changes, strings.Replace(change, "{n}", plain.Number(sites)+" of "+plain.Count(e.Sites, "site"), 1))
		}
	}
	advise(e.UnseenFor(evidence.DNSFiltered), "Your DNS resolver blocks {n}. Name one that does not filter with --resolver.")
	advise(e.unusual(3, evidence.ForbiddenAddress), "DNS gave a private or special address for {n}, as a resolver with a blocklist does. "+
		"Name another with --resolver or, if the sites really are private, their range with --allow-net.")
	advise(e.unusual(20, dnsFailures...), "DNS failed for {n}. Unless the list is full of dead domains, try another resolver with --resolver.")
	silent := e.UnseenFor(silences...)
	if e.lacksIPv6 {
		advise(e.IPv6Only, "This machine has no public IPv6 address, and could not reach {n} without one. Turn IPv6 on, or probe from a machine that has it.")
		silent -= e.IPv6Only
	}
	advise(e.ifAtLeast(20, silent), "The connection failed for {n}. Unless the list is full of dead hosts, a firewall, VPN or proxy may be blocking them: try another network.")
	advise(e.unusual(10, evidence.CertUntrusted), fmt.Sprintf("The certificate was not trusted for {n}, and %s of those came from %q. "+
		"If that is a firewall, proxy or virus scanner that opens TLS, probe from outside it. "+
		"If it is a public authority, update this machine's root certificates, or name a file of them in SSL_CERT_FILE.", plain.Number(e.Untrusted.Count), e.Untrusted.Name))
	advise(e.unusual(10, evidence.CertExpired), "The certificate was out of date for {n}. Check the clock, by which the run began on "+
		e.run.Started.UTC().Format(time.DateOnly+" at 15:04 UTC")+".")
	advise(e.unusual(2, http.StatusTooManyRequests, evidence.RetryAfter), "We were asked to slow down by {n}. A lower pace may help, such as --rate 10 --per-address 2.")
	advise(e.unusual(30, evidence.Challenge, http.StatusForbidden), "We were turned away by {n}. Sites often distrust the addresses of data centres and VPNs: if you probe from one, try another network.")
	return changes
}

// otherAdvice would change no row that is unseen.
func (e *ending) otherAdvice() (changes []string) {
	if e.Interceptor != "" {
		changes = append(changes, fmt.Sprintf("Nearly all certificates came from %q, whoever hosts the site. Something on your network seems to open TLS, "+
			"and its own answers would pass for the sites'. Probe again from outside it before you cite this run.", e.Interceptor))
	}
	if n := e.unusual(5, evidence.Challenge, http.StatusForbidden, http.StatusTooManyRequests); n > 0 && !e.hasContact {
		changes = append(changes, "The "+plain.Count(n, "site")+" that refused us could not tell who was asking. Add --contact URL, so that their owners can reach you.")
	}
	if n := e.limits.OpenFiles; n > 0 {
		changes = append(changes, "The limit of "+plain.Number(n)+" open files slowed the run. Raise it with 'ulimit -n 65536', which may need root.")
	}
	// A bad link loses DNS queries too, so then the resolver is not blamed.
	switch cured := e.recovered(dnsFailures); {
	case e.limits.Link:
		changes = append(changes, "Connections to sites that had answered failed or were slow, so the run slowed down and repeated them. "+
			"Your router, firewall or link may not bear the pace: use a better connection, or spare it with a low --rate.")
	case e.limits.DNSRate > 0:
		changes = append(changes, "Your DNS resolver slowed the run: it lost queries at more than about "+plain.Number(e.limits.DNSRate)+" a second. "+
			"For a longer list, run one of your own, such as Unbound, and name it with --resolver.")
	case cured > 0:
		changes = append(changes, "DNS failed for "+plain.Count(cured, "site")+" that answered when asked again. Your resolver may be overloaded: name another with --resolver, or set --dns-rate.")
	}
	return changes
}

// recovered counts the sites that the second look cured of those failures, if they are not rare.
func (e *ending) recovered(reasons []evidence.Reason) (sites int) {
	for _, look := range e.run.SecondLooks {
		for _, round := range look.Rounds {
			if slices.Contains(reasons, look.Reason) {
				sites += round.Recovered
			}
		}
	}
	return e.ifAtLeast(1, sites)
}

// ownAddresses are those of this machine's interfaces, or nil if the system does not say.
func ownAddresses() (addresses []netip.Addr) {
	all, _ := net.InterfaceAddrs()
	for _, address := range all {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			addresses = append(addresses, prefix.Addr())
		}
	}
	return addresses
}

func lacksIPv6(own []netip.Addr) bool {
	return own != nil && !slices.ContainsFunc(own, func(a netip.Addr) bool { return a.Is6() && a.IsGlobalUnicast() && !a.IsPrivate() })
}
