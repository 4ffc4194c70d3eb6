// Package index answers the registry API's questions about a set of entries, from memory.
package index

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/document"
	"github.com/blevesearch/bleve/v2/index/scorch"
	bleveindex "github.com/blevesearch/bleve_index_api"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/results/entries"
)

const (
	textField = "text"
	// termField holds every value that can be filtered on, after its path.
	termField = "term"
	// batchSize trades the memory that indexing takes against the segments that a search reads.
	batchSize = 10_000
	// maxText bounds what one member of an entry adds to the index.
	maxText = 4 << 10
)

// Index is safe for concurrent use, and never changes.
type Index struct {
	// entries are in the order of their keys. A document's ID is its entry's place here.
	entries           []Entry
	leftOut           map[string]LeftOut
	types, publishers []string
	orders            orders
	*engine
}

// engine is the inverted index. Successive indexes of the same entries share one.
type engine struct {
	bleve  bleve.Index
	reader bleveindex.IndexReader
	// words is the length of all the entries' text.
	words int
	// dead holds bleve's internal IDs of the entries with a dead artifact. They are stable, since
	// segments in memory are never merged.
	dead map[string]bool
	// version is random, since another engine would order equal scores differently.
	version string
	users   atomic.Int32
}

// Build indexes entries. overLimit counts, by publisher, those that the caller has already left out.
// If previous, which may be nil, has the same entries, the two share their inverted index and Version. The caller closes both.
func Build(entries iter.Seq2[*entries.Entry, error], overLimit map[string]int, previous *Index) (x *Index, err error) {
	x = new(Index)
	if x.entries, x.leftOut, err = collect(entries, overLimit); err != nil {
		return nil, err
	}
	same := func(a, b Entry) bool { return a.Dead() == b.Dead() && bytes.Equal(a.JSON, b.JSON) }
	if previous != nil && slices.EqualFunc(x.entries, previous.entries, same) {
		x.engine = previous.engine
	} else if x.engine, err = newEngine(x.entries); err != nil {
		return nil, err
	}
	x.users.Add(1)
	x.orders = newOrders(x.entries)
	x.types = commonestFirst(x.entries, func(e *Entry) string { return e.Type })
	x.publishers = commonestFirst(x.entries, func(e *Entry) string { return e.Publisher })
	return x, nil
}

func newEngine(entries []Entry) (e *engine, err error) {
	mapping := bleve.NewIndexMapping()
	mapping.ScoringModel = bleveindex.BM25Scoring
	e = &engine{version: rand.Text(), dead: map[string]bool{}}
	// With no path, scorch keeps its segments in memory.
	if e.bleve, err = bleve.NewUsing("", mapping, scorch.Name, scorch.Name, nil); err != nil {
		return nil, err
	}
	if err := e.fill(entries); err != nil {
		return nil, errors.Join(err, e.bleve.Close())
	}
	return e, nil
}

func (e *engine) fill(entries []Entry) error {
	for first := 0; first < len(entries); first += batchSize {
		batch := e.bleve.NewBatch()
		for i := first; i < min(first+batchSize, len(entries)); i++ {
			if err := batch.IndexAdvanced(e.document(i, &entries[i])); err != nil {
				return err
			}
		}
		if err := e.bleve.Batch(batch); err != nil {
			return err
		}
	}
	internal, err := e.bleve.Advanced()
	if err != nil {
		return err
	}
	if e.reader, err = internal.Reader(); err != nil {
		return err
	}
	for i := range entries {
		if entries[i].Dead() {
			id, err := e.reader.InternalID(strconv.Itoa(i))
			if err != nil {
				return err
			}
			e.dead[string(id)] = true
		}
	}
	return nil
}

func (e *engine) document(number int, entry *Entry) *document.Document {
	doc, text := document.NewDocument(strconv.Itoa(number)), searchText(entry)
	e.words += bytes.Count(text, []byte(" "))
	doc.AddField(document.NewTextFieldCustom(textField, nil, text, bleveindex.IndexField, analyzer))
	for _, term := range termsOf(entry) {
		doc.AddField(document.NewTextFieldCustom(termField, nil, []byte(term), bleveindex.IndexField|bleveindex.DocValues|bleveindex.SkipFreqNorm, nil))
	}
	return doc
}

// searchText has the name twice, so that it weighs more than a passing mention.
func searchText(entry *Entry) (text []byte) {
	fields := entry.Fields()
	for _, member := range []string{
		fields.DisplayName, fields.DisplayName, strings.TrimPrefix(entry.Identifier, "urn:air:"), fields.Description,
		strings.Join(fields.RepresentativeQueries, " "), strings.Join(slices.Concat(fields.Tags, fields.Capabilities), " "),
	} {
		text = appendSpellings(text, member[:min(len(member), maxText)])
	}
	return text
}

func commonestFirst(entries []Entry, value func(*Entry) string) []string {
	counts := map[string]int{}
	for i := range entries {
		counts[value(&entries[i])]++
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
}

// Entries returns all the entries, which the caller must not change.
func (x *Index) Entries() []Entry { return x.entries }

// Entry returns the entry with an identifier, or nil.
func (x *Index) Entry(identifier string) *Entry {
	i, found := slices.BinarySearchFunc(x.entries, ard.CanonicalIdentifier(identifier), func(e Entry, key string) int { return strings.Compare(e.key, key) })
	if !found {
		return nil
	}
	return &x.entries[i]
}

// Types returns the entries' media types, the commonest first.
func (x *Index) Types() []string { return x.types }

// Publishers returns the entries' publishers, the largest first.
func (x *Index) Publishers() []string { return x.publishers }

// LeftOut counts the entries that are not offered, by publisher.
func (x *Index) LeftOut() map[string]LeftOut { return x.leftOut }

// TotalLeftOut sums LeftOut.
func (x *Index) TotalLeftOut() (total LeftOut) {
	for _, left := range x.leftOut {
		total.OverLimit += left.OverLimit
		total.Invalid += left.Invalid
	}
	return total
}

// Version is equal for two indexes that give the same results in the same order.
func (x *Index) Version() string { return x.version }

// Close must be called once, when nothing uses the index any more.
func (x *Index) Close() error {
	if x.users.Add(-1) > 0 {
		return nil
	}
	return errors.Join(x.reader.Close(), x.bleve.Close())
}

// invalid is the error for a question that cannot be answered as it was asked.
var invalid = registry.InvalidArgument.Errorf
