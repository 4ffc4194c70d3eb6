package crawler

import (
	"bytes"
	"crypto/sha256"
	"errors"

	"golang.org/x/sync/semaphore"

	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// MaxKept bounds the bodies of one domain: three manifests of the largest size.
	MaxKept = 48 << 20
	// keptFreely is what each domain may keep without asking, and keptInAll bounds the rest.
	keptFreely = 64 << 10
	keptInAll  = 2 * MaxKept
)

// ErrNoRoom says that other domains' manifests fill the memory set aside for them just now.
var ErrNoRoom = errors.New("no room for more manifests")

// Room is the memory for the bodies that visits hold until they are stored, all visits together.
type Room struct{ free *semaphore.Weighted }

// NewRoom returns an empty room.
func NewRoom() *Room { return &Room{semaphore.NewWeighted(keptInAll)} }

// Visit is the evidence about one domain, as it grows.
type Visit struct {
	evidence.Observation
	Bodies evidence.Bodies

	room *Room
	kept int
}

// Visit starts a visit, which the caller must release.
func (r *Room) Visit(domain string) *Visit {
	return &Visit{Observation: evidence.Observation{Domain: domain, KnownRoutes: evidence.RoutesToday}, room: r}
}

// Release drops the visit's bodies, and gives their room back.
func (v *Visit) Release() {
	if v.kept > keptFreely {
		v.room.free.Release(int64(v.kept - keptFreely))
	}
	v.Bodies, v.kept = nil, 0
}

// Keep classifies a body, and keeps a copy if its kind is stored. One that would take the domain past
// MaxKept is recorded as unread. It never waits for room, since two waiting visits could block each other.
func (v *Visit) Keep(body []byte, classify evidence.Classifier) (evidence.Body, error) {
	record := evidence.Body{Size: len(body)}
	if record.Kind, _ = classify(body); !record.Kind.Stored() {
		return record, nil
	}
	record.SHA256 = sha256.Sum256(body)
	if _, kept := v.Bodies[record.SHA256]; kept {
		return record, nil
	}
	if v.kept+len(body) > MaxKept {
		return evidence.Body{Size: len(body)}, nil
	}
	if need := v.kept + len(body) - max(v.kept, keptFreely); need > 0 && !v.room.free.TryAcquire(int64(need)) {
		return evidence.Body{}, ErrNoRoom
	}
	if v.Bodies == nil {
		v.Bodies = evidence.Bodies{}
	}
	v.Bodies[record.SHA256], v.kept = bytes.Clone(body), v.kept+len(body)
	return record, nil
}
