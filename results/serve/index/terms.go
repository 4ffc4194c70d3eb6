package index

import (
	"bytes"
	"slices"
	"strings"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/search/query"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
)

const (
	publisherPath = "publisher"
	// pathSeparator separates a term's path from its value.
	pathSeparator = "\x00"

	maxTerm          = 1024
	maxTermsPerEntry = 256
	maxFilterValues  = 256
)

// unfiltered are the members that hold prose or whole documents.
var unfiltered = []string{"data", "description", "representativeQueries", "@context"}

// termsOf returns each scalar of the entry under its dotted path. The members that people filter
// on most come first, so that a flood of others cannot push them out.
func termsOf(entry *Entry) []string {
	terms := []string{term(publisherPath, entry.Publisher), term("identifier", entry.key), term("type", entry.Type)}
	// Each term repeats its path, so a long one could make them far larger than the entry.
	room := 4*len(entry.JSON) + maxTerm
	decoder := jsontext.NewDecoder(bytes.NewBuffer(entry.JSON), jsontext.AllowDuplicateNames(true))
	var walk func(path string) error
	walk = func(path string) error {
		if slices.Contains(unfiltered, path) || strings.Contains(path, pathSeparator) || len(path) > maxTerm || len(terms) >= maxTermsPerEntry || room < 0 {
			return decoder.SkipValue()
		}
		token, err := decoder.ReadToken()
		switch kind := token.Kind(); {
		case kind == '{', kind == '[':
			for next := decoder.PeekKind(); next != 0 && next != '}' && next != ']'; next = decoder.PeekKind() {
				inner := path
				if kind == '{' {
					name, err := decoder.ReadToken()
					if err != nil {
						return err
					}
					inner = strings.TrimPrefix(path+"."+name.String(), ".")
				}
				if err := walk(inner); err != nil {
					return err
				}
			}
			_, err = decoder.ReadToken()
		// The publisher is the identifier's, whatever a member of that name says.
		case kind != 0 && kind != 'n' && path != publisherPath && path != "identifier" && path != "type":
			terms = append(terms, term(path, token.String()))
			room -= len(terms[len(terms)-1])
		}
		return err
	}
	// An entry that cannot be read to its end keeps the terms before that point.
	_ = walk("")
	return slices.DeleteFunc(terms, func(term string) bool { return len(term) > maxTerm })
}

func term(path, value string) string { return path + pathSeparator + value }

func checkPath(path string) error {
	if member, _, _ := strings.Cut(path, "."); member == "" || slices.Contains(unfiltered, member) {
		return invalid("%.100q cannot be filtered on or counted: name a member's dotted path, other than %s", path, strings.Join(unfiltered, ", "))
	}
	return nil
}

// asIndexed spells a value as the normal entries do.
func asIndexed(path, value string) string {
	switch path {
	case publisherPath:
		return strings.ToLower(value)
	case "identifier":
		return ard.CanonicalIdentifier(value)
	case "type":
		return ard.NormalType(value)
	default:
		return value
	}
}

// filterQuery returns nil for no filter.
func filterQuery(filter map[string]registry.AnyOf) (query.Query, error) {
	var all []query.Query
	count := 0
	for path, values := range filter {
		if err := checkPath(path); err != nil {
			return nil, err
		}
		if count += len(values); len(values) == 0 || count > maxFilterValues {
			return nil, invalid("a filter needs at least one value for each path, and may have %d in all", maxFilterValues)
		}
		terms := make([]string, len(values))
		for i, value := range values {
			terms[i] = term(path, asIndexed(path, value))
		}
		all = append(all, anyTerm(terms))
	}
	if all == nil {
		return nil, nil
	}
	return bleve.NewConjunctionQuery(all...), nil
}

func anyTerm(terms []string) *query.DisjunctionQuery {
	either := bleve.NewDisjunctionQuery()
	for _, term := range terms {
		either.AddQuery(&query.TermQuery{Term: term, FieldVal: termField})
	}
	return either
}
