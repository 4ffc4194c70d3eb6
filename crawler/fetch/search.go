package fetch

import (
	"bytes"
	"strings"
)

// commonFirst holds the bytes that pages are mostly made of, roughly in order.
const commonFirst = ` eatsirolnc"<>d=p/mu-hg.f0v:1b2y;345x,6w789k_`

// contains is bytes.Contains for a marker. The processor finds single bytes fastest, so the search goes
// from the marker's rarest byte, where the library's would go from its first.
func contains(page []byte, marker string) bool {
	rarest := 0
	for i := range len(marker) {
		// IndexByte gives -1 for the rarest of all, which is then the largest.
		if uint(strings.IndexByte(commonFirst, marker[i])) > uint(strings.IndexByte(commonFirst, marker[rarest])) {
			rarest = i
		}
	}
	for at := rarest; at < len(page); at++ {
		next := bytes.IndexByte(page[at:], marker[rarest])
		at += next
		if next < 0 {
			return false
		}
		if rest := page[at-rarest:]; len(rest) >= len(marker) && string(rest[:len(marker)]) == marker {
			return true
		}
	}
	return false
}
