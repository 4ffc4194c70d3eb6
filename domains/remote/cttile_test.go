package remote

import (
	"crypto/ed25519"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"math/big"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/cryptobyte"
	"pgregory.net/rapid"
)

// logEntry is one certificate of a stand-in log.
type logEntry struct {
	names   []string
	precert bool
}

var logKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func (e logEntry) namesLine() []byte {
	line, _ := json.Marshal(struct {
		Timestamp int64
		Subject   pkix.Name
		DNS       []string `json:",omitempty"`
	}{1, pkix.Name{CommonName: "mcp.subject.test"}, e.names})
	return append(line, '\n')
}

// leaf is the specification's TileLeaf.
func (e logEntry) leaf() []byte {
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: e.names, KeyUsage: x509.KeyUsageDigitalSignature}
	// With no subject, the names' extension is critical.
	if len(e.names)%2 == 1 {
		template.Subject.CommonName, template.IPAddresses, template.EmailAddresses = "mcp.subject.test", []net.IP{{192, 0, 2, 1}}, []string{"mcp@mail.test"}
	}
	der, err := x509.CreateCertificate(nil, template, template, logKey.Public(), logKey)
	if err != nil {
		panic(err)
	}
	parsed, err := x509.ParseCertificate(der)
	if err != nil {
		panic(err)
	}
	return tileLeaf(e.precert, der, parsed.RawTBSCertificate)
}

func tileLeaf(precert bool, certificate, tbs []byte) []byte {
	raw := func(b []byte) cryptobyte.BuilderContinuation { return func(c *cryptobyte.Builder) { c.AddBytes(b) } }
	var b cryptobyte.Builder
	b.AddUint64(1)
	if precert {
		b.AddUint16(1)
		b.AddBytes(make([]byte, 32))
		b.AddUint24LengthPrefixed(raw(tbs))
	} else {
		b.AddUint16(0)
		b.AddUint24LengthPrefixed(raw(certificate))
	}
	b.AddUint16LengthPrefixed(raw([]byte{0, 0, 5, 0, 0, 0, 0, 7}))
	if precert {
		b.AddUint24LengthPrefixed(raw(certificate))
	}
	b.AddUint16LengthPrefixed(raw(make([]byte, 64)))
	return b.BytesOrPanic()
}

func TestTilesGiveTheirNamesAndSurviveDamage(t *testing.T) {
	name := rapid.StringMatching(`(\*\.)?[a-zA-Z0-9]{1,40}\.test`)
	rapid.Check(t, func(t *rapid.T) {
		var want []string
		var lines, leaves []byte
		count := rapid.IntRange(1, 4).Draw(t, "entries")
		for range count {
			entry := logEntry{rapid.SliceOfN(name, 0, 5).Draw(t, "names"), rapid.Bool().Draw(t, "precert")}
			want, lines, leaves = append(want, entry.names...), append(lines, entry.namesLine()...), append(leaves, entry.leaf()...)
		}
		for i, kind := range []tileKind{namesTile, dataTile} {
			body := [][]byte{lines, leaves}[i]
			if got, err := kind.parse(body); err != nil || got.entries != count || got.malformed != 0 || !slices.Equal(got.names, want) {
				t.Fatalf("%s gave %+v and error %v, want %q", kind.folder, got, err, want)
			}
			at := rapid.IntRange(0, len(body)-2).Draw(t, "at")
			if got, err := kind.parse(body[:at]); err == nil && got.entries == count {
				t.Fatalf("%s passed for whole when cut at %d", kind.folder, at)
			}
			body[at] ^= rapid.ByteMin(1).Draw(t, "flip")
			if got, err := kind.parse(body); err != nil && got.names != nil {
				t.Fatalf("%s gave names with an error", kind.folder)
			}
		}
	})
}

func TestAMalformedCertificateCostsOnlyItself(t *testing.T) {
	got, err := parseDataTile(slices.Concat(tileLeaf(false, []byte("junk"), nil), tileLeaf(true, nil, []byte{0x30, 1, 0xa3}), logEntry{names: []string{"a.test"}}.leaf()))
	if err != nil || got.entries != 3 || got.malformed != 2 || !slices.Equal(got.names, []string{"a.test"}) {
		t.Errorf("got %+v, error %v", got, err)
	}
}

func TestATileHasAtMost256Entries(t *testing.T) {
	for i, kind := range []tileKind{namesTile, dataTile} {
		entry := [][]byte{logEntry{}.namesLine(), logEntry{}.leaf()}[i]
		_, full := kind.parse(slices.Repeat(entry, 256))
		if _, over := kind.parse(slices.Repeat(entry, 257)); full != nil || over == nil {
			t.Errorf("%s: errors %v and %v", kind.folder, full, over)
		}
	}
}

func TestTilePathsAndCheckpoints(t *testing.T) {
	for want, got := range map[string]string{
		"tile/data/x001/x234/067": dataTile.path(1234067, 256), "tile/data/999": dataTile.path(999, 256),
		"tile/names/x001/000.p/255": namesTile.path(1000, 255), "tile/names/000.p/1": namesTile.path(0, 1),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for size, ok := range map[string]bool{"0": true, "1099511627775": true, "1099511627776": false, "-1": false, "": false, "<html>": false} {
		if _, err := parseCheckpoint([]byte("log.test\n" + size + "\nAAAA\n\n— log.test AAAA\n")); (err == nil) != ok {
			t.Errorf("size %q: error %v", size, err)
		}
	}
}

func TestSpansAgreeWithASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var read spans
		var set [40]bool
		edge := rapid.Int64Range(0, int64(len(set)))
		for range rapid.IntRange(0, 8).Draw(t, "spans") {
			added := span{edge.Draw(t, "start"), edge.Draw(t, "end")}
			read = read.with(added)
			for i := added.Start; i < added.End; i++ {
				set[i] = true
			}
		}
		end, newest, missing := edge.Draw(t, "before"), int64(-1), int64(0)
		for i := range end {
			if !set[i] {
				newest, missing = i, missing+1
			}
		}
		if read.newestMissing(end) != newest || read.missing(span{0, end}) != missing {
			t.Fatalf("%v before %d: want %d missing, the newest at %d", read, end, missing, newest)
		}
	})
}

func TestPatternsAgreeWithRegularExpressions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		term, name := rapid.StringMatching(`[ab*]([ab.*]?[ab*])?`).Draw(t, "term"), rapid.StringMatching(`[ab1.-]{1,8}`).Draw(t, "name")
		expression := `(^|[^a-z])` + regexp.QuoteMeta(term) + `($|[^a-z])`
		if strings.Contains(term, "*") {
			expression = "^" + strings.ReplaceAll(regexp.QuoteMeta(term), `\*`, ".*") + "$"
		}
		if p, err := parsePattern(term); err != nil || p.matches(name) != regexp.MustCompile(expression).MatchString(name) {
			t.Fatalf("%s differs from %s; error %v", p, expression, err)
		}
	})
}

func FuzzTiles(f *testing.F) {
	for _, entry := range []logEntry{{[]string{"a.test"}, true}, {[]string{"a.test", "*.b.test"}, false}} {
		f.Add(entry.leaf())
		f.Add(entry.namesLine())
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, kind := range []tileKind{namesTile, dataTile} {
			if got, _ := kind.parse(body); got.entries > tileWidth || got.malformed > got.entries || len(got.names) > len(body) {
				t.Errorf("%s gave %+v", kind.folder, got)
			}
		}
	})
}
