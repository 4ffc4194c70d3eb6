package results_test

import (
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ardprobe/ardprobe/results"
)

func TestManifestInUTF16IsMalformed(t *testing.T) {
	const manifest = `{"entries":[{"identifier":"urn:air:a.test:server:x"}]}`
	for text, want := range map[string]results.Kind{
		manifest: results.KindMalformed, "<pre>" + manifest: results.KindOther, `{"error":"not found"}`: results.KindOther,
	} {
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			body, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
			if got, _ := results.Classify(body); got != want {
				t.Errorf("%s is %s, want %s", text, got, want)
			}
		}
	}
}
