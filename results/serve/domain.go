package serve

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

// shownEntries is the number of entries of one manifest that a domain's page names.
const shownEntries = 50

type domainPage struct {
	layout
	// Shown is the row whose evidence the page gives.
	Shown     historyRow
	History   []historyRow
	Routes    []routeRow
	Manifests []manifestView
	Tries     []explain.Try
}

type routeRow struct {
	Route   evidence.Route
	Outcome results.Outcome
	Reason  evidence.Reason
	Source  results.Source
}

type manifestView struct {
	*results.Manifest
	Entries []entryView
	More    int
}

type entryView struct {
	ard.Fields
	// Foreign says that the entry's publisher is not one for which this source has authority.
	Foreign bool
}

func (s *server) domainForm(w http.ResponseWriter, r *http.Request) error {
	name, err := domainName(r.URL.Query().Get("name"))
	if err == nil {
		http.Redirect(w, r, "/domains/"+url.PathEscape(name), http.StatusSeeOther)
	}
	return err
}

func domainName(text string) (string, error) {
	name, err := domains.Normalize(text)
	if err != nil {
		return "", invalid("that is no domain name: %v", err)
	}
	return name, nil
}

func (s *server) domain(w http.ResponseWriter, r *http.Request) error {
	name, err := domainName(r.PathValue("name"))
	if err != nil {
		return err
	}
	p := domainPage{layout: layout{Title: name}}
	if p.History, err = s.history(r.Context(), name); err != nil {
		return err
	}
	id := r.URL.Query().Get("run")
	i := slices.IndexFunc(p.History, func(seen historyRow) bool { return id == "" || id == strconv.FormatUint(seen.Run.ID, 10) })
	switch {
	case len(p.History) == 0:
		return missing("no run in this store has probed %s, so nothing is known of it", name)
	case i < 0:
		return missing("that run did not probe %s", name)
	}
	p.Shown, p.Simulated = p.History[i], p.History[i].Run.Simulated
	for route := range evidence.RouteCount {
		source, _ := p.Shown.RouteSource(route)
		p.Routes = append(p.Routes, routeRow{route, p.Shown.Outcomes[route], p.Shown.Reasons[route], source})
	}
	if err := s.addEvidence(&p); err != nil {
		return err
	}
	return show(w, http.StatusOK, "domain", &p)
}

func (s *server) addEvidence(p *domainPage) error {
	s.reading.Lock()
	defer s.reading.Unlock()
	o, err := p.Shown.Observation()
	if err != nil {
		return err
	}
	p.Tries = explain.Tries(o, p.Shown.Run.Settings.Method)
	bodies, err := s.store.Bodies(o.Digests())
	if err != nil {
		return err
	}
	manifests, err := results.Manifests(o, p.Shown.Run.Settings.Method, bodies)
	for _, m := range manifests[:min(len(manifests), results.MaxNestedFetches)] {
		view := manifestView{Manifest: m}
		if entries := m.Document.Entries; m.Repeats == nil {
			view.More = max(0, len(entries)-shownEntries)
			for _, entry := range entries[:len(entries)-view.More] {
				fields := entry.Fields()
				view.Entries = append(view.Entries, entryView{fields, !m.Provenance.Authority(ard.Publisher(fields.Identifier)).MaySpeak()})
			}
		}
		p.Manifests = append(p.Manifests, view)
	}
	return err
}
