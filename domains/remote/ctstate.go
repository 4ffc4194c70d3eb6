package remote

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/internal/outfile"
)

// maxCTNames bounds the names of one pattern, which are held in memory.
const maxCTNames = 2_000_000

var errTooManyNames = fmt.Errorf("more names match than the limit of %d; narrow the pattern, or move its file away", maxCTNames)

// ctFile is what is kept between readings. Positions and the names found at them are replaced together,
// so whatever a killed reading had not saved is read again.
type ctFile struct {
	// List is the pattern and the source. Each pair has its own file.
	List  string           `json:"list"`
	Read  map[string]spans `json:"read"`
	Names []string         `json:"names"`
}

// ctState is a ctFile, and what this reading has added to it.
type ctState struct {
	path           string
	list           string
	read           map[string]spans
	earlier, fresh []string
	known          map[string]bool
}

// loadCTState also proves that the file can be written, before anything is downloaded.
func loadCTState(prefix, list string) (*ctState, error) {
	sum := sha256.Sum256([]byte(list))
	s := &ctState{path: fmt.Sprintf("%s.ct-%x.json", prefix, sum[:4]), list: list, read: map[string]spans{}, known: map[string]bool{}}
	text, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, s.save()
	} else if err != nil {
		return nil, err
	}
	var file ctFile
	if json.Unmarshal(text, &file) != nil || file.List != list {
		return nil, fmt.Errorf("%s is damaged; move it away to start again from the newest certificates", s.path)
	}
	for log, read := range file.Read {
		for _, span := range read {
			s.read[log] = s.read[log].with(span)
		}
	}
	s.earlier = file.Names
	for _, name := range s.earlier {
		s.known[name] = true
	}
	return s, s.save()
}

// add records a span of a log with all its names, or else nothing.
func (s *ctState) add(log string, read span, names []string) error {
	names = slices.DeleteFunc(names, func(name string) bool { return s.known[name] })
	slices.Sort(names)
	if names = slices.Compact(names); len(s.known)+len(names) > maxCTNames {
		return errTooManyNames
	}
	for _, name := range names {
		s.known[name] = true
	}
	s.fresh, s.read[log] = append(s.fresh, names...), s.read[log].with(read)
	return nil
}

// names gives the latest reading's first, in an order that does not depend on which tile came first.
func (s *ctState) names() []string {
	slices.Sort(s.fresh)
	return slices.Concat(s.fresh, s.earlier)
}

func (s *ctState) save() error {
	return outfile.Replace(s.path, func(w io.Writer) error {
		return json.NewEncoder(w).Encode(ctFile{s.list, s.read, s.names()})
	})
}

// span is a log's entries from Start up to, but not including, End.
type span struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// spans are in order, and neither overlap nor touch.
type spans []span

func (s spans) with(added span) spans {
	if added.Start < 0 || added.End <= added.Start {
		return s
	}
	first, _ := slices.BinarySearchFunc(s, added.Start, func(e span, start int64) int { return cmp.Compare(e.End, start) })
	last := first
	for ; last < len(s) && s[last].Start <= added.End; last++ {
		added = span{min(added.Start, s[last].Start), max(added.End, s[last].End)}
	}
	return slices.Replace(s, first, last, added)
}

// newestMissing returns the last entry before end that no span holds, or -1.
func (s spans) newestMissing(end int64) int64 {
	for _, read := range s {
		if read.Start < end && end <= read.End {
			return read.Start - 1
		}
	}
	return end - 1
}

// missing counts the entries of a span that are in none of these.
func (s spans) missing(of span) int64 {
	count := max(0, of.End-of.Start)
	for _, read := range s {
		count -= max(0, min(read.End, of.End)-max(read.Start, of.Start))
	}
	return count
}
