package remote

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/crypto/cryptobyte"
	"golang.org/x/crypto/cryptobyte/asn1"
)

const (
	tileWidth = 256
	// leafIndexBits is the size of an entry's index, which bounds a log.
	leafIndexBits = 40
)

// parseCheckpoint returns the tree's size, which stands between the log's name and the root hash.
func parseCheckpoint(text []byte) (int64, error) {
	if lines := bytes.SplitN(text, []byte("\n"), 4); len(lines) == 4 {
		if size, err := strconv.ParseUint(string(lines[1]), 10, leafIndexBits); err == nil {
			return int64(size), nil
		}
	}
	return 0, unexpected("its second line is no tree size")
}

// tile is what a run of a log's entries holds.
type tile struct {
	names []string
	// malformed counts the entries whose certificate cannot be read.
	entries, malformed int
	noNamesTile        bool
}

type tileKind struct {
	folder string
	parse  func([]byte) (tile, error)
}

var (
	namesTile = tileKind{"tile/names/", parseNamesTile}
	dataTile  = tileKind{"tile/data/", parseDataTile}
)

// path writes the index 1234067 as x001/x234/067.
func (k tileKind) path(index int64, width int) string {
	path := fmt.Sprintf("%03d", index%1000)
	for index /= 1000; index > 0; index /= 1000 {
		path = fmt.Sprintf("x%03d/%s", index%1000, path)
	}
	if width < tileWidth {
		path += ".p/" + strconv.Itoa(width)
	}
	return k.folder + path
}

// parseNamesTile reads a JSON object for each entry.
func parseNamesTile(body []byte) (t tile, err error) {
	var entry struct {
		Timestamp int64
		DNS       []string
	}
	for line := range bytes.Lines(body) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		entry.Timestamp, entry.DNS = 0, entry.DNS[:0]
		if t.entries++; t.entries > tileWidth || json.Unmarshal(line, &entry, jsontext.AllowInvalidUTF8(true)) != nil || entry.Timestamp == 0 {
			return tile{}, badEntry(t.entries)
		}
		t.names = append(t.names, entry.DNS...)
	}
	return t, nil
}

func badEntry(number int) error {
	if number > tileWidth {
		return unexpected(fmt.Sprintf("it has more than %d entries", tileWidth))
	}
	return unexpected(fmt.Sprintf("entry %d is malformed", number))
}

// parseDataTile reads a TileLeaf for each entry.
func parseDataTile(body []byte) (t tile, err error) {
	const x509Entry, precertEntry, timestampSize, keyHashSize = 0, 1, 8, 32
	for rest := cryptobyte.String(body); !rest.Empty(); {
		var entryType uint16
		var certificate, tbs, unused cryptobyte.String
		ok := rest.Skip(timestampSize) && rest.ReadUint16(&entryType)
		switch entryType {
		case x509Entry:
			ok = ok && rest.ReadUint24LengthPrefixed(&certificate) && rest.ReadUint16LengthPrefixed(&unused)
			// A malformed certificate leaves tbs empty.
			certificate.ReadASN1(&tbs, asn1.SEQUENCE)
		case precertEntry:
			ok = ok && rest.Skip(keyHashSize) && rest.ReadUint24LengthPrefixed(&tbs) && rest.ReadUint16LengthPrefixed(&unused) &&
				rest.ReadUint24LengthPrefixed(&certificate)
		default:
			ok = false
		}
		if t.entries++; !ok || !rest.ReadUint16LengthPrefixed(&unused) || t.entries > tileWidth {
			return tile{}, badEntry(t.entries)
		}
		if t.names, ok = appendDNSNames(t.names, tbs); !ok {
			t.malformed++
		}
	}
	return t, nil
}

// appendDNSNames adds the subjectAltName's DNS names from a TBSCertificate (RFC 5280). crypto/x509
// takes no bare TBSCertificate, and refuses some certificates that logs accept.
func appendDNSNames(names []string, der cryptobyte.String) (_ []string, ok bool) {
	const subjectAltName = "\x55\x1d\x11" // 2.5.29.17
	var tbs, field, extensions cryptobyte.String
	var tag asn1.Tag
	if !der.ReadASN1(&tbs, asn1.SEQUENCE) {
		return names, false
	}
	for !tbs.Empty() {
		if !tbs.ReadAnyASN1(&field, &tag) || tag == asn1.Tag(3).Constructed().ContextSpecific() && !field.ReadASN1(&extensions, asn1.SEQUENCE) {
			return names, false
		}
	}
	for !extensions.Empty() {
		var extension, id, value, generalNames cryptobyte.String
		if !extensions.ReadASN1(&extension, asn1.SEQUENCE) || !extension.ReadASN1(&id, asn1.OBJECT_IDENTIFIER) {
			return names, false
		}
		if string(id) != subjectAltName {
			continue
		}
		if !extension.SkipOptionalASN1(asn1.BOOLEAN) || !extension.ReadASN1(&value, asn1.OCTET_STRING) || !value.ReadASN1(&generalNames, asn1.SEQUENCE) {
			return names, false
		}
		for generalNames.ReadAnyASN1(&field, &tag) {
			if tag == asn1.Tag(2).ContextSpecific() {
				names = append(names, string(field))
			}
		}
	}
	return names, true
}
