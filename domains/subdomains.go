package domains

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// Guesses are the labels, such as "api", that are tried below each listed name.
type Guesses []string

// ParseGuesses brings labels into the form that they have in a list.
func ParseGuesses(given []string) (Guesses, error) {
	labels := make(Guesses, len(given))
	for i, text := range given {
		label, err := toASCII(strings.TrimSpace(text))
		if err != nil || checkLabels(label) != nil {
			return nil, fmt.Errorf("subdomains are labels such as www, api or docs, and %s is not one", quote(text))
		}
		labels[i] = label
	}
	return labels, nil
}

// Parent returns the name below which the guesses for a listed name stand. The API of
// www.example.com is at api.example.com, not at api.www.example.com.
func (g Guesses) Parent(listed string) string {
	if first, rest, _ := strings.Cut(listed, "."); (first == "www" || slices.Contains(g, first)) && !isPublicSuffix(rest) {
		return rest
	}
	return listed
}

// Below reports whether name is one of the guesses below parent.
func (g Guesses) Below(parent, name string) bool {
	label, ok := strings.CutSuffix(name, parent)
	return ok && strings.HasSuffix(label, ".") && slices.Contains(g, label[:len(label)-1])
}

// withSubdomains follows each entry with its subdomains, which take its rank. It tells alsoListed of
// each entry that has been emitted already, as a guess.
func withSubdomains(given []string, emit func(Entry) error, alsoListed func(name string)) (func(Entry) error, error) {
	labels, err := ParseGuesses(given)
	if len(labels) == 0 {
		return emit, err
	}
	emitted := NewNameSet()
	return func(entry Entry) (err error) {
		if emitted.Add(entry.Name) {
			err = emit(entry)
		} else {
			alsoListed(entry.Name)
		}
		parent := labels.Parent(entry.Name)
		for i := 0; i < len(labels) && err == nil; i++ {
			if name := labels[i] + "." + parent; len(name) <= maxName && emitted.Add(name) {
				err = emit(Entry{Name: name, Rank: entry.Rank, Cells: entry.Cells})
			}
		}
		return err
	}, nil
}

func isPublicSuffix(name string) bool {
	suffix, _ := publicsuffix.PublicSuffix(name)
	return suffix == name
}
