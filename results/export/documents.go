package export

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	grades "github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store"
)

// document is a line of the table of documents: one that a route led to, or a catalog nested in one.
type document struct {
	row *results.Row
	// number counts from 1 within the domain.
	number int
	results.Manifest
	size int
	// repeated says that an earlier document of the domain has the same bytes.
	repeated bool
}

// documentsOf takes the outermost documents from the row, so that they are those that the run counted.
func documentsOf(s *store.Store, run *store.Run, record *store.Record) (all []document, err error) {
	if len(record.Sources) == 0 {
		return nil, nil
	}
	o, err := record.Observation()
	if err != nil {
		return nil, err
	}
	bodies, err := s.Bodies(o.Digests())
	if err != nil {
		return nil, err
	}
	today, err := results.Manifests(o, run.Settings.Method, bodies)
	if err != nil {
		return nil, err
	}
	seen := map[evidence.Digest]bool{}
	add := func(m results.Manifest) {
		all = append(all, document{&record.Row, len(all) + 1, m, len(bodies[m.SHA256]), seen[m.SHA256] && !m.Inline})
		seen[m.SHA256] = true
	}
	for _, source := range record.Sources {
		if i := slices.IndexFunc(today, func(m *results.Manifest) bool { return m.Depth == 0 && m.Source == source }); i >= 0 {
			add(*today[i])
		} else if source.Registry {
			add(results.Manifest{Source: source})
		} else {
			add(results.Manifest{Source: source, Document: source.Parse(bodies[source.SHA256])})
		}
	}
	for _, m := range today {
		if m.Depth > 0 {
			add(*m)
		}
	}
	return all, nil
}

func documentColumns(run *results.Run) []column[document] {
	return []column[document]{
		{"domain", foreignText, func(d *document) cell { return text(d.row.Domain) }},
		{"document", integer, func(d *document) cell { return number(d.number) }},
		{"route", ownText, func(d *document) cell { return text(d.Route.String()) }},
		{"url", foreignText, func(d *document) cell { return text(d.URL) }},
		{"sha256", ownText, func(d *document) cell { return digest(d.SHA256) }},
		{"bytes", integer, func(d *document) cell { return unlessZero(d.size) }},
		{"entries", integer, func(d *document) cell { return number(d.Entries) }},
		{"depth", integer, func(d *document) cell { return number(d.Depth) }},
		{"inline", boolean, func(d *document) cell { return truth(d.Inline) }},
		{"repeated", boolean, func(d *document) cell { return truth(d.repeated) }},
		{"registry", boolean, func(d *document) cell { return truth(d.Registry) }},
		{"via", foreignText, func(d *document) cell { return text(d.Via) }},
		{"relation", ownText, func(d *document) cell { return text(d.Relation) }},
		{"off_site", boolean, func(d *document) cell { return truth(d.OffSite) }},
		{"forwarded", boolean, func(d *document) cell { return truth(d.Forwarded) }},
		{"plain_http", boolean, func(d *document) cell { return truth(d.PlainHTTP) }},
		{"other_host", boolean, func(d *document) cell { return truth(d.OtherHost) }},
		{"spec_verdict", ownText, func(d *document) cell {
			if d.Document == nil || d.Inline {
				return cell{}
			}
			return text(string(grades.Validate(&d.Manifest, d.row).Verdicts.Spec))
		}},
		{"simulated", boolean, func(*document) cell { return truth(run.Simulated) }},
	}
}

// entry is a line of the table of entries.
type entry struct {
	in *document
	// number counts from 1 within the document.
	number int
	ard.Fields
	key ard.Key
	// repeated says that an earlier line of the domain is the same entry.
	repeated bool
}

func entriesOf(documents []document) (all []entry) {
	seen := map[ard.Key]bool{}
	for i := range documents {
		d := &documents[i]
		if d.Document == nil || d.repeated {
			continue
		}
		for n, e := range d.Document.Entries {
			key := e.Key()
			all = append(all, entry{d, n + 1, e.Fields(), key, seen[key]})
			seen[key] = true
		}
	}
	return all
}

func entryColumns(run *results.Run) []column[entry] {
	list := func(items []string) cell { return text(strings.Join(items, " | ")) }
	return []column[entry]{
		{"domain", foreignText, func(e *entry) cell { return text(e.in.row.Domain) }},
		{"document", integer, func(e *entry) cell { return number(e.in.number) }},
		{"sha256", ownText, func(e *entry) cell { return digest(e.in.SHA256) }},
		{"route", ownText, func(e *entry) cell { return text(e.in.Route.String()) }},
		{"depth", integer, func(e *entry) cell { return number(e.in.Depth) }},
		{"entry", integer, func(e *entry) cell { return number(e.number) }},
		{"key", ownText, func(e *entry) cell { return text(hex.EncodeToString(e.key[:])) }},
		{"repeated", boolean, func(e *entry) cell { return truth(e.repeated) }},
		{"identifier", foreignText, func(e *entry) cell { return text(e.Identifier) }},
		{"publisher", foreignText, func(e *entry) cell { return text(ard.Publisher(e.Identifier)) }},
		{"version", prose, func(e *entry) cell { return text(e.Version) }},
		{"display_name", prose, func(e *entry) cell { return text(e.DisplayName) }},
		{"type", prose, func(e *entry) cell { return text(e.Type) }},
		{"normalised_type", prose, func(e *entry) cell { return text(ard.BaseType(e.Type)) }},
		{"url", foreignText, func(e *entry) cell { return text(e.URL) }},
		{"has_data", boolean, func(e *entry) cell { return truth(len(e.Data) > 0) }},
		{"has_trust_manifest", boolean, func(e *entry) cell { return truth(len(e.TrustManifest) > 0) }},
		{"updated_at", prose, func(e *entry) cell { return text(e.UpdatedAt) }},
		{"description", prose, func(e *entry) cell { return text(e.Description) }},
		{"tags", prose, func(e *entry) cell { return list(e.Tags) }},
		{"capabilities", prose, func(e *entry) cell { return list(e.Capabilities) }},
		{"representative_queries", prose, func(e *entry) cell { return list(e.RepresentativeQueries) }},
		{"simulated", boolean, func(*entry) cell { return truth(run.Simulated) }},
	}
}
