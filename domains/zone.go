package domains

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/miekg/dns"
)

var (
	errNoDelegation = errors.New("a zone record that is no delegation (NS)")
	errApex         = errors.New("the zone's own name server")
)

// zoneLine matches a directive, an SOA or NS record, or any record written in full.
var zoneLine = regexp.MustCompile(`(?i)^(\$(ORIGIN|TTL)\s|[^\s,#]*(\s+(\d\w*|IN)){0,2}\s+(SOA|NS)\s+\S*\.|[^\s,#]+\.\s+\d+\s+IN\s+\w+\s)`)

// isZoneFiller reports whether a line is blank or a comment.
func isZoneFiller(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == ';'
}

func isZone(head []byte) bool {
	lines := newLineScanner(bytes.NewReader(head))
	for left := 5; left > 0 && lines.Scan(); {
		if !isZoneFiller(lines.Bytes()) {
			if zoneLine.Match(lines.Bytes()) {
				return true
			}
			left--
		}
	}
	return false
}

// readZone takes the names that a zone delegates: the owners of NS records below its apex.
func (r *reader) readZone(ctx context.Context, text io.Reader) error {
	feed := newLineFeed(text, isZoneFiller)
	parser := dns.NewZoneParser(feed, "", "")
	parser.SetDefaultTTL(0)
	apex := ""
	for record, ok := parser.Next(); ok && ctx.Err() == nil; record, ok = parser.Next() {
		feed.endRecord()
		header := record.Header()
		if header.Rrtype == dns.TypeSOA {
			apex = header.Name
		}
		name, reason := "", errNoDelegation
		if header.Rrtype == dns.TypeNS {
			name, reason = Normalize(header.Name)
			if strings.EqualFold(header.Name, apex) {
				reason = errApex
			}
		}
		if reason != nil {
			r.skip(feed.lines.number, header.Name+" "+dns.Type(header.Rrtype).String(), reason)
		} else if err := r.take(Entry{Name: name}); err != nil {
			return err
		}
	}
	if err := parser.Err(); errors.As(err, new(*dns.ParseError)) {
		return fmt.Errorf("not a valid zone file (names that do not end in a dot need an $ORIGIN line): %w", err)
	}
	return errors.Join(parser.Err(), ctx.Err())
}
