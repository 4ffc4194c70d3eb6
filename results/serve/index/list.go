package index

import (
	"cmp"
	"context"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/ard"
)

// orders holds the entries as sorted by each field, which has its name in lower case.
type orders map[string]func() []*Entry

func newOrders(entries []Entry) orders {
	by := func(compare func(a, b *Entry) int) func() []*Entry {
		return sync.OnceValue(func() []*Entry {
			sorted := make([]*Entry, len(entries))
			for i := range entries {
				sorted[i] = &entries[i]
			}
			slices.SortStableFunc(sorted, compare)
			return sorted
		})
	}
	byName := by(func(a, b *Entry) int { return strings.Compare(a.DisplayName, b.DisplayName) })
	return orders{
		"identifier":  by(func(a, b *Entry) int { return strings.Compare(a.Identifier, b.Identifier) }),
		"displayname": byName, "name": byName,
		"updatedat": by(func(a, b *Entry) int { return a.Updated.Compare(b.Updated) }),
	}
}

var orderSyntax = regexp.MustCompile(`^\s*(\w*)(?:\s+(asc|desc))?\s*$`)

// List returns size entries from an offset on, and the number that pass the filter.
func (x *Index) List(ctx context.Context, filter, orderBy string, offset, size int) (page []*Entry, total int, err error) {
	conditions, err := parseFilter(filter)
	if err != nil {
		return nil, 0, err
	}
	var sorted func() []*Entry
	order := orderSyntax.FindStringSubmatch(strings.ToLower(orderBy))
	if order != nil {
		sorted = x.orders[cmp.Or(strings.ReplaceAll(order[1], "_", ""), "identifier")]
	}
	if sorted == nil {
		return nil, 0, invalid("orderBy takes one of identifier, displayName and updatedAt, and then perhaps DESC")
	}
	inOrder := slices.All[[]*Entry]
	if order[2] == "desc" {
		inOrder = slices.Backward
	}
	return pageOf(ctx, inOrder(sorted()), conditions, offset, size)
}

// Browse is List in the order of the identifiers, for the entries that keep accepts.
func (x *Index) Browse(ctx context.Context, keep func(*Entry) bool, offset, size int) (page []*Entry, total int, err error) {
	return pageOf(ctx, slices.All(x.orders["identifier"]()), []condition{keep}, offset, size)
}

func pageOf(ctx context.Context, entries iter.Seq2[int, *Entry], conditions []condition, offset, size int) (page []*Entry, total int, err error) {
	for i, entry := range entries {
		if i%1024 == 0 && ctx.Err() != nil {
			return nil, 0, ctx.Err()
		}
		if slices.ContainsFunc(conditions, func(holds condition) bool { return !holds(entry) }) {
			continue
		}
		if total++; total > offset && len(page) < size {
			page = append(page, entry)
		}
	}
	return page, total, nil
}

type condition func(*Entry) bool

const maxFilter = 1024

// conditionSyntax takes a value in either kind of quotes, or bare, and the AND that follows it.
var conditionSyntax = regexp.MustCompile(`^\s*(\w+)\s*([=>])\s*(?:'([^']*)'|"([^"]*)"|([^\s'"]+))(?:\s+(?i:AND)\s+\b|\s*$)`)

func parseFilter(text string) (conditions []condition, err error) {
	if len(text) > maxFilter {
		return nil, invalid("filter is longer than %d bytes", maxFilter)
	}
	for text = strings.TrimSpace(text); text != ""; {
		parts := conditionSyntax.FindStringSubmatch(text)
		if parts == nil {
			return nil, invalid("filter cannot be read from %.40q on: write field = 'a,b' AND updatedAfter > '2026-01-01'", text)
		}
		holds, err := newCondition(parts[1], parts[2], parts[3]+parts[4]+parts[5])
		if err != nil {
			return nil, err
		}
		conditions, text = append(conditions, holds), text[len(parts[0]):]
	}
	return conditions, nil
}

func newCondition(field, operator, value string) (condition, error) {
	values := strings.Split(value, ",")
	among := func(normal func(string) string, of func(*Entry) string, matches func(text, value string) bool) (condition, error) {
		for i := range values {
			values[i] = normal(strings.TrimSpace(values[i]))
		}
		return func(e *Entry) bool {
			text := of(e)
			return slices.ContainsFunc(values, func(value string) bool { return matches(text, value) })
		}, nil
	}
	equal := func(text, value string) bool { return text == value }
	switch field + operator {
	case "displayName=":
		return among(lowerFolded, func(e *Entry) string { return lowerFolded(e.DisplayName) }, strings.Contains)
	case "type=":
		return among(ard.NormalType, func(e *Entry) string { return e.Type }, equal)
	case "publisherId=":
		return among(strings.ToLower, func(e *Entry) string { return e.Publisher }, equal)
	case "updatedAfter=", "updatedAfter>":
		for _, layout := range []string{time.RFC3339, time.DateOnly} {
			if after, err := time.Parse(layout, value); err == nil {
				return func(e *Entry) bool { return e.Updated.After(after) }, nil
			}
		}
		return nil, invalid("updatedAfter takes a date such as 2026-01-31, or an RFC 3339 time")
	case "createdAfter=", "createdAfter>":
		return nil, invalid("createdAfter is not supported, since a manifest does not say when an entry was created")
	default:
		return nil, invalid("a filter cannot ask %.40s %s: it takes displayName =, type =, publisherId = and updatedAfter >", field, operator)
	}
}

func lowerFolded(text string) string { return strings.ToLower(fold(text)) }
