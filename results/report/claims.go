package report

import (
	"fmt"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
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

// hostResult is what the probe of a host can say about a claim.
type hostResult uint8

const (
	hostNotSeen hostResult = iota
	hostWithoutManifest
	hostWithManifests
)

// claimTally checks the claims of a run's registries. Its zero value has none to check.
type claimTally struct {
	registries []results.Claims
	confirmed  map[string]bool
	// hosts holds the publishers, and the other hosts that may serve their entries.
	hosts     map[string]*hostResult
	canonical bool
}

func (t *claimTally) load(list *results.List, source BodySource) error {
	t.confirmed, t.hosts = map[string]bool{}, map[string]*hostResult{}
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
			t.confirmed[identifier], t.hosts[ard.Publisher(identifier)] = false, new(hostResult)
		}
		for _, host := range claims.Hosts {
			t.hosts[host] = new(hostResult)
		}
		t.canonical = t.canonical || claims.Canonical
	}
	return nil
}

func (t *claimTally) add(row *results.Row, observe Observer, method results.Method, source BodySource) error {
	if len(t.registries) == 0 {
		return nil
	}
	result := t.hosts[row.Domain]
	if result == nil {
		result = new(hostResult)
	}
	if row.Status == results.StatusNotServing || row.Status == results.StatusNoSite {
		*result = hostWithoutManifest
	}
	if row.Status != results.StatusServing {
		return nil
	}
	o, bodies, err := observe.withBodies(source)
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
		*result = hostWithManifests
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

// resultsByPublisher joins the result of each publisher with those of the named hosts under it. A claim is refuted only if
// all of them were seen.
func (t *claimTally) resultsByPublisher(claims *results.Claims) map[string]hostResult {
	joined := map[string]hostResult{}
	for _, identifier := range claims.Identifiers {
		publisher := ard.Publisher(identifier)
		joined[publisher] = *t.hosts[publisher]
	}
	for _, host := range claims.Hosts {
		for _, above, more := strings.Cut(host, "."); more && results.Under(host, above); _, above, more = strings.Cut(above, ".") {
			result := *t.hosts[host]
			if joined[above] != hostNotSeen && result != hostWithoutManifest {
				joined[above] = result
			}
		}
	}
	return joined
}

func (t *claimTally) figures() (all []RegistryClaims) {
	for _, claims := range t.registries {
		c := RegistryClaims{Registry: claims.Registry, Referred: claims.Referred, Searched: claims.Searched, Incomplete: claims.Incomplete, Claims: len(claims.Identifiers)}
		var checked ratio
		result := t.resultsByPublisher(&claims)
		for _, identifier := range claims.Identifiers {
			publisher := ard.Publisher(identifier)
			if result[publisher] != hostNotSeen {
				checked.add(t.confirmed[identifier])
			}
			switch {
			case publisher == "":
				c.NoPublisher++
			case t.confirmed[identifier]:
				c.Confirmed++
			case result[publisher] == hostWithManifests:
				c.NotInManifest++
			case result[publisher] == hostWithoutManifest:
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
