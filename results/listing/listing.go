// Package listing gives what a registry may import from a store: each distinct entry that was last
// seen published, by a source that may speak for it.
package listing

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
)

// Options widen a listing.
type Options struct {
	// Unverified keeps the entries that their source may not speak for. Each has Refused set.
	Unverified bool
}

// Listing is what was published as of one run. It holds the place of each entry, and reads the
// entries themselves as they are asked for. It is safe for concurrent use.
type Listing struct {
	store     *store.Store
	simulated bool
	options   Options
	documents []*document
	// best holds the copy of each distinct entry that stands for it.
	best map[ard.Key]copyRef
	// publishers counts the entries that Entries yields.
	publishers map[string]int
}

type copyRef struct {
	document, entry int32
	standing        results.Standing
}

// Open reads the store's runs up to and including run, which must be finished. Simulated runs and
// real ones are never mixed.
func Open(ctx context.Context, s *store.Store, run *store.Run, options Options) (*Listing, error) {
	if run.Partial() {
		return nil, fmt.Errorf("run %d is unfinished, with rows for %d of its %d domains: finish it with 'ardprobe run', or name an earlier run with --run",
			run.ID, run.Statuses.Total(), run.List.Size)
	}
	documents, err := lastSeen(ctx, s, run)
	if err != nil {
		return nil, err
	}
	l := &Listing{store: s, simulated: run.Simulated, options: options, documents: documents, best: map[ard.Key]copyRef{}, publishers: map[string]int{}}
	for c, err := range l.copies(ctx) {
		if err != nil {
			return nil, err
		}
		if !l.admits(c) {
			continue
		}
		other, known := l.best[c.key]
		if !known {
			l.publishers[ard.Publisher(c.identifier)]++
		}
		if !known || l.outranks(c.copyRef, other) {
			l.best[c.key] = c.copyRef
		}
	}
	return l, nil
}

// outranks prefers the source closest to the publisher, and then the later run.
func (l *Listing) outranks(a, b copyRef) bool {
	if a.standing != b.standing {
		return a.standing > b.standing
	}
	return l.documents[a.document].run > l.documents[b.document].run
}

// Entries yields each distinct entry that may be exported, in the order in which the domains were
// first seen to publish. It ends after an error. leftOut, unless nil, is told of each of the
// others, once for each domain that offers it.
func (l *Listing) Entries(ctx context.Context, leftOut func(Omission) error) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		domain, told := "", map[ard.Key]bool{}
		for c, err := range l.copies(ctx) {
			switch {
			case err != nil:
			case !l.admits(c):
				if c.from.Domain != domain {
					domain, told = c.from.Domain, map[ard.Key]bool{}
				}
				// A domain that also offers the entry by a good route has lost nothing.
				best, exported := l.best[c.key]
				if leftOut != nil && !told[c.key] && (!exported || l.documents[best.document].Domain != domain) {
					told[c.key] = true
					err = leftOut(Omission{c.identifier, c.refused, c.from.Source})
				}
			case l.best[c.key] == c.copyRef && !yield(l.entry(c), nil):
				return
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

func (l *Listing) admits(c *entryCopy) bool {
	return c.refused == "" || l.options.Unverified && c.refused != NotAnEntry
}

// Registries returns the sources that answered a search as a registry does, over HTTPS.
func (l *Listing) Registries() (sources []Source) {
	for _, d := range l.documents {
		if d.registry && !d.Insecure {
			sources = append(sources, d.Source)
		}
	}
	return sources
}

// bodiesPerRead spreads the cost of opening the store, and bounds the bodies held at once.
const bodiesPerRead = 16

// copies yields every entry of every document, repeats included.
func (l *Listing) copies(ctx context.Context) iter.Seq2[*entryCopy, error] {
	return func(yield func(*entryCopy, error) bool) {
		number := int32(0)
		for chunk := range slices.Chunk(l.documents, bodiesPerRead) {
			bodies, err := l.bodies(ctx, chunk)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, d := range chunk {
				copies := d.copies(bodies[d.SHA256])
				for i := range copies {
					copies[i].document, copies[i].entry = number, int32(i)
					if !yield(&copies[i], nil) {
						return
					}
				}
				number++
			}
		}
	}
}

func (l *Listing) bodies(ctx context.Context, documents []*document) (results.Bodies, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	digests := make([]results.Digest, len(documents))
	for i, d := range documents {
		digests[i] = d.SHA256
	}
	return l.store.Bodies(slices.Values(digests))
}
