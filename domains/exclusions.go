package domains

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"unicode"
)

// Exclusions are the domains and addresses that must be sent nothing. They never change
// once parsed, so goroutines may share them. A nil *Exclusions excludes nothing.
type Exclusions struct {
	names  map[string]struct{}
	ranges []netip.Prefix // sorted, and none inside another
}

// ParseExclusions reads domains, URLs, endings such as "*.mil", IP addresses and CIDR
// ranges; "#" starts a comment. Anything else is an error, since to pass over a line
// would be to ignore someone's opt-out.
func ParseExclusions(r io.Reader) (*Exclusions, error) {
	e := &Exclusions{names: map[string]struct{}{}}
	lines := newLineScanner(asText(r))
	for lines.Scan() {
		line, _, _ := strings.Cut(lines.Text(), "#")
		for item := range strings.FieldsFuncSeq(line, separatesExclusions) {
			if err := e.add(item); err != nil {
				return nil, fmt.Errorf("line %d: cannot exclude %s: %w", lines.number, quote(item), err)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	e.ranges = outermost(e.ranges)
	return e, nil
}

func separatesExclusions(r rune) bool {
	return unicode.IsSpace(r) || r == ',' || r == ';' || r == '"'
}

func (e *Exclusions) add(item string) error {
	if start, _, found := strings.Cut(item, "/"); found {
		if _, err := netip.ParseAddr(start); err == nil {
			prefix, err := netip.ParsePrefix(item)
			if err != nil {
				return errors.New("not a CIDR range such as 192.0.2.0/24")
			}
			e.addRange(prefix)
			return nil
		}
	}
	host, err := hostOf(item)
	if err != nil {
		return err
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		e.addRange(netip.PrefixFrom(addr, addr.BitLen()))
		return nil
	}
	name, err := toASCII(host)
	if err != nil {
		return err
	}
	err = checkName(name)
	if errors.Is(err, errOneLabel) && (host[0] == '*' || host[0] == '.') {
		err = checkName("any." + name)
	}
	if err == nil {
		e.names[name] = struct{}{}
	}
	return err
}

func (e *Exclusions) addRange(prefix netip.Prefix) {
	const mappedBits = 96
	if prefix.Addr().Is4In6() && prefix.Bits() >= mappedBits {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-mappedBits)
	}
	e.ranges = append(e.ranges, prefix.Masked())
}

// outermost sorts ranges and drops those that lie inside another.
func outermost(ranges []netip.Prefix) []netip.Prefix {
	slices.SortFunc(ranges, netip.Prefix.Compare)
	kept := ranges[:0]
	for _, prefix := range ranges {
		if len(kept) == 0 || !kept[len(kept)-1].Overlaps(prefix) {
			kept = append(kept, prefix)
		}
	}
	return kept
}

// HasName reports whether the host name, in any spelling, is an excluded domain or lies below one.
func (e *Exclusions) HasName(name string) bool {
	if e == nil {
		return false
	}
	if ascii, err := toASCII(name); err == nil {
		name = ascii
	}
	for name != "" {
		if _, found := e.names[name]; found {
			return true
		}
		_, name, _ = strings.Cut(name, ".")
	}
	return false
}

// HasAddr reports whether addr is excluded.
func (e *Exclusions) HasAddr(addr netip.Addr) bool {
	if e == nil {
		return false
	}
	addr = addr.Unmap().WithZone("")
	i, found := slices.BinarySearchFunc(e.ranges, addr, func(p netip.Prefix, a netip.Addr) int { return p.Addr().Compare(a) })
	return found || i > 0 && e.ranges[i-1].Contains(addr)
}

// Len returns the number of distinct names and ranges.
func (e *Exclusions) Len() int {
	if e == nil {
		return 0
	}
	return len(e.names) + len(e.ranges)
}

// String returns one entry a line, in a fixed order, as ParseExclusions reads them.
func (e *Exclusions) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(e.names)) {
		if !strings.Contains(name, ".") {
			name = "*." + name
		}
		text.WriteString(name + "\n")
	}
	for _, prefix := range e.ranges {
		text.WriteString(prefix.String() + "\n")
	}
	return text.String()
}
