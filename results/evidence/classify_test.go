package evidence_test

import (
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ardprobe/ardprobe/results/evidence"
)

func TestManifestInUTF16IsMalformed(t *testing.T) {
	const manifest = `{"entries":[{"identifier":"urn:air:a.test:server:x"}]}`
	for text, want := range map[string]evidence.Kind{
		manifest: evidence.KindMalformed, "<pre>" + manifest: evidence.KindOther, `{"error":"not found"}`: evidence.KindOther,
	} {
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			body, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
			if got, _ := evidence.Classify(body); got != want {
				t.Errorf("%s is %s, want %s", text, got, want)
			}
		}
	}
}
