package domains

import (
	"slices"
	"strings"
	"unicode"
)

// reversedHeading is Common Crawl's, whose names read com.example.
const reversedHeading = "hostrev"

// Headings are compared in the form that headingKey gives.
var (
	nameHeadings = []string{
		"domain", "domains", "domainname", "domainnames", "fqdn", "host", "hosts", "hostname", "hostnames", reversedHeading,
		"origin", "url", "urls", "site", "sites", "siteurl", "website", "websites", "websiteurl", "homepage",
		"domaine", "dominio", "domäne", "domein", "webseite", "siteweb", "sitioweb", "nomdedomaine", "ドメイン", "域名",
	}
	// rankHeadings are in order of preference. Common Crawl sorts by harmonic centrality.
	rankHeadings = []string{
		"rank", "globalrank", "ranking", "harmoniccpos", "position", "pos",
		"rang", "platz", "classement", "posición", "posição", "posizione", "positie", "順位", "排名",
	}
	// sourceLabels start the note that says where a table came from.
	sourceLabels = []string{"source", "sources", "datasource", "quelle", "fuente", "fonte", "bron"}
)

// headingKey drops a heading's case, spaces and punctuation.
func headingKey(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, cell)
}

// headings counts the cells that read as a heading we know, or as the one that the user gave.
func (r row) headings(column string) int {
	count, given := 0, headingKey(column)
	for _, cell := range r.cells {
		key := headingKey(cell)
		if slices.Contains(nameHeadings, key) || slices.Contains(rankHeadings, key) || key != "" && key == given && !isNumber(key) {
			count++
		}
	}
	return count
}

// hasDottedHeading reports whether a heading in r looks like a name: the one that the
// user gave, or "Domain.name", which is how R saves "Domain name".
func (r row) hasDottedHeading(column string) bool {
	return !slices.ContainsFunc(r.cells, isNumber) && slices.ContainsFunc(r.cells, func(cell string) bool {
		cell = strings.Trim(cell, `" `)
		return strings.EqualFold(cell, "domain.name") || strings.EqualFold(cell, column) && isName(cell)
	})
}

// headsNames reports whether r has a known heading with a domain in the row below it. Such a row
// is a header even if another of its cells looks like a domain, as "S.No" does, unless that
// cell's column holds domains too.
func (r row) headsNames(below []row) (heads bool) {
	if len(below) == 0 || slices.ContainsFunc(r.cells, isNumber) {
		return false
	}
	for column, cell := range r.cells {
		if !isName(cell) {
			heads = heads || isNameHeading(cell) && isName(below[0].cell(column))
		} else if slices.ContainsFunc(below, func(next row) bool { return isName(next.cell(column)) }) {
			return false
		}
	}
	return heads
}

func isNameHeading(cell string) bool {
	return slices.Contains(nameHeadings, headingKey(cell))
}

// isTitleOver reports whether r is a lone cell, and the next row is plainly a header.
func (r row) isTitleOver(below []row, column string) bool {
	return len(below) > 1 && (row{cells: r.cells[1:]}).isBlank() && below[0].headings(column) > 1 && below[0].headsNames(below[1:])
}

// findHeader gives the index of the header among a table's first rows, or -1. Titles and
// an export's details may stand above it, and a few of those may mention a domain.
func findHeader(head []row, column string) int {
	const maxMentions = 3
	header, most, mentions := -1, 0, 0
	for i, next := range head {
		if next.isComment() && slices.ContainsFunc(next.cells, isName) {
			continue
		}
		count, below := next.headings(column), head[i+1:]
		if next.hasName() && !next.hasDottedHeading(column) && (header >= 0 || !next.headsNames(below)) {
			mentions++
			if first := next.cell(0); header >= 0 || mentions > maxMentions || (isName(first) || isNumber(first)) && !next.isTitleOver(below, column) {
				break
			}
			continue
		}
		// A header with unknown headings is recognised as a row of words that follows an empty line.
		setOff := mentions > 0 && next.line > head[i-1].line+1 && len(next.cells) > 1 && !slices.ContainsFunc(next.cells, isNumber)
		if count >= most && (count > 0 || setOff) {
			header, most = i, count
		}
	}
	return header
}
