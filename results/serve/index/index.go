// Package index answers the registry API's questions about a set of entries, from memory.
package index

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/document"
	"github.com/blevesearch/bleve/v2/index/scorch"
	bleveindex "github.com/blevesearch/bleve_index_api"
	json "github.com/go-json-experiment/json/v1"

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

// Entry is one entry that the index offers.
type Entry struct {
	Identifier, Publisher, DisplayName, Type string
	// Domain is the listed domain at which the entry was found.
	Domain  string
	Updated time.Time
	JSON    json.RawMessage
}

// Index is safe for concurrent use, and never changes.
type Index struct {
	entries  []Entry
	orders   orders
	bleve    bleve.Index
	analyzer analysis.Analyzer
	// words is the length of all the entries' text.
	words int
}

// Build indexes entries. The caller closes the index.
func Build(entries iter.Seq2[*entries.Entry, error]) (*Index, error) {
	mapping := bleve.NewIndexMapping()
	mapping.ScoringModel = bleveindex.BM25Scoring
	// With no path, scorch keeps its segments in memory.
	engine, err := bleve.NewUsing("", mapping, scorch.Name, scorch.Name, nil)
	if err != nil {
		return nil, err
	}
	x := &Index{bleve: engine, analyzer: mapping.AnalyzerNamed(en.AnalyzerName)}
	if err := x.fill(entries); err != nil {
		_ = x.Close()
		return nil, err
	}
	x.orders = newOrders(x.entries)
	return x, nil
}

func (x *Index) fill(entries iter.Seq2[*entries.Entry, error]) error {
	batch := x.bleve.NewBatch()
	for entry, err := range entries {
		if err == nil {
			err = batch.IndexAdvanced(x.add(entry))
		}
		if err == nil && batch.Size() == batchSize {
			err = x.bleve.Batch(batch)
			batch = x.bleve.NewBatch()
		}
		if err != nil {
			return err
		}
	}
	return x.bleve.Batch(batch)
}

func (x *Index) add(entry *entries.Entry) *document.Document {
	fields := entry.Fields()
	updated, _ := time.Parse(time.RFC3339, fields.UpdatedAt)
	doc := document.NewDocument(strconv.Itoa(len(x.entries)))
	x.entries = append(x.entries, Entry{
		Identifier: entry.Identifier, Publisher: entry.Publisher, DisplayName: fields.DisplayName, Type: fields.Type,
		Domain: entry.Domain, Updated: updated, JSON: entry.Normal,
	})
	text := searchText(entry, &fields)
	x.words += strings.Count(text, " ")
	doc.AddField(document.NewTextFieldCustom(textField, nil, []byte(text), bleveindex.IndexField, x.analyzer))
	for _, term := range termsOf(entry, fields.Type) {
		doc.AddField(document.NewTextFieldCustom(termField, nil, []byte(term), bleveindex.IndexField|bleveindex.DocValues|bleveindex.SkipFreqNorm, nil))
	}
	return doc
}

// wordBreaks splits names such as get_weather and example.com, which Unicode takes for one word.
var wordBreaks = strings.NewReplacer("_", " ", ".", " ", ":", " ")

// searchText has the name twice, so that it weighs more than a passing mention.
func searchText(entry *entries.Entry, fields *ard.Fields) string {
	var text strings.Builder
	for _, member := range []string{
		fields.DisplayName, fields.DisplayName, strings.TrimPrefix(entry.Identifier, "urn:air:"), fields.Description,
		strings.Join(fields.RepresentativeQueries, " "), strings.Join(slices.Concat(fields.Tags, fields.Capabilities), " "),
	} {
		text.WriteString(strings.ToValidUTF8(wordBreaks.Replace(member[:min(len(member), maxText)]), " ") + " ")
	}
	return text.String()
}

// Entries returns all the entries, which the caller must not change.
func (x *Index) Entries() []Entry { return x.entries }

// Close waits for the searches under way.
func (x *Index) Close() error { return x.bleve.Close() }

// invalid is the error for a question that cannot be answered as it was asked.
var invalid = registry.InvalidArgument.Errorf
