package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Publisher is a host that serves by any route.
type Publisher struct {
	Domain string `json:"domain"`
	// Ordinal is the domain's place in the list, from 0.
	Ordinal  uint32        `json:"ordinal"`
	Rank     uint32        `json:"rank,omitzero"`
	Entries  int           `json:"entries"`
	ProbedAt evidence.Time `json:"probed_at"`
	Origin   Origin        `json:"origin"`
	// Owner is the registrable domain or the template under which the host counts as an independent publisher.
	Owner string `json:"owner"`
	// Valid is the grade of the host's documents on that rung of the ladder.
	Valid results.Grade `json:"valid"`
	// UnknownRoutes could not be seen in full, and may hold further documents.
	UnknownRoutes []evidence.Route `json:"unknown_routes,omitempty"`
	// Sources refer to Report.Documents by SHA256, except for a registry's answer.
	Sources []results.Source `json:"sources"`
}

// Routes returns the routes that were found, in their usual order.
func (p *Publisher) Routes() []evidence.Route {
	routes := make([]evidence.Route, len(p.Sources))
	for i, source := range p.Sources {
		routes[i] = source.Route
	}
	return slices.Compact(routes)
}

// bodiesPerFetch spreads the cost of opening a store, and bounds the bodies held at once.
const bodiesPerFetch = 16

// directory collects the publishers, and reads their documents.
type directory struct {
	bodies     BodySource
	publishers []Publisher
	serving    []Serving
	// The documents of publishers from unread on are still to be read, and wanted holds their digests.
	unread    int
	wanted    []evidence.Digest
	documents documentSet
	owners    ownership
	// shapes saves the counting rules from reading the documents again.
	shapes map[evidence.Digest]bodyShape
}

func newDirectory(bodies BodySource) directory {
	return directory{bodies: bodies, documents: newDocumentSet(), owners: newOwnership(), shapes: map[evidence.Digest]bodyShape{}}
}

func isDocument(source results.Source) bool { return !source.Registry }

func publisherOf(row *results.Row) Publisher {
	// The name is cloned because it may be a slice of a whole batch of the list.
	return Publisher{
		Domain: strings.Clone(row.Domain), Ordinal: row.Ordinal, Rank: row.Rank, Entries: row.Entries,
		ProbedAt: row.ProbedAt, Valid: grade(row, results.RungValid), UnknownRoutes: row.UnseenRoutes(), Sources: slices.Clone(row.Sources),
	}
}

func (d *directory) add(row *results.Row) error {
	p := publisherOf(row)
	for digest := range documentDigests(p) {
		if !slices.Contains(d.wanted, digest) {
			d.wanted = append(d.wanted, digest)
		}
	}
	d.publishers = append(d.publishers, p)
	if len(d.wanted) < bodiesPerFetch {
		return nil
	}
	return d.read()
}

func (d *directory) read() error {
	bodies, err := d.bodies(slices.Values(d.wanted))
	if err != nil {
		return err
	}
	for ; d.unread < len(d.publishers); d.unread++ {
		p := &d.publishers[d.unread]
		var atPaths []parsed
		for _, source := range p.Sources {
			if !isDocument(source) {
				d.owners.use(p, source, parsed{})
				continue
			}
			body, ok := bodies[source.SHA256]
			if !ok {
				return fmt.Errorf("the evidence for %s lacks the body %s", p.Domain, source.SHA256)
			}
			document := source.Parse(body)
			doc := parsed{source, body, document.Entries}
			d.owners.use(p, source, doc)
			d.documents.add(doc)
			if source.Route != evidence.JSONLD {
				d.shapes[source.SHA256] = shapeOf(document)
			}
			if source.CountsUnder(results.WellKnown) {
				atPaths = append(atPaths, doc)
			}
		}
		if len(atPaths) > 0 {
			d.serving = append(d.serving, Serving{
				Domain: p.Domain, Entries: pathEntries(p, atPaths),
				ARDJSON:       atPaths[0].source.Route == evidence.ARDJSON,
				AICatalogJSON: atPaths[len(atPaths)-1].source.Route == evidence.AICatalogJSON,
			})
		}
	}
	d.wanted = d.wanted[:0]
	return nil
}

// pathEntries is what the row's count of entries would be without the other routes, whose
// sources come after those of the paths.
func pathEntries(p *Publisher, atPaths []parsed) int {
	if len(atPaths) == len(p.Sources) {
		return p.Entries
	}
	return results.CountEntries(p.Sources[:len(atPaths)], results.WellKnown, func(source results.Source) []ard.Entry {
		return atPaths[slices.Index(p.Sources, source)].entries
	})
}

func (d *directory) fill(r *Report) error {
	if err := d.read(); err != nil {
		return err
	}
	for _, serving := range d.serving {
		if serving.ARDJSON {
			r.Totals.ServingARDJSON++
		}
		if serving.AICatalogJSON {
			r.Totals.ServingAICatalogJSON++
		}
	}
	largestFirst(d.serving, func(s Serving) int { return s.Entries })
	r.Serving, r.Publishers = d.serving, d.publishers
	d.owners.fill(r)
	d.documents.fill(r)
	return nil
}
