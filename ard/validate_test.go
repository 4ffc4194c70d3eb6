package ard_test

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
)

const (
	withID      = `"identifier":"urn:air:a.test:mcp:x",`
	withName    = `"displayName":"X",`
	withType    = `"type":"application/mcp-server-card+json",`
	withURL     = `"url":"https://a.test/card",`
	withQueries = `"representativeQueries":["a","b"],`
	sound       = withID + withName + withType + withURL + withQueries
)

// entry makes an object of members that end in commas. A repeated member replaces the first.
func entry(members string) string { return "{" + strings.TrimSuffix(members, ",") + "}" }

func manifest(entries ...string) string {
	return `{"specVersion":"0.9","entries":[` + strings.Join(entries, ",") + `]}`
}

func with(members string) string { return manifest(entry(sound + members)) }

func without(members string) string { return manifest(entry(strings.Replace(sound, members, "", 1))) }

func inline(data string) string {
	return entry(withID + withName + withQueries + `"type":"application/ai-catalog+json","data":` + data)
}

func nestedDeep(depth int) string {
	body := manifest(entry(sound))
	for range depth {
		body = manifest(inline(body))
	}
	return body
}

func validate(body string) finding.Report {
	return ard.Validate(ard.Parse([]byte(body)), ard.Origin{Domain: "A.test"})
}

func places(r finding.Report) string {
	var all []string
	for _, f := range r.Findings {
		all = append(all, string(f.Code)+"@"+strings.Replace(f.Pointer, "/entries/0", "~", 1))
	}
	return strings.Join(all, " ")
}

// failed spells the failing verdicts by their initials: spec, tool, catalog.
func failed(v finding.Verdicts) string {
	initials := ""
	for i, verdict := range []finding.Verdict{v.Spec, v.Tool, v.AICatalog} {
		if verdict != finding.Pass {
			initials += "stc"[i : i+1]
		}
	}
	return initials
}

