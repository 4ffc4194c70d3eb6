// Package bundle writes a run as one archive, and checks such an archive with no store and no network.
package bundle

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/internal/version"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

// Format is the version of the archive's layout.
const Format = 1

// The archive's members.
const (
	recordName   = "run.json"
	evidenceName = "evidence.jsonl"
	rowsName     = "rows.jsonl"
	reportName   = "report.json"
	bodiesFolder = "bodies/"
	sumsName     = "SHA256SUMS"
)

// The archive's comment is sealLead and the SHA-256 of every byte before that sum, zip's own included.
const (
	sealLead = "ardprobe bundle, sha256 "
	sealSize = 2 * sha256.Size
)

// Record is the member run.json.
type Record struct {
	Format int `json:"bundle_format"`
	// WrittenBy is the version of the program that wrote the archive and its report.
	WrittenBy string      `json:"written_by"`
	Run       results.Run `json:"run"`
	// Waves are those of a run that looked beyond its list. Each has its evidence and rows in a folder.
	Waves []results.Run `json:"waves,omitempty"`
	// Series is set in a bundle of SeriesFormat, whose Run is the last of the series.
	Series *Series `json:"series,omitzero"`
}

// evidenceLine is a line of evidence.jsonl.
type evidenceLine struct {
	Rank uint32         `json:"rank,omitzero"`
	Lead *evidence.Lead `json:"lead,omitzero"`
	*evidence.Observation
}

// memberOf returns the name that a member has for a run's list, or for one of its waves.
func memberOf(part *results.Run, name string) string {
	if part.Wave == 0 {
		return name
	}
	return fmt.Sprintf("finds/%d/%s", part.Wave, name)
}

// newAggregator starts a bundle's report.
func newAggregator(record *Record, bodies report.BodySource) *report.Aggregator {
	aggregator := report.NewAggregator(record.Run, record.Run.Settings.Method, bodies)
	aggregator.CountFinds(record.Waves)
	return aggregator
}

var coding = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsonv1.FormatDurationAsNano(true), jsonv1.OmitEmptyWithLegacySemantics(true), json.Deterministic(true))

// ErrUnfinished refuses a run whose rows may still change.
var ErrUnfinished = errors.New("an unfinished run cannot be bundled")

// Write writes a finished run as a zip archive, and returns the archive's SHA-256.
func Write(ctx context.Context, w io.Writer, s *store.Store, run *store.Run) (evidence.Digest, error) {
	if run.Partial() {
		return evidence.Digest{}, fmt.Errorf("run %d: %w", run.ID, ErrUnfinished)
	}
	a := newArchive(w, run.Finished)
	record := Record{Format: Format, WrittenBy: version.String(), Run: run.Run, Waves: run.Waves.Records()}
	a.add(recordName, indented(record))
	aggregator, digests := newAggregator(&record, s.Bodies), run.List.Digests()
	for _, part := range append(run.WithWaves()[1:], *run) {
		a.add(memberOf(&part.Run, evidenceName), func(w io.Writer) (err error) {
			digests, err = writeEvidence(ctx, w, s, &part, aggregator, digests)
			return err
		})
		a.add(memberOf(&part.Run, rowsName), func(w io.Writer) error {
			_, err := export.Rows(ctx, w, s, &part, export.Options{VerdictsOnly: true})
			return err
		})
	}
	a.add(reportName, func(w io.Writer) error { return writeReport(w, aggregator) })
	only := func(digest evidence.Digest) iter.Seq[evidence.Digest] {
		return slices.Values([]evidence.Digest{digest})
	}
	for body, err := range store.WithBodies(s, digests, only) {
		if err := cmp.Or(a.err, err, ctx.Err()); err != nil {
			return evidence.Digest{}, err
		}
		a.add(bodiesFolder+body.Item.String(), func(w io.Writer) error {
			_, err := w.Write(body.Bodies[body.Item])
			return err
		})
	}
	return a.seal()
}

