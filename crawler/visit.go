package crawler

import (
	"bytes"
	"crypto/sha256"
	"errors"

	"golang.org/x/sync/semaphore"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// keptFreely is what each domain may keep of its bodies without drawing on the budget of all.
const keptFreely = 64 << 10

// errBodyBudget says that other domains' manifests fill the memory set aside for them just now.
var errBodyBudget = errors.New("no memory is free for more manifests")

// Visit is the evidence about one domain, as it grows.
type Visit struct {
	evidence.Observation
	Bodies evidence.Bodies

	budget *semaphore.Weighted
	kept   int
	// oneRound rules out a second try.
	oneRound bool
}

// Release drops the visit's bodies, and gives their memory back.
func (v *Visit) Release() {
	if v.kept > keptFreely {
		v.budget.Release(int64(v.kept - keptFreely))
	}
	v.Bodies, v.kept = nil, 0
}

// Keep classifies a body, and keeps a copy if its kind is stored. One that would take the domain past
// fetch.MaxKept is recorded as unread. It never waits for memory, since two waiting visits could block each other.
func (v *Visit) Keep(body []byte, classify evidence.Classifier) (evidence.Body, error) {
	record := evidence.Body{Size: len(body)}
	if record.Kind, _ = classify(body); !record.Kind.Stored() {
		return record, nil
	}
	record.SHA256 = sha256.Sum256(body)
	if _, kept := v.Bodies[record.SHA256]; kept {
		return record, nil
	}
	if v.kept+len(body) > fetch.MaxKept {
		return evidence.Body{Size: len(body)}, nil
	}
	if need := v.kept + len(body) - max(v.kept, keptFreely); need > 0 && !v.budget.TryAcquire(int64(need)) {
		return evidence.Body{}, errBodyBudget
	}
	if v.Bodies == nil {
		v.Bodies = evidence.Bodies{}
	}
	v.Bodies[record.SHA256], v.kept = bytes.Clone(body), v.kept+len(body)
	return record, nil
}

// size counts the parts of the evidence that a site can make large.
func (v *Visit) size() (bytes int64) {
	for _, body := range v.Bodies {
		bytes += int64(len(body))
	}
	for i := range v.Tries {
		for _, f := range v.Tries[i].Fetches() {
			for _, hop := range f.Hops {
				bytes += int64(len(hop.URL) + len(hop.ContentType) + len(hop.CNAME) + len(hop.FinalCNAME) + len(hop.TLS.Issuer) +
					len(hop.Platform.Server) + len(hop.Platform.PoweredBy) + len(hop.Platform.Signs))
			}
		}
	}
	return bytes
}
