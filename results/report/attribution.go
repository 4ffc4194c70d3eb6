package report

import (
	"context"
	"iter"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// PublishersOf returns a run's publishers in list order, with the origins and owners that its report gives them.
func PublishersOf(ctx context.Context, s *store.Store, run *store.Run) ([]Publisher, error) {
	var r Report
	for record, err := range s.Scan(ctx, run, results.StatusServing) {
		if err != nil {
			return nil, err
		}
		if record.Status == results.StatusServing {
			r.Publishers = append(r.Publishers, publisherOf(&record.Row))
		}
	}
	owners := newOwnership()
	for loaded, err := range store.WithBodies(s, r.Publishers, documentDigests) {
		if err != nil {
			return nil, err
		}
		for _, source := range loaded.Item.Sources {
			var doc parsed
			if isDocument(source) {
				body := loaded.Bodies[source.SHA256]
				doc = parsed{source, body, source.Parse(body).Entries}
			}
			owners.use(&loaded.Item, source, doc)
		}
	}
	owners.fill(&r)
	return r.Publishers, nil
}

func documentDigests(p Publisher) iter.Seq[evidence.Digest] {
	return func(yield func(evidence.Digest) bool) {
		for _, source := range p.Sources {
			if isDocument(source) && !yield(source.SHA256) {
				return
			}
		}
	}
}

// SeenInFull reports whether a row is in the denominator of the share of adoption.
func SeenInFull(row *results.Row, method results.Method) bool {
	return visibilityUnder(method, row) != unseen
}

// GuessFinder tells the names that a run guessed from those that its list names.
type GuessFinder struct {
	tally  listedTally
	listed string
}

// NewGuessFinder must be shown every row of the run, in list order.
func NewGuessFinder(run *results.Run, bodies BodySource) (*GuessFinder, error) {
	f := new(GuessFinder)
	return f, f.tally.load(&run.List, bodies)
}

// GuessedFor returns the listed domain for which the row's name was guessed, or "" if it is listed itself.
func (f *GuessFinder) GuessedFor(row *results.Row) string {
	switch f.tally.add(row, unseen) {
	case roleListed:
		f.listed = row.Domain
	case roleGuess:
		return f.listed
	case roleOrphan:
		return f.tally.parent
	}
	return ""
}
