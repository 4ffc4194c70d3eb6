package report

import (
	"fmt"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// RegistryClaims divides the distinct identifiers that a registry gave by what their sources showed.
type RegistryClaims struct {
	Registry string `json:"registry"`
	// Referred and Searched are as in results.Claims.
	Referred bool `json:"referred"`
	Searched bool `json:"searched"`
	// Incomplete says that only some of the registry's pages could be read.
	Incomplete bool `json:"incomplete,omitempty"`
	Claims     int  `json:"claims"`
	// Confirmed were served by a source that may speak for their publisher.
	Confirmed     int `json:"confirmed"`
	NotInManifest int `json:"not_in_manifest"`
	NoManifest    int `json:"no_manifest"`
	// Unchecked have a publisher that was not probed, or not seen in full.
	Unchecked   int `json:"unchecked"`
	NoPublisher int `json:"no_publisher"`
	// Share is of the claims whose publisher was seen in full. A publisher seen in part can confirm a
	// claim but not refute one, so it would raise the share.
	Share Share `json:"confirmed_share"`
}

// showing is what a host showed.
type showing uint8

const (
	showedNothingSure showing = iota
	showedNoManifest
	showedManifests
)

// claimTally checks the claims of a run's registries. Its zero value has none to check.
type claimTally struct {
	registries []results.Claims
	confirmed  map[string]bool
	// shown holds the publishers, and the other hosts that may serve their entries.
	shown     map[string]*showing
	canonical bool
}

func (t *claimTally) load(list *results.List, source BodySource) error {
	t.confirmed, t.shown = map[string]bool{}, map[string]*showing{}
	for _, digest := range list.Digests() {
		bodies, err := source(slices.Values([]evidence.Digest{digest}))
		if err != nil {
			return err
		}
		var registries []results.Claims
		if err := json.Unmarshal(bodies[digest], &registries); err != nil {
			return fmt.Errorf("the registry's claims in the body %s: %w", digest, err)
		}
		t.registries = append(t.registries, registries...)
	}
	for _, claims := range t.registries {
		for _, identifier := range claims.Identifiers {
			t.confirmed[identifier], t.shown[ard.Publisher(identifier)] = false, new(showing)
		}
		for _, host := range claims.Hosts {
			t.shown[host] = new(showing)
		}
		t.canonical = t.canonical || claims.Canonical
	}
	return nil
}

func (t *claimTally) add(row *results.Row, observe Observer, method results.Method, source BodySource) error {
	if len(t.registries) == 0 {
		return nil
	}
	shown := t.shown[row.Domain]
	if shown == nil {
		shown = new(showing)
	}
	if row.Status == results.StatusNotServing || row.Status == results.StatusNoSite {
		*shown = showedNoManifest
	}
	if row.Status != results.StatusServing {
		return nil
	}
	o, err := observe()
	if err != nil {
		return err
	}
	bodies, err := source(o.Digests())
	if err != nil {
		return err
	}
	manifests, err := results.Manifests(o, method, bodies)
	if err != nil {
		return err
	}
	// What came over plain HTTP neither confirms a claim nor refutes one.
	partly := len(row.UnseenRoutes()) > 0 || row.Quality != nil && row.Quality.NestedUnseen > 0 ||
		slices.ContainsFunc(manifests, func(m *results.Manifest) bool { return m.Provenance.Insecure })
	if !partly {
		*shown = showedManifests
	}
	for _, m := range manifests {
		for _, entry := range m.Document.Entries {
			identifier := ard.NormalIdentifier(entry.Fields().Identifier)
			if t.canonical {
				identifier = ard.CanonicalIdentifier(identifier)
			}
			if _, claimed := t.confirmed[identifier]; claimed && m.Provenance.Authority(ard.Publisher(identifier)).MaySpeak() {
				t.confirmed[identifier] = true
			}
		}
	}
	return err
}

// showings joins what each publisher and the named hosts under it showed. A claim is refuted only if
// all of them were seen.
func (t *claimTally) showings(claims *results.Claims) map[string]showing {
	joined := map[string]showing{}
	for _, identifier := range claims.Identifiers {
		publisher := ard.Publisher(identifier)
		joined[publisher] = *t.shown[publisher]
	}
	for _, host := range claims.Hosts {
		for _, above, more := strings.Cut(host, "."); more && results.Under(host, above); _, above, more = strings.Cut(above, ".") {
			shown := *t.shown[host]
			if joined[above] != showedNothingSure && shown != showedNoManifest {
				joined[above] = shown
			}
		}
	}
	return joined
}

func (t *claimTally) figures() (all []RegistryClaims) {
	for _, claims := range t.registries {
		c := RegistryClaims{Registry: claims.Registry, Referred: claims.Referred, Searched: claims.Searched, Incomplete: claims.Incomplete, Claims: len(claims.Identifiers)}
		var checked ratio
		shown := t.showings(&claims)
		for _, identifier := range claims.Identifiers {
			publisher := ard.Publisher(identifier)
			if shown[publisher] != showedNothingSure {
				checked.add(t.confirmed[identifier])
			}
			switch {
			case publisher == "":
				c.NoPublisher++
			case t.confirmed[identifier]:
				c.Confirmed++
			case shown[publisher] == showedManifests:
				c.NotInManifest++
			case shown[publisher] == showedNoManifest:
				c.NoManifest++
			default:
				c.Unchecked++
			}
		}
		c.Share = checked.share()
		all = append(all, c)
	}
	return all
}

// claimSentences says what became of the claims of each registry that the user named.
func claimSentences(r *Report) (sentences []string) {
	for _, c := range r.Registries {
		if !c.Referred {
			sentences = append(sentences, fmt.Sprintf("Confirmed at the source: %s of the %s from %s; %s could not be checked.",
				plain.Number(c.Confirmed), plain.Count(c.Claims, "entry"), c.Registry, plain.Number(c.Unchecked+c.NoPublisher)))
		}
	}
	return sentences
}

func claimSections(r *Report) []section {
	if len(r.Registries) == 0 {
		return nil
	}
	s := section{ID: "claims", Title: "What the registry claims", Lead: strings.Join(claimSentences(r), " ") +
		" An entry is confirmed if a source that may speak for its publisher serves its identifier, by a route that was tried."}
	for i, c := range r.Registries {
		f := figure{ID: fmt.Sprintf("claims-%d", i+1), Title: plain.Line(c.Registry), Label: "Entries that were", Columns: []string{"Entries"}, Lines: []line{
			countLine("Confirmed at the source", c.Confirmed),
			countLine("Not in the publisher's manifests", c.NotInManifest).in(toneQuiet),
			countLine("Under a publisher that serves no manifest", c.NoManifest).in(toneQuiet),
			countLine("Under a publisher not probed, or not fully seen", c.Unchecked).in(toneUnseen),
			countLine("Under no publisher", c.NoPublisher).in(toneUnseen),
		}}
		if c.Referred {
			f.Title += ", by referral"
		}
		if c.Searched {
			f.Note = "This registry has no listing. These are the entries that broad searches found, and there may be more."
		}
		if c.Incomplete {
			f.Note = "One of this registry's pages could not be read, so these are not all of its entries."
		}
		s.Figures = append(s.Figures, f)
	}
	return []section{s}
}
