// Package enum gives numbered constants their names.
package enum

import (
	"fmt"
	"slices"
	"strings"
)

// Join joins the names of routes, statuses or the like.
func Join[T fmt.Stringer](values []T, separator string) string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = value.String()
	}
	return strings.Join(names, separator)
}

// Name returns the name that a value has in a list of names.
func Name[T ~uint8 | ~uint16](names []string, value T) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("code_%d", uint16(value))
}

// Parse sets value to the one with that name. The error calls it a what.
func Parse[T ~uint8 | ~uint16](what string, names []string, text []byte, value *T) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("no %s is called %q: use one of %s", what, text, strings.Join(names, ", "))
	}
	*value = T(i)
	return nil
}
