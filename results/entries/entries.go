// Package entries gives what a registry may import from a store: each distinct entry that was last
// seen published, by a source that may speak for it.
package entries

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/internal/ordered"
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
	from      *document
	entry     int
	authority results.Authority
}

// ErrUnfinished refuses a run whose rows may still change.
var ErrUnfinished = errors.New("is unfinished")

// Open reads the store's runs up to and including run, which must be finished. Simulated runs and
// real ones are never mixed.
func Open(ctx context.Context, s *store.Store, run *store.Run, options Options) (*Listing, error) {
	if run.Partial() {
		return nil, fmt.Errorf("run %d %w, with rows for %d of its %d domains", run.ID, ErrUnfinished, run.Statuses.Total(), run.List.Size)
	}
	documents, err := lastSeen(ctx, s, run)
	if err != nil {
		return nil, err
	}
	l := &Listing{store: s, simulated: run.Simulated, options: options, documents: documents, best: map[ard.Key]copyRef{}, publishers: map[string]int{}}
	for part, err := range l.copies(ctx) {
		if err != nil {
			return nil, err
		}
		for i := range *part {
			l.consider(&(*part)[i])
		}
	}
	return l, nil
}

// consider lets the copy stand for its entry, unless a better one does.
func (l *Listing) consider(c *entryCopy) {
	if !l.admits(c) {
		return
	}
	other, known := l.best[c.key]
	if !known {
		l.publishers[ard.Publisher(c.identifier)]++
	}
	if !known || c.outranks(other) {
		l.best[c.key] = c.copyRef
	}
}

// outranks prefers the source closest to the publisher, and then the later run.
func (a copyRef) outranks(b copyRef) bool {
	if a.authority != b.authority {
		return a.authority > b.authority
	}
	return a.from.run > b.from.run
}

// Entries yields each distinct entry that may be exported, in the order in which the domains were
// first seen to publish. It ends after an error. leftOut, unless nil, is told of each of the
// others, once for each domain that offers it.
func (l *Listing) Entries(ctx context.Context, leftOut func(Omission) error) iter.Seq2[*Entry, error] {
	return entriesAs(ctx, l, leftOut, func(e *Entry) *Entry { return e })
}

// entriesAs is Entries with each entry converted, on all cores.
func entriesAs[T any](ctx context.Context, l *Listing, leftOut func(Omission) error, convert func(*Entry) T) iter.Seq2[T, error] {
	var none T
	type converted struct {
		*entryCopy
		stands bool
		value  T
	}
	convertPart := func(part *[]entryCopy) ([]converted, error) {
		all := make([]converted, len(*part))
		for i := range all {
			c := &(*part)[i]
			if all[i] = (converted{entryCopy: c, stands: l.best[c.key] == c.copyRef}); all[i].stands {
				all[i].value = convert(l.entry(c))
			}
		}
		return all, ctx.Err()
	}
	return func(yield func(T, error) bool) {
		domain, told := "", map[ard.Key]bool{}
		for c, err := range ordered.Each(ordered.Map(l.copies(ctx), convertPart)) {
			switch {
			case err != nil:
			case !l.admits(c.entryCopy):
				if c.from.Domain != domain {
					domain, told = c.from.Domain, map[ard.Key]bool{}
				}
				// A domain that also offers the entry by a good route has lost nothing.
				best, exported := l.best[c.key]
				if leftOut != nil && !told[c.key] && (!exported || best.from.Domain != domain) {
					told[c.key] = true
					err = leftOut(Omission{c.identifier, c.refused, c.from.Source})
				}
			case c.stands && !yield(c.value, nil):
				return
			}
			if err != nil {
				yield(none, err)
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

// copiesPerPart bounds what is converted ahead, however large a document is.
const copiesPerPart = 64

// copies yields every entry of every document, repeats included, a part at a time.
func (l *Listing) copies(ctx context.Context) iter.Seq2[*[]entryCopy, error] {
	return ordered.Each(ordered.Map(store.WithBodies(l.store, l.documents, (*document).digest), func(loaded store.Loaded[*document]) ([][]entryCopy, error) {
		found := loaded.Item.copies(loaded.Bodies[loaded.Item.SHA256])
		for i := range found {
			found[i].entry = i
		}
		return slices.Collect(slices.Chunk(found, copiesPerPart)), ctx.Err()
	}))
}
