package serve

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// maxCandidates is the number of names whose rows one lookup reads, and maxSuggestions the number that it shows.
	maxCandidates  = 30
	maxSuggestions = 10
	maxLookup      = 2000
	// minPart is the length from which a word also finds the publishers that merely contain it.
	minPart = 3
)

// resolution is what a visitor's text stands for.
type resolution struct {
	// Name is the text as a domain name, and empty if it is none.
	Name string
	// Match is the latest row of the domain that is surely meant, if there is one.
	Match *runRow
	// Similar are those of other domains that may be meant, the serving first.
	Similar []runRow
}

// resolve takes a domain name, a URL or a word such as "Zapier".
func (s *server) resolve(ctx context.Context, text string) (found resolution, err error) {
	if text = strings.TrimSpace(text); text == "" || len(text) > maxLookup {
		return found, invalid("give a domain name, a URL or a publisher's name, of at most %d bytes", maxLookup)
	}
	found.Name, _ = domains.Normalize(text)
	candidates, err := s.candidates(ctx, found.Name, text)
	if err != nil {
		return found, err
	}
	for _, name := range candidates {
		rows, err := s.rowsOf(ctx, name, 1)
		if err != nil {
			return found, err
		}
		found.Similar = append(found.Similar, rows...)
	}
	// The name itself is the first candidate, and its other spelling the second.
	if len(found.Similar) > 0 && withoutWWW(found.Similar[0].Domain) == withoutWWW(found.Name) {
		found.Match, found.Similar = new(found.Similar[0]), found.Similar[1:]
	}
	serving := func(row runRow) bool { return row.Status == results.StatusServing }
	found.Similar = slices.Concat(
		slices.DeleteFunc(slices.Clone(found.Similar), func(row runRow) bool { return !serving(row) }), slices.DeleteFunc(found.Similar, serving))
	found.Similar = found.Similar[:min(len(found.Similar), maxSuggestions)]
	return found, nil
}

func withoutWWW(name string) string { return strings.TrimPrefix(name, "www.") }

// candidates returns the names that may be meant, the likeliest first. Some may never have been listed.
func (s *server) candidates(ctx context.Context, name, text string) (names []string, err error) {
	add := func(more ...string) {
		for _, name := range more {
			if len(names) < maxCandidates && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	label := siteLabel(name)
	if name == "" {
		// As a label of a name, the word is put in lower case and punycode.
		asName, _ := domains.Normalize(strings.Join(strings.Fields(text), "") + ".example")
		label = strings.TrimSuffix(asName, ".example")
	} else {
		site := evidence.RegistrableDomain(name)
		add(name, withoutWWW(name), "www."+withoutWWW(name))
		for parent := name; len(parent) > len(site); add(parent) {
			_, parent, _ = strings.Cut(parent, ".")
		}
	}
	if label == "" {
		return names, nil
	}
	var sameLabel, containing []string
	if c := s.catalog.Load(); c != nil {
		for i := range c.Entries() {
			switch entry := &c.Entries()[i]; {
			case i > 0 && entry.Publisher == c.Entries()[i-1].Publisher && entry.Domain == c.Entries()[i-1].Domain:
			case !strings.Contains(entry.Publisher, label):
			case siteLabel(entry.Publisher) == label:
				sameLabel = append(sameLabel, entry.Domain)
			case name == "" && len(label) >= minPart:
				containing = append(containing, entry.Domain)
			}
		}
	}
	listed, err := s.namesakes(ctx, label)
	for _, group := range [][]string{sameLabel, listed, containing} {
		slices.SortStableFunc(group, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		add(group...)
	}
	return names, err
}

type lookupPage struct {
	layout
	resolution
	Text       string
	TakesNames bool
}

// lookup answers the form.
func (s *server) lookup(w http.ResponseWriter, r *http.Request) error {
	text := r.URL.Query().Get("name")
	if strings.TrimSpace(text) == "" {
		return show(w, http.StatusOK, "lookup", lookupPage{layout: s.layout("Look up a domain", nil)})
	}
	found, err := s.resolve(r.Context(), text)
	if err != nil {
		return err
	}
	return s.showResolution(w, r, text, found, http.StatusOK)
}

// showResolution leads to the domain that is meant, or else shows those that may be.
func (s *server) showResolution(w http.ResponseWriter, r *http.Request, text string, found resolution, status int) error {
	if found.Match != nil {
		to := url.URL{Path: "/domains/" + found.Match.Domain}
		if run := r.URL.Query().Get("run"); run != "" {
			to.RawQuery = url.Values{"run": {run}}.Encode()
		}
		http.Redirect(w, r, to.String(), http.StatusSeeOther)
		return nil
	}
	p := lookupPage{s.layout("Look up a domain", nil), found, text, s.Submissions != nil}
	p.Simulated = slices.ContainsFunc(found.Similar, func(row runRow) bool { return row.Run.Simulated })
	return show(w, status, "lookup", p)
}
