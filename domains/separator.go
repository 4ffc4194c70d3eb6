package domains

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// separator is a way to cut lines of text into cells.
type separator struct {
	name string
	mark rune
}

var (
	wholeLines = separator{"one name a line", 0}
	spaces     = separator{"space-separated", ' '}
	// Of two that fit equally well, the earlier wins: a comma may be part of a number.
	separators = []separator{{"tab-separated", '\t'}, {"semicolon-separated", ';'}, {"comma-separated", ','}, {"bar-separated", '|'}, spaces}
)

// findSeparator picks the separator that sets a name apart in most of the first rows.
func findSeparator(start []byte, column string) separator {
	best, bestScore := wholeLines, 0
	for _, candidate := range separators {
		// An error here is met again, and reported, when the text is read whole.
		head, _ := firstRows(candidate.rows(bytes.NewReader(start)))
		if score := candidate.score(head, column); score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

// score is 0 unless the rows make a table, so that one odd line does not change how a plain list is read.
func (s separator) score(head []row, column string) int {
	named, cut := 0, 0
	for _, row := range head {
		if !row.hasName() {
			continue
		}
		named++
		if len(row.cells) > 1 && (s != spaces || !isProse(row)) {
			cut++
		}
	}
	if at := findHeader(head, column); at >= 0 && len(head[at].cells) > 1 && s != spaces && head[at].headings(column) > 0 {
		return 1 + named
	}
	if 2*cut > named {
		return cut
	}
	return 0
}

// isProse reports whether a word comes before the first name, as in "see example.com" or "exam ple.com".
func isProse(words row) bool {
	first := slices.IndexFunc(words.cells, func(word string) bool { return strings.ContainsFunc(word, unicode.IsLetter) })
	return first < 0 || !isName(words.cells[first])
}

func (s separator) rows(text io.Reader) rowSource {
	if s != wholeLines && s != spaces {
		return csvRows(text, s.mark)
	}
	return func(yield func(row) bool) error {
		lines := newLineScanner(text)
		var cells []string
		for lines.Scan() {
			line := withoutComment(lines.Text())
			if s == spaces {
				cells = slices.AppendSeq(cells[:0], strings.FieldsSeq(line))
			} else {
				cells = append(cells[:0], line)
			}
			if !yield(row{lines.number, cells}) {
				return nil
			}
		}
		return lines.Err()
	}
}

// withoutComment drops a "#" that follows a space, and the rest of the line.
func withoutComment(line string) string {
	if at := strings.IndexByte(line, '#'); at > 0 && (line[at-1] == ' ' || line[at-1] == '\t') {
		return line[:at]
	}
	return line
}

func csvRows(text io.Reader, mark rune) rowSource {
	return func(yield func(row) bool) error {
		feed := newLineFeed(text, func(line []byte) bool { return len(line) == 0 })
		records := csv.NewReader(feed)
		records.Comma, records.FieldsPerRecord, records.ReuseRecord = mark, -1, true
		records.TrimLeadingSpace = mark != '\t'
		for {
			cells, err := records.Read()
			line := feed.lines.number
			if err != nil {
				// LazyQuotes is off because it lets one open quote swallow the rest of a list unnoticed.
				quoting, isQuoting := errors.AsType[*csv.ParseError](err)
				switch {
				case errors.Is(err, io.EOF):
					return nil
				case !isQuoting:
					return err
				case quoting.StartLine != line:
					return fmt.Errorf("line %d opens a quote that is never closed", quoting.StartLine)
				}
				cells = strings.Split(strings.TrimSuffix(string(feed.line), "\n"), string(mark))
			}
			feed.endRecord()
			if !yield(row{line, cells}) {
				return nil
			}
		}
	}
}
