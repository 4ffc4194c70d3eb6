// Package entries gives what a registry may import from a store: one entry for each identifier that
// is published, or was until lately, by a source that may speak for it.
package entries

import (
	"cmp"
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

// Options widen or narrow a listing.
type Options struct {
	// Unverified keeps the entries that their source may not speak for. Each has Refused set.
	Unverified bool
	// PerSite, unless 0, keeps only that many identifiers of the publishers under one registrable domain: the first met.
	PerSite int
}

// Listing is what was published as of one run. It holds the place of each entry, and reads the
// entries themselves as they are asked for. It is safe for concurrent use.
type Listing struct {
	store     *store.Store
	run       results.Run
	options   Options
	histories *histories
	documents []*document
	// best holds the copy that stands for each identifier.
	best map[ard.Key]candidate
	// refused holds why a domain's copy of an entry is left out.
	refused map[domainEntry]Reason
	// publishers counts the entries that Entries yields.
	publishers map[string]int
	overLimit  map[string]int
}

type copyRef struct {
	from      *document
	entry     int
	authority results.Authority
}

type domainEntry struct {
	domain string
	key    ard.Key
}

// ErrUnfinished refuses a run whose rows may still change.
var ErrUnfinished = errors.New("is unfinished")

// Open reads what the store knew at the end of run, which must be finished. Simulated runs and
// real ones are never mixed.
func Open(ctx context.Context, s *store.Store, run *store.Run, options Options) (*Listing, error) {
	if run.Partial() {
		return nil, fmt.Errorf("run %d %w, with rows for %d of its %d domains", run.ID, ErrUnfinished, run.Statuses.Total(), run.List.Size)
	}
	all, err := historiesAt(ctx, s, run)
	if err != nil {
		return nil, err
	}
	l := &Listing{
		store: s, run: run.Run, options: options, histories: all, documents: all.documents(),
		best: map[ard.Key]candidate{}, refused: map[domainEntry]Reason{}, publishers: map[string]int{}, overLimit: map[string]int{},
	}
	return l, l.choose(ctx)
}

// Entries yields each entry that may be exported, in the order in which the domains were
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
			all[i] = converted{entryCopy: c, stands: l.best[c.key].copyRef == c.copyRef}
			if all[i].stands {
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
			case c.stands:
				if !yield(c.value, nil) {
					return
				}
			case leftOut != nil:
				if c.from.Domain != domain {
					domain, told = c.from.Domain, map[ard.Key]bool{}
				}
				if reason := l.whyLeftOut(c.entryCopy); reason != "" && !told[c.Key()] {
					told[c.Key()] = true
					err = leftOut(Omission{c.identifier, reason, c.from.Source})
				}
			}
			if err != nil {
				yield(none, err)
				return
			}
		}
	}
}

// whyLeftOut returns "" for a copy that does not stand, if nothing is lost with it.
func (l *Listing) whyLeftOut(c *entryCopy) Reason {
	best, exported := l.best[c.key]
	switch {
	case !l.admits(c) && (!exported || best.from.Domain != c.from.Domain):
		return c.refused
	case l.admits(c) && c.precedence.version != "" && c.precedence.version != best.version:
		return cmp.Or(c.refused, OlderVersion)
	default:
		return ""
	}
}

func (l *Listing) admits(c *entryCopy) bool {
	return c.refused == "" || l.options.Unverified && c.refused != NotAnEntry
}

// OverLimit counts, by publisher, the identifiers that Options.PerSite left out.
func (l *Listing) OverLimit() map[string]int { return l.overLimit }

// Registries returns the sources that answered a search as a registry does, over HTTPS.
func (l *Listing) Registries() (sources []Source) {
	for _, d := range l.documents {
		if d.Registry && !d.Insecure {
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
