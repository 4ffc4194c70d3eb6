package quality

import (
	"errors"
	"fmt"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/trust"
	"github.com/ardprobe/ardprobe/internal/enum"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// maxSignatures bounds the signatures of one domain that are verified.
	maxSignatures = 256
	didWebPrefix  = "did:web:"
)

// TrustStep is one step on the way from a declared identity to a verified signature.
type TrustStep uint8

// The steps, in order.
const (
	StepDeclared TrustStep = iota
	StepAligned
	StepResolves
	StepKey
	StepSignature
	StepCount
)

var stepNames = []string{"declared", "aligned", "resolves", "has_key", "signature_verifies"}

func (s TrustStep) String() string { return enum.Name(stepNames, s) }

// MarshalText returns the step's name.
func (s TrustStep) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Trust is how far one claim of identity could be followed.
type Trust struct {
	trust.Claim
	// Identifier is the entry's, and empty for a claim about the whole manifest.
	Identifier string
	// Raw is the entry, or the manifest, as served.
	Raw []byte
	// URL is that of the DID document, if the claim got so far.
	URL string
	// Stop is the first step that did not pass, or StepCount. Grade is that step's, and Why says why.
	// A step that does not apply, such as the signature of a claim that has none, is NotMeasured.
	Stop  TrustStep
	Grade results.Grade
	Why   string
	// own says that the publisher is of the listed domain's site.
	own bool
}

// Step returns the grade of one step.
func (t *Trust) Step(step TrustStep) results.Grade {
	switch {
	case step < t.Stop:
		return results.Passed
	case step == t.Stop:
		return t.Grade
	default:
		return results.NotMeasured
	}
}

// Own reports whether the claim is in the name of the listed domain's own site.
func (t *Trust) Own() bool { return t.own }

// record notes the result of the next step, and reports whether it passed.
func (t *Trust) record(err error) bool {
	if err == nil {
		t.Stop++
		return true
	}
	t.Grade, t.Why = results.Failed, err.Error()
	if errors.As(err, new(trust.Unverifiable)) {
		t.Grade = results.Unverifiable
	}
	return false
}

// claims takes each claim of the manifests through the steps that need no request.
func claims(o *evidence.Observation, manifests []*results.Manifest, bodies evidence.Bodies) (all []Trust) {
	site := evidence.RegistrableDomain(o.Domain)
	add := func(claim trust.Claim, raw []byte, identifier, publisher string) {
		t := Trust{Claim: claim, Identifier: identifier, Raw: raw, own: evidence.RegistrableDomain(publisher) == site || o.Place.Named()}
		t.align(publisher)
		all = append(all, t)
	}
	for _, m := range manifests {
		if m.Inline || m.Repeats != nil || m.Document.Shape != ard.Envelope {
			continue
		}
		for _, claim := range trust.CatalogClaims(bodies[m.SHA256]) {
			// A catalog names no publisher, so any that its source may speak for will do. A staging copy has no source yet.
			publisher := ard.IdentityHost(claim.Identity)
			if !m.Provenance.Authority(publisher).MaySpeak() && !o.Place.Named() {
				publisher = evidence.RegistrableDomain(m.Provenance.Host)
			}
			add(claim, bodies[m.SHA256], "", publisher)
		}
	}
	for _, entry := range distinctEntries(manifests) {
		var identifier string
		for claim := range trust.EntryClaims(entry) {
			if identifier == "" {
				identifier = entry.Fields().Identifier
			}
			add(claim, entry.Raw, identifier, ard.Publisher(identifier))
		}
	}
	return all
}

func (t *Trust) align(publisher string) {
	if t.Identity == "" {
		t.record(errors.New("no identity is named; give the publisher's, like did:web:example.com"))
		return
	}
	t.record(nil)
	switch host := ard.IdentityHost(t.Identity); {
	case t.Form == trust.Contribution && t.Identity != didWebPrefix+publisher:
		t.Why = "the contributor is not the publisher, so this is a third party's word"
	case host == "" || publisher == "":
		t.record(trust.Unverifiable("the identity or the identifier names no domain"))
	case !results.Under(host, publisher):
		t.record(fmt.Errorf("the identity belongs to %.80q, and the publisher is %.80q; use one domain in both", host, publisher))
	default:
		t.record(nil)
		if t.URL = trust.DocumentURL(t.Identity); t.URL == "" {
			t.record(trust.Unverifiable("only a did:web identity can be resolved"))
		}
	}
}

func (g *grader) trust(manifests []*results.Manifest, lookups map[evidence.Request]*evidence.Lookup) []Trust {
	all, documents, verified := claims(g.Observation, manifests, g.bodies), map[string]*trust.Document{}, 0
	for i := range all {
		t := &all[i]
		if t.URL == "" {
			continue
		}
		l := lookups[evidence.Request{URL: t.URL}]
		doc, parsed := documents[t.URL]
		if !parsed && l != nil {
			doc = trust.ParseDocument(g.bodies[l.Fetch.Body.SHA256])
			documents[t.URL] = doc
		}
		switch {
		case !t.record(t.resolves(l, doc)) || !t.record(doc.HasKey()):
		case !t.Signed():
			t.Why = "there is no signature"
		case verified == maxSignatures:
			t.record(trust.Unverifiable(fmt.Sprintf("only the first %d signatures of a domain are verified", maxSignatures)))
		default:
			verified++
			t.record(t.Verify(doc, g.Tries[0].At.UTC()))
		}
	}
	return all
}

func (t *Trust) resolves(l *evidence.Lookup, doc *trust.Document) error {
	switch v := pointedAt(l); {
	case v.Outcome == results.Unknown:
		return trust.Unverifiable(fmt.Sprintf("%s could not be read (%s)", t.URL, v.Reason))
	case v.Outcome == results.Broken:
		return fmt.Errorf("%s gives no document (%s); serve the DID document there", t.URL, v.Reason)
	case l.Fetch.Body.Kind == evidence.KindUnread:
		return trust.Unverifiable(fmt.Sprintf("%s could not be read (%s)", t.URL, evidence.TooLarge))
	case l.Fetch.PlainHTTP():
		return fmt.Errorf("%s redirects to plain HTTP; serve it over HTTPS", t.URL)
	case doc == nil:
		return fmt.Errorf("%s gives something that is no DID document; serve one there", t.URL)
	default:
		return doc.Describes(t.Identity)
	}
}
