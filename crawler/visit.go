package crawler

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// keptFreely is what each domain may keep of its bodies without drawing on the budget of all.
const keptFreely = 64 << 10

// Visit is the evidence about one domain, as it grows.
type Visit struct {
	evidence.Observation
	Bodies evidence.Bodies

	// oneRound rules out a second round.
	oneRound bool
	// permits are those held for the next round, at providers that throttle us.
	permits []health.Permit
	// slowSites seemed to limit their rate of requests in some round, even one that was dropped.
	slowSites []string
	// home and certified are what the routes' requests showed, kept for exploring.
	home      linkedPage
	certified []evidence.Lead
	// endedAt and ownFault are the last round's.
	endedAt  time.Time
	ownFault health.OwnFault
	// kept is the size of the bodies. The loan covers what is over keptFreely.
	kept int
	loan fetch.Loan
	// spillFolder holds the bodies for which there was no memory, until the visit has a permit for them.
	spillFolder string
	spilled     []evidence.Digest
}

// Release drops the visit's bodies, and gives their memory back.
func (v *Visit) Release() {
	v.loan.Repay()
	v.dropSpilled()
	v.Bodies, v.kept = nil, 0
}

// dropFrom forgets the tries from that place on.
func (v *Visit) dropFrom(first int) {
	v.Tries = v.Tries[:first]
	if first == 0 {
		v.Release()
	}
}

func (v *Visit) dropSpilled() {
	if v.spillFolder != "" {
		_ = os.RemoveAll(v.spillFolder)
	}
	v.spillFolder, v.spilled = "", nil
}

// Keep classifies a body, and keeps a copy if its kind is stored. One that would take the domain past
// fetch.MaxKept is recorded as unread. It never waits for memory, since its caller holds a buffer that
// others need: without memory, the copy goes to disk.
func (v *Visit) Keep(body []byte, classify evidence.Classifier) (evidence.Body, error) {
	record := evidence.Body{Size: len(body)}
	record.Kind, _ = classify(body)
	if !record.Kind.Stored() {
		return record, nil
	}
	record.SHA256 = sha256.Sum256(body)
	if _, kept := v.Bodies[record.SHA256]; kept {
		return record, nil
	}
	if v.kept+len(body) > fetch.MaxKept {
		return evidence.Body{Size: len(body)}, nil
	}
	if v.Bodies == nil {
		v.Bodies = evidence.Bodies{}
	}
	v.kept += len(body)
	if !v.loan.TryGrowTo(v.kept - keptFreely) {
		return record, v.spill(record.SHA256, body)
	}
	v.Bodies[record.SHA256] = bytes.Clone(body)
	return record, nil
}

func (v *Visit) spill(digest evidence.Digest, body []byte) (err error) {
	if v.spillFolder == "" {
		if v.spillFolder, err = os.MkdirTemp("", "ardprobe-"); err != nil {
			return err
		}
	}
	v.Bodies[digest], v.spilled = nil, append(v.spilled, digest)
	return os.WriteFile(filepath.Join(v.spillFolder, digest.String()), body, 0o600)
}

// unspill waits for a permit, and reads the spilled bodies back. Whoever has a permit waits for no more
// memory, so the wait ends, and nothing is fetched twice.
func (v *Visit) unspill(ctx context.Context) error {
	err := v.loan.AwaitPermit(ctx)
	if err != nil {
		return err
	}
	defer v.dropSpilled()
	for _, digest := range v.spilled {
		var readErr error
		v.Bodies[digest], readErr = os.ReadFile(filepath.Join(v.spillFolder, digest.String()))
		err = errors.Join(err, readErr)
	}
	return err
}

// size counts the parts of the evidence that a site can make large.
func (v *Visit) size() (bytes int64) {
	if len(v.spilled) > 0 {
		// Disk is cheaper than memory, but not without end.
		bytes = int64(v.kept) / 16
	}
	bytes += int64(len(v.home.anchors))
	for _, body := range v.Bodies {
		bytes += int64(len(body))
	}
	for f := range v.Fetches() {
		for _, hop := range f.Hops {
			bytes += int64(len(hop.URL) + len(hop.ContentType) + len(hop.CNAME) + len(hop.FinalCNAME) + len(hop.TLS.Issuer) +
				len(hop.Platform.Server) + len(hop.Platform.PoweredBy) + len(hop.Platform.Signs))
		}
	}
	return bytes
}