// writeEvidence returns the earlier digests and those of the bodies that the evidence refers to, each once.
func writeEvidence(ctx context.Context, w io.Writer, s *store.Store, run *store.Run, aggregator *report.Aggregator, earlier []evidence.Digest) ([]evidence.Digest, error) {
	var digests []evidence.Digest
	known := map[evidence.Digest]bool{}
	keep := func(more []evidence.Digest) {
		for _, digest := range more {
			if !known[digest] {
				known[digest], digests = true, append(digests, digest)
			}
		}
	}
	keep(earlier)
	for batch, err := range ordered.Map(s.ScanBatches(ctx, run), encodeBatch) {
		if err != nil {
			return nil, err
		}
		keep(batch.digests)
		_, err = w.Write(batch.lines.Bytes())
		for i := 0; i < len(batch.records) && err == nil; i++ {
			err = aggregator.Add(&batch.records[i].Row, batch.records[i].Observation)
		}
		if err != nil {
			return nil, err
		}
	}
	return digests, nil
}

// encodedBatch is some records, their evidence as JSON lines, and the bodies that it refers to.
type encodedBatch struct {
	records []store.Record
	lines   bytes.Buffer
	digests []evidence.Digest
}

// usualLine is enough for the evidence of a domain that publishes nothing.
const usualLine = 1280

func encodeBatch(records []store.Record) (*encodedBatch, error) {
	batch := &encodedBatch{records: records}
	batch.lines.Grow(len(records) * usualLine)
	lines := jsontext.NewEncoder(&batch.lines, coding)
	for i := range records {
		observation, err := records[i].Observation()
		if err != nil {
			return nil, err
		}
		batch.digests = slices.AppendSeq(batch.digests, observation.Digests())
		if err := json.MarshalEncode(lines, &evidenceLine{records[i].Rank, records[i].Lead, observation}); err != nil {
			return nil, err
		}
	}
	return batch, nil
}

func writeReport(w io.Writer, aggregator *report.Aggregator) error {
	r, err := aggregator.Report()
	if err != nil {
		return err
	}
	return report.WriteJSON(w, r)
}

// archive keeps its first error for seal to return.
type archive struct {
	zip *zip.Writer
	// out takes zip's bytes to the file and to sum. seal redirects the last ones, to put the sum in the comment.
	out      struct{ io.Writer }
	sum      hash.Hash
	buffer   *bufio.Writer
	modified time.Time
	sums     []byte
	err      error
}

// deflateLevel takes 40% less time than the default, for a few percent more bytes.
const deflateLevel = 3

func newArchive(w io.Writer, modified time.Time) *archive {
	a := &archive{sum: sha256.New(), buffer: bufio.NewWriterSize(nil, 64<<10), modified: modified}
	a.out.Writer = io.MultiWriter(w, a.sum)
	a.zip = zip.NewWriter(&a.out)
	deflater, _ := flate.NewWriter(nil, deflateLevel)
	a.zip.RegisterCompressor(zip.Deflate, func(member io.Writer) (io.WriteCloser, error) {
		deflater.Reset(member)
		return deflater, nil
	})
	return a
}

func (a *archive) add(name string, write func(io.Writer) error) { a.addAs(zip.Deflate, name, write) }

func (a *archive) addAs(method uint16, name string, write func(io.Writer) error) {
	if a.err != nil {
		return
	}
	var member io.Writer
	if member, a.err = a.zip.CreateHeader(&zip.FileHeader{Name: name, Method: method, Modified: a.modified}); a.err != nil {
		return
	}
	sum := sha256.New()
	a.buffer.Reset(io.MultiWriter(member, sum))
	a.err = cmp.Or(write(a.buffer), a.buffer.Flush())
	a.sums = fmt.Appendf(a.sums, "%x  %s\n", sum.Sum(nil), name)
}

func (a *archive) seal() (evidence.Digest, error) {
	a.add(sumsName, func(w io.Writer) error {
		_, err := w.Write(a.sums)
		return err
	})
	var tail bytes.Buffer
	file := a.out.Writer
	a.out.Writer = &tail
	if err := cmp.Or(a.err, a.zip.SetComment(sealLead+evidence.Digest{}.String()), a.zip.Close()); err != nil {
		return evidence.Digest{}, err
	}
	_, err := file.Write(tail.Bytes()[:tail.Len()-sealSize])
	if err == nil {
		_, err = fmt.Fprintf(file, "%x", a.sum.Sum(nil))
	}
	return evidence.Digest(a.sum.Sum(nil)), err
}
