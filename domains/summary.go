package domains

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
)

const (
	maxSkipsKept = 10
	maxQuoted    = 80
)

// Summary accounts for everything that Read read: Lines = Accepted + Duplicate + Skipped.
// Blank lines, comments and a table's header are not among the Lines.
type Summary struct {
	Sources    []SourceSummary
	Lines      int
	Accepted   int
	Duplicate  int
	Skipped    int
	FirstSkips []Skip
	// Unranked counts accepted names whose cell in a rank column holds no rank.
	Unranked int
	// Columns are the headings of the entries' Cells.
	Columns []string
	// Emitted is the number of entries after Top, Sample and Subdomains.
	Emitted int
	// Frame is nil unless a sample was drawn.
	Frame *Frame
	// RankBuckets says that a rank is the end of a bucket, as in CrUX: 1,000 stands for the whole top 1,000.
	RankBuckets bool
	// AlsoListed has a line for each listed name that was emitted as a subdomain of an earlier one.
	AlsoListed []byte
}

// SourceSummary identifies one list.
type SourceSummary struct {
	Name   string
	Format string            // for people, such as "gzip, zone file"
	SHA256 [sha256.Size]byte // of the bytes as stored
	Remote *Remote
}

// Skip is a line that gave no name.
type Skip struct {
	Source string
	Line   int
	Text   string
	Reason error
}

// String gives the summary as lines for a terminal, each ending in a line feed.
func (s Summary) String() string {
	var out strings.Builder
	for _, source := range s.Sources {
		fmt.Fprintf(&out, "%s: %s\n", plain.Line(source.Name), source.Format)
		if source.Remote != nil {
			for _, note := range source.Remote.Notes {
				fmt.Fprintf(&out, "  %s\n", plain.Line(note))
			}
		}
	}
	fmt.Fprintf(&out, "lines read: %d = %d accepted + %d duplicate + %d skipped\n", s.Lines, s.Accepted, s.Duplicate, s.Skipped)
	for _, skip := range s.FirstSkips {
		fmt.Fprintf(&out, "  skipped %s:%d %s: %s\n", plain.Line(skip.Source), skip.Line, quote(skip.Text), skip.Reason)
	}
	if more := s.Skipped - len(s.FirstSkips); more > 0 {
		fmt.Fprintf(&out, "  and %d more\n", more)
	}
	if s.Unranked > 0 {
		fmt.Fprintf(&out, "kept with no rank, as their rank cell holds none: %d\n", s.Unranked)
	}
	if s.RankBuckets {
		out.WriteString("the ranks are buckets, as in CrUX: 1000 means somewhere in the top 1,000, in no order\n")
	}
	if s.Emitted != s.Accepted {
		fmt.Fprintf(&out, "domains after --top, --sample and --subdomains: %d\n", s.Emitted)
	}
	return out.String()
}

// quote shows the start of some text from a list, safely for a terminal.
func quote(text string) string {
	return strconv.Quote(shorten(text))
}

func shorten(text string) string {
	if len(text) <= maxQuoted {
		return text
	}
	return strings.ToValidUTF8(text[:maxQuoted-len("...")], "") + "..."
}
