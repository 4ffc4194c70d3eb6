package report

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/net/idna"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

// maxUnseenNamed bounds the names in the page of a list longer than MaxNamed, to a few megabytes.
const maxUnseenNamed = 250_000

// otherSites names the sites that were not found to publish, so that a search can tell one that
// refused us from one that has no manifest.
type otherSites struct {
	// everyStatus is false for a long list, of which only the unseen are named.
	everyStatus   bool
	named, unseen int
	// names holds a line for each site: its name, and then its Unicode form if it has one.
	names table[otherVerdict, []byte]
}

// otherVerdict packs a status above a reason.
type otherVerdict uint32

func (o *otherSites) add(row *results.Row) {
	if !o.everyStatus && (row.Status != results.StatusUnknown || o.named == maxUnseenNamed) {
		return
	}
	reason := row.Reason()
	o.named++
	if row.Status == results.StatusUnknown {
		o.unseen++
	}
	for route, outcome := range row.Outcomes {
		if outcome == results.Broken && row.Status == results.StatusNotServing {
			reason = cmp.Or(reason, row.Reasons[route])
		}
	}
	lines := o.names.at(otherVerdict(row.Status)<<16 | otherVerdict(reason))
	*lines = appendNameLine(*lines, row.Domain)
}

func appendNameLine(lines []byte, name string) []byte {
	lines = append(lines, name...)
	if readable := unicodeName(name); readable != "" {
		lines = append(append(lines, ' '), readable...)
	}
	return append(lines, '\n')
}

// unicodeName returns "" for a name that has no other form.
func unicodeName(domain string) string {
	if !strings.Contains(domain, "xn--") {
		return ""
	}
	readable, err := idna.Display.ToUnicode(domain)
	if err != nil || readable == domain {
		return ""
	}
	return readable
}

func verdictWords(status results.Status, reason evidence.Reason) string {
	switch {
	case status == results.StatusUnknown:
		return "Could not be seen: " + explain.Obstacle(reason)
	case status == results.StatusOptedOut:
		return "Opted out: it asked not to be probed"
	case status == results.StatusNoSite:
		return "No website: " + explain.Reason(reason)
	case status == results.StatusServing:
		return "Publishes, but was seen only in part: " + explain.Obstacle(reason)
	case reason == evidence.NoReason:
		return "Does not publish: we found no manifest"
	default:
		return "Does not publish: we found no working manifest (" + explain.Reason(reason) + ")"
	}
}

// pageOthers is unpacked at the first search.
type pageOthers struct {
	// Chunks holds arrays of namedSites.
	Chunks []string `json:"chunks"`
	// Gap says what a search cannot cover, and is empty if it covers the whole list.
	Gap string `json:"gap"`
	// NoMatch is the answer to a search that finds nothing.
	NoMatch string `json:"noMatch"`
}

type namedSites struct {
	Verdict string `json:"verdict"`
	Lines   string `json:"lines"`
}

func (o *otherSites) pack(r *Report) (p pageOthers, err error) {
	chunks := chunker[namedSites]{level: quickGzipLevel}
	for _, group := range namedFinds(r) {
		chunks.add(group)
	}
	for verdict, lines := range o.names.sorted() {
		chunks.add(namedSites{verdictWords(results.Status(verdict>>16), evidence.Reason(verdict)), string(*lines)})
	}
	p.NoMatch = "No site on the list matches, so we did not probe it and cannot say whether it publishes."
	if r.Finds != nil {
		p.NoMatch = "No site on the list matches, and nothing that exploring found, so we cannot say whether it publishes."
	}
	n := r.AllRoutes.Statuses
	switch {
	case o.unseen < n.Unknown:
		p.Gap = fmt.Sprintf("This search cannot cover the whole list: the page names every publisher, but only %s of the %s that could not be seen, and no others. "+
			"A site that is missing here may have refused us. The command “ardprobe show” looks up any site.", plain.Number(o.unseen), plain.Count(n.Unknown, "site"))
	case o.named+n.Serving < n.total():
		p.Gap = "This search cannot cover the whole list: the page names every publisher and every site that could not be seen. " +
			"A site that is missing here does not publish, has no website, opted out or was not probed. The command “ardprobe show” says which."
	case r.Partial:
		p.Gap = "This search cannot cover the whole list, since some sites have not been probed yet."
	case r.Run.List.Frame != nil:
		p.Gap = "This search covers the sample, and not the whole list."
	}
	p.Chunks, err = chunks.finish()
	return p, err
}