func digestOf(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

func TestValidManifests(t *testing.T) {
	for _, body := range []string{
		manifest(),
		`{"specVersion":"1.0","host":{"displayName":"A"},"other":1,"entries":[]}`,
		nestedDeep(ard.MaxNesting),
		manifest(entry(sound+`"version":"1"`), entry(sound+`"version":"2"`)),
		manifest(entry(withID + withName + withType + withQueries + `"data":{"b":1.0, "a":2},"digest":"` + digestOf(`{"a":2,"b":1}`) + `"`)),
		with(`"digest":"` + digestOf("elsewhere") + `"`),
		with(`"identifier":"urn:air:A.TEST:a:b:c_d-1.0"`),
		with(`"tags":[],"capabilities":["a"],"description":"","@context":["a"],"@id":"b","unknown":null`),
		with(`"metadata":{"a":[],"a":1,"b":null,"c":true,"d":"e"}`),
		with(`"url":"https://myexample.com/localhost"`),
		with(`"url":"https://8.8.8.8/a"`),
		with(`"url":"ipfs://abc/d%20e?f#g"`),
		with(`"updatedAt":"2016-12-31t23:59:60.5z"`),
		with(`"updatedAt":"2026-08-26T12:00:00-07:00"`),
		with(`"type":"application/vnd.oai.openapi+json;version=3.1"`),
		with(`"type":"text/markdown;profile=\"urn:air:agent-skills\""`),
		with(`"representativeQueries":["a","b","c","d","e"]`),
		with(`"trustManifest":{"identity":"did:key:z6Mk"}`),
		with(`"trustManifest":{"identity":"did:web:a.test","attestations":[{"type":"a","uri":"b"}],"provenance":[{"relation":"a","sourceId":"b"}]}`),
		with(`"publisher":{},"extensions":{},"trustManifests":[{"contributor":"did:web:a.test"}]`),
	} {
		if r := validate(body); len(r.Findings) > 0 || failed(r.Verdicts) != "" {
			t.Errorf("%s\ngives %+v", body, r)
		}
	}
}

func TestAnExampleDomainMayPublishForItself(t *testing.T) {
	body := with(`"identifier":"urn:air:example.com:x","url":"https://api.example.com/a"`)
	if r := ard.Validate(ard.Parse([]byte(body)), ard.Origin{Domain: "example.com"}); len(r.Findings) > 0 {
		t.Error(places(r))
	}
}

func TestAMisspeltMemberIsNamed(t *testing.T) {
	for name, written := range map[string]string{"identifier": "Identifier", "displayName": "display_name", "type": "TYPE", "representativeQueries": "representative-queries"} {
		r := validate(strings.Replace(with(""), name, written, 1))
		if len(r.Findings) != 1 || !strings.Contains(r.Findings[0].Message, fmt.Sprintf("rename %q to %q", written, name)) {
			t.Errorf("%s gives %+v", written, r.Findings)
		}
	}
}

func TestRules(t *testing.T) {
	const trust = `"trustManifest":{"identity":"did:web:a.test",`
	for _, c := range []struct{ body, places, failed string }{
		{``, "json@", "stc"},
		{`{"entries":[],}`, "json@/entries", "stc"},
		{"\uFEFF" + manifest(), "json@", "stc"},
		{with("\"description\":\"caf\xe9\""), "json@~/description", "stc"},
		{with(`"metadata":{"a":NaN,"b":-Infinity,"c":"\"NaN"}`), "json@~/metadata/a", "sc"},
		{with(`"version":NaN`), "json@~/version field-type@~/version", "stc"},
		{with(`"a":NaN,"b":1NaN`), "json@~/a", "stc"},
		{`{}`, "entries@", "stc"},
		{`3`, "entries@", "stc"},
		{`{"entries":null}`, "entries@/entries", "stc"},
		{`{"resources":[` + idOnly + `]}`, "entries@/resources", "stc"},
		{`[` + entry(sound+`"url":"x"`) + `]`, "entries@ url-format@/0/url", "stc"},
		{entry(sound + `"url":"x"`), "entries@ url-format@/url", "stc"},
		{manifest(`"x"`), "entry-object@~", "stc"},
		{without(withID), "id-missing@~", "stc"},
		{with(`"identifier":""`), "id-missing@~/identifier", "stc"},
		{without(withName), "name-missing@~", "st"},
		{without(withType), "type-missing@~", "stc"},
		{with(`"identifier":"urn:ai:a.test:x"`), "urn@~/identifier", "st"},
		{with(`"identifier":"urn:air:a.test:x/y"`), "urn@~/identifier", "st"},
		{with(`"identifier":"urn:air:a.test"`), "urn@~/identifier", "st"},
		{with(`"identifier":"urn:air:a.test:x\n"`), "urn@~/identifier", "s"},
		{with(`"identifier":"urn:air:a.test:x::y"`), "urn-segment@~/identifier", "st"},
		{with(`"identifier":"urn:air:acme:x"`), "urn-fqdn@~/identifier", "s"},
		{with(`"identifier":"urn:air:10.0.0.1:x"`), "urn-fqdn@~/identifier", "s"},
		{with(`"identifier":"urn:air:-a..test:x"`), "urn-fqdn@~/identifier", "s"},
		{with(`"identifier":"urn:air:b.test:x"`), "foreign-publisher@~/identifier", ""},
		{with(`"identifier":"urn:air:Example.com:x","url":"http://localhost:5173/a"`), "placeholder@~/identifier foreign-publisher@~/identifier url-private@~/url", ""},
		{with(`"url":"https://api.example.org./a"`), "placeholder@~/url", ""},
		{with(`"url":"https://[::1]/a"`), "url-private@~/url", ""},
		{with(`"url":"https://192.168.1.2/a"`), "url-private@~/url", ""},
		{with(`"type":"application/agent-plugins+gzip;v=1"`), "type-params@~/type", ""},
		{without(withURL), "url-data@~", "stc"},
		{with(`"data":null`), "url-data@~ field-type@~/data", "stc"},
		{with(`"identifier":7`), "field-type@~/identifier", "stc"},
		{with(`"description":null,"tags":["a",1]`), "field-type@~/description field-type@~/tags/1", "stc"},
		{with(`"capabilities":{},"@context":1`), "field-type@~/capabilities field-type@~/@context", "st"},
		{with(`"metadata":{"a/b":{}}`), "metadata-value@~/metadata/a~1b", "st"},
		{with(`"url":"https://[::1]/?tag[]=a"`), "url-format@~/url", "sc"},
		{with(`"url":"https://a.test/#a#b"`), "url-format@~/url", "sc"},
		{with(`"url":"/card"`), "url-format@~/url", "sc"},
		{with(`"url":"https://a.test/a b"`), "url-format@~/url", "sc"},
		{with(`"url":"https:card"`), "url-format@~/url", "sc"},
		{with(`"url":"https://a.test/?%"`), "url-format@~/url", "sc"},
		{with(`"updatedAt":"2026-08-26"`), "date-format@~/updatedAt", "sc"},
		{with(`"updatedAt":"2026-02-30T00:00:00Z"`), "date-format@~/updatedAt", "sc"},
		{with(`"type":"mcp"`), "type-syntax@~/type", "s"},
		{with(`"type":"application/mcp-server+json"`), "type-renamed@~/type", ""},
		{with(`"type":"text/markdown"`), "type-params@~/type", ""},
		{with(`"type":"application/ai-registry+json; v=1"`), "type-params@~/type", ""},
		{with(`"type":"text/html"`), "type-unknown@~/type", ""},
		{without(withQueries), "queries-missing@~", ""},
		{with(`"representativeQueries":["a"]`), "queries-count@~/representativeQueries", ""},
		{with(`"representativeQueries":["a","b","c","d","e","f"]`), "queries-count@~/representativeQueries", ""},
		{with(`"representativeQueries":null`), "queries-type@~/representativeQueries", "st"},
		{with(`"representativeQueries":["a","b",3]`), "queries-type@~/representativeQueries/2", "st"},
		{with(`"trustManifest":"x"`), "trust-identity@~/trustManifest", "st"},
		{with(`"trustManifest":null`), "trust-identity@~/trustManifest", "s"},
		{with(`"trustManifest":{}`), "trust-identity@~/trustManifest", "st"},
		{with(`"trustManifest":{"identity":{ }}`), "trust-identity@~/trustManifest/identity", "st"},
		{with(`"trustManifest":{"identity":{"a":1}}`), "trust-shape@~/trustManifest/identity", ""},
		{with(`"trustManifest":{"identity":"a.test"}`), "trust-shape@~/trustManifest/identity", ""},
		{with(trust + `"attestations":[{"type":"a"}]}`), "trust-shape@~/trustManifest/attestations/0", ""},
		{with(trust + `"provenance":[1]}`), "trust-shape@~/trustManifest/provenance/0", ""},
		{with(`"TrustManifest":{"identity":"a"}`), "trust-shape@~/TrustManifest", ""},
		{with(`"TrustManifest":{}`), "trust-shape@~/TrustManifest trust-shape@~/TrustManifest", "t"},
		{with(`"trustManifest":{"identity":"https://b.test"}`), "trust-binding@~/trustManifest/identity", "s"},
		{with(`"trustManifest":{"identity":"spiffe://id.a.test/x"}`), "trust-subdomain@~/trustManifest/identity", ""},
		{`{"specVersion":"0.9","entries":[],"collections":[]}`, "collections@/collections", ""},
		{manifest(entry(sound), entry(sound)), "duplicate@/entries/1/identifier", "c"},
		{with(`"digest":"sha256:AB"`), "digest@~/digest", "c"},
		{manifest(inline(manifest() + `,"digest":"` + digestOf("") + `"`)), "digest@~/digest", "c"},
		{manifest(inline(`{}`)), "nested@~/data", ""},
		{manifest(inline(without(withName))), "nested@~/data/entries/0", ""},
		{nestedDeep(ard.MaxNesting + 1), "nested@~/data" + strings.Repeat("/entries/0/data", ard.MaxNesting), ""},
		{`{"entries":[]}`, "catalog-version@", "c"},
		{`{"specVersion":"0.9","host":{},"entries":[]}`, "catalog-shape@/host", "c"},
		{with(`"trustManifests":[{}]`), "catalog-shape@~/trustManifests/0", "c"},
	} {
		if r := validate(c.body); places(r) != c.places || failed(r.Verdicts) != c.failed {
			t.Errorf("%s\n got %q, failing %q\nwant %q, failing %q", c.body, places(r), failed(r.Verdicts), c.places, c.failed)
		}
	}
}

func TestSyntaxMessagesNameTheCause(t *testing.T) {
	for body, want := range map[string]string{
		" ": "empty", `{"entries":[`: "stops short", "\xff\xfe{\x00}\x00": "UTF-16", "```json\n{}\n```": "fence",
		"<!doctype html>": "HTML", `{} {}`: "text follows", nest(ard.MaxDepth+1, ""): "200 deep",
	} {
		if r := validate(body); len(r.Findings) != 1 || !strings.Contains(r.Findings[0].Message, want) {
			t.Errorf("%.20q gives %+v, want %q", body, r.Findings, want)
		}
	}
}

func TestAICatalogComparesIdentifiersAsWritten(t *testing.T) {
	for prefixes, want := range map[string]finding.Verdict{
		"urn:air: urn:ai:":                 finding.Pass,
		"urn:air: urn:ai: URN:AI:":         finding.Pass,
		"urn:air: urn:ai: urn:air:":        finding.Fail,
		"urn:air: urn:ai: URN:AI: urn:ai:": finding.Fail,
	} {
		var entries []string
		for prefix := range strings.FieldsSeq(prefixes) {
			entries = append(entries, entry(sound+`"identifier":"`+prefix+`a.test:x"`))
		}
		if r := validate(manifest(entries...)); r.Verdicts.AICatalog != want || r.Counts["duplicate"] != len(entries)-1 {
			t.Errorf("%s: ai_catalog %s, counts %v", prefixes, r.Verdicts.AICatalog, r.Counts)
		}
	}
}

func TestOrigin(t *testing.T) {
	d := ard.Parse([]byte(with(`"identifier":"urn:air:b.test:x"`)))
	if got := places(ard.Validate(d, ard.Origin{})); got != "" {
		t.Errorf("no origin gives %q", got)
	}
	if r := ard.Validate(d, ard.Origin{LegacyPathOnly: true}); places(r) != "legacy-path@" || failed(r.Verdicts) != "" {
		t.Errorf("the old path gives %+v", r)
	}
}

func TestJSONLDNeedsNoEnvelope(t *testing.T) {
	for block, want := range map[string]string{
		`{"@graph":[{"name":"A"},` + entry(sound) + `]}`:           "",
		`{"@graph":[{"name":"A"},` + entry(sound+`"url":1`) + `]}`: "field-type@/@graph/1/url",
		`{"name":"A"}`: "entries@",
		idOnly + `,`:   "json@",
	} {
		if got := places(ard.Validate(ard.ParseJSONLD([]byte(block)), ard.Origin{})); got != want {
			t.Errorf("%s gives %q, want %q", block, got, want)
		}
	}
}

func TestLinesAndColumns(t *testing.T) {
	r := validate("\uFEFF{\"specVersion\":\"0.9\",\r\n\"entries\":[\r\n\t\"é世\", 1,\n2]}")
	var got [][2]int
	for _, f := range r.Findings {
		got = append(got, [2]int{f.Line, f.Column})
	}
	if want := [][2]int{{1, 1}, {3, 2}, {3, 8}, {4, 1}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFloodIsCountedAndHidesNothing(t *testing.T) {
	r := validate(manifest(strings.Repeat("0,", 999)+"0", entry(sound+`"url":"x"`)))
	last := r.Findings[len(r.Findings)-1]
	if r.Errors != 1001 || r.Counts["entry-object"] != 1000 || r.Omitted != 1000-finding.MaxPerCode ||
		len(r.Findings) != finding.MaxPerCode+1 || last.Pointer != "/entries/1000/url" {
		t.Errorf("%d errors, counts %v, %d omitted, %d listed, last %+v", r.Errors, r.Counts, r.Omitted, len(r.Findings), last)
	}
}

func TestALongPointerGivesWayToTheEnclosingOne(t *testing.T) {
	const enclosing, limit = "/entries/0/metadata", 1024
	const room = limit - len(enclosing+"/")
	for name, want := range map[string]int{
		strings.Repeat("a", room):      limit,
		strings.Repeat(`\u0061`, room): limit,
		strings.Repeat("a", room+1):    len(enclosing),
		strings.Repeat("/", room/2+1):  len(enclosing),
		strings.Repeat("a", 10*limit):  len(enclosing),
	} {
		if got := validate(with(`"metadata":{"` + name + `":[]}`)).Findings[0].Pointer; len(got) != want || !strings.HasPrefix(got, enclosing) {
			t.Errorf("a name of %d bytes, %.8s…, gives a pointer of %d, want %d", len(name), name, len(got), want)
		}
	}
}
