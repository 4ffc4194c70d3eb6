// Package domains reads lists of domains in the forms that people have them, and gives
// each name once, normalised and in list order. It also reads the list of those to leave alone.
package domains

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"
)

// Entry is one domain to probe.
type Entry struct {
	Name string
	Rank uint32 // 0 if the list gives none
	// Cells is empty unless Options.KeepCells is set.
	Cells Cells
}

// Options choose among a list's names. Top applies first, then Sample, then Subdomains.
type Options struct {
	// Column names the column that holds the domains, by its header or its number from 1.
	Column string
	// KeepCells gives each entry the other columns of its row.
	KeepCells bool
	// Top keeps the best-ranked names, or the first where there are no ranks. 0 keeps all.
	Top int
	// Sample keeps a uniform sample, which Seed decides. 0 keeps all.
	Sample int
	// SamplePerBand keeps such a sample from each rank band instead.
	SamplePerBand int
	Seed          uint64
	// Subdomains are labels, such as "api", to add below each name.
	Subdomains []string
}

// These are wrapped by the errors that other Options would cure.
var (
	ErrColumn  = errors.New("cannot tell which column holds the domains")
	ErrSheet   = errors.New("cannot tell which sheet holds the domains")
	ErrMembers = errors.New("cannot tell which member holds the domains")
	ErrMember  = errors.New("no text in a member")
)

// Read calls emit once for each name in sources, in list order. A source with no usable
// name is an error. Entries emitted before an error are not the whole list, and an error
// from emit is returned as it is.
func Read(ctx context.Context, sources []Source, options Options, emit func(Entry) error) (Summary, error) {
	if options.Top < 0 || options.Sample < 0 || options.SamplePerBand < 0 {
		return Summary{}, errors.New("the size of a top list or a sample cannot be negative")
	}
	if options.Sample > 0 && options.SamplePerBand > 0 {
		return Summary{}, errors.New("a sample is drawn from the whole list or from each rank band, not both")
	}
	r := &reader{options: options, seen: NewNameSet()}
	var emitErr error
	next, err := withSubdomains(options.Subdomains, func(entry Entry) error {
		if emitErr = ctx.Err(); emitErr == nil {
			emitErr = emit(entry)
		}
		if emitErr == nil {
			r.summary.Emitted++
		}
		return emitErr
	}, func(name string) { r.summary.AlsoListed = append(append(r.summary.AlsoListed, name...), '\n') })
	if err != nil {
		return Summary{}, err
	}
	// Names pass through Top, then Sample. Each holds them back until its input has ended.
	r.accept = next
	var flushes []func() error
	if options.Sample > 0 || options.SamplePerBand > 0 {
		sample := newSampler(options, r.accept)
		r.accept, r.summary.Frame, flushes = sample.offer, &sample.frame, append(flushes, sample.flush)
	}
	if options.Top > 0 {
		top := &shortlist{size: options.Top, score: byRank, emit: r.accept}
		r.accept, flushes = top.offer, append(flushes, top.flush)
	}

	for _, source := range sources {
		err := r.readSource(ctx, source)
		r.summary.Columns = r.columns.headings
		if emitErr != nil {
			return r.summary, emitErr
		} else if err != nil {
			return r.summary, err
		}
	}
	r.summary.RankBuckets = r.buckets.found()
	for _, flush := range slices.Backward(flushes) {
		if err := flush(); err != nil {
			return r.summary, err
		}
	}
	return r.summary, nil
}

// reader counts and de-duplicates what the formats' parsers find.
type reader struct {
	options Options
	seen    *NameSet
	accept  func(Entry) error
	summary Summary
	buckets bucketCheck

	source    string // the list being read
	fileSize  int64  // of the outermost file, or 0 if it is not known beforehand
	firstSkip *Skip  // in that list
	records   recordDecoder
	columns   columnSet
	// joining says that the list is read for its columns, by ReadTable.
	joining bool
}

func (r *reader) readSource(ctx context.Context, source Source) error {
	file, err := source.Open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()

	r.fileSize = 0
	if local, ok := file.(*os.File); ok {
		if info, err := local.Stat(); err == nil {
			r.fileSize = info.Size()
		}
	}
	hash := sha256.New()
	raw := io.TeeReader(file, hash)
	format, err := r.requireNames(source.Name, func() (string, error) { return r.readAny(ctx, raw, 0) })
	if err == nil {
		_, err = io.Copy(io.Discard, raw)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", source.Name, err)
	}
	r.summary.Sources = append(r.summary.Sources, SourceSummary{source.Name, format, [sha256.Size]byte(hash.Sum(nil)), source.Remote})
	return nil
}

// requireNames runs read on the list called name, and fails if no name came of it.
func (r *reader) requireNames(name string, read func() (format string, err error)) (string, error) {
	r.source, r.firstSkip = name, nil
	before := r.summary.Accepted + r.summary.Duplicate
	format, err := read()
	if err != nil || r.summary.Accepted+r.summary.Duplicate > before {
		return format, err
	}
	if skip := r.firstSkip; skip != nil {
		return "", fmt.Errorf("no usable domain name (read as %s); line %d, %s: %w", format, skip.Line, quote(skip.Text), skip.Reason)
	}
	return "", errors.New("no usable domain name: the list is empty, apart from any header and comments")
}

// takeCell counts a line by the text of its name cell and, if the list has ranks, of its rank cell. A
// domain with a bad rank is kept, unless Top needs the rank to choose.
func (r *reader) takeCell(line int, cell string, cells Cells, rankCell string, hasRanks bool) error {
	name, err := nameIn(cell)
	if err != nil {
		r.skip(line, cell, err)
		return nil
	}
	if !hasRanks {
		return r.take(Entry{Name: name, Cells: cells})
	}
	rank, ok := rankIn(rankCell)
	if !ok && r.options.Top > 0 && strings.ContainsFunc(rankCell, unicode.IsDigit) {
		return fmt.Errorf("line %d: the rank %s is not a whole number, so it is unknown whether %s is among the top names", line, quote(rankCell), name)
	}
	before := r.summary.Accepted
	err = r.take(Entry{name, rank, cells})
	if rank == 0 {
		r.summary.Unranked += r.summary.Accepted - before
	}
	return err
}

// take counts a line that holds a normalised name.
func (r *reader) take(entry Entry) error {
	r.summary.Lines++
	if !r.joining && !r.seen.Add(entry.Name) {
		r.summary.Duplicate++
		return nil
	}
	r.summary.Accepted++
	r.buckets.see(entry.Rank)
	return r.accept(entry)
}

// skip counts a line that holds no name.
func (r *reader) skip(line int, text string, reason error) {
	r.summary.Lines++
	r.summary.Skipped++
	listed := len(r.summary.FirstSkips) < maxSkipsKept
	if !listed && r.firstSkip != nil {
		return
	}
	skip := Skip{r.source, line, strings.Clone(shorten(text)), reason}
	if listed {
		r.summary.FirstSkips = append(r.summary.FirstSkips, skip)
	}
	if r.firstSkip == nil {
		r.firstSkip = &skip
	}
}
