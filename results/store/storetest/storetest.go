// Package storetest makes up observations and stores them, for the tests and benchmarks of whatever
// reads a store.
package storetest

import (
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store"
)

// Site is a made-up visit to one domain.
type Site struct {
	evidence.Observation
	Rank   uint32
	Bodies evidence.Bodies
	// JudgedAs, if set, gives the row that is stored, as if other rules had judged the visit.
	JudgedAs *Site
}

// Plain returns a site that answers everything and publishes nothing.
func Plain(domain string) *Site {
	s := &Site{Bodies: evidence.Bodies{}}
	try := evidence.Try{
		At:        evidence.Now(),
		Robots:    s.Answer("https://"+domain+"/robots.txt", http.StatusNotFound, ""),
		ARDJSON:   s.Answer("https://"+domain+evidence.ARDPath, http.StatusNotFound, ""),
		AICatalog: s.Answer("https://"+domain+evidence.AICatalogPath, http.StatusNotFound, ""),
		Home:      s.Answer("https://"+domain+"/", http.StatusOK, "<html>"),
	}
	for route := range evidence.RouteCount {
		for _, label := range route.Labels() {
			try.DNS = append(try.DNS, evidence.DNSName{Label: label, Queries: []evidence.Query{{Type: "SVCB", Failure: evidence.NXDomain}}})
		}
	}
	s.Observation = evidence.Observation{Domain: domain, Worker: "worker", Tries: []evidence.Try{try}, KnownRoutes: evidence.RoutesToday}
	return s
}

// Publisher returns a site that serves a manifest at the new well-known path.
func Publisher(domain, manifest string) *Site {
	s := Plain(domain)
	s.Tries[0].ARDJSON = s.Answer("https://"+domain+evidence.ARDPath, http.StatusOK, manifest)
	return s
}

// Failing returns a site at which every request fails for one reason.
func Failing(domain string, reason evidence.Reason) *Site {
	s := Plain(domain)
	for _, f := range s.Tries[0].Fetches() {
		*f = evidence.Unsent(f.Last().URL, reason)
	}
	return s
}

// Answer returns the record of a request that was answered, and keeps the body as a crawler would.
func (s *Site) Answer(url string, status int, body string) *evidence.Fetch {
	sum := sha256.Sum256([]byte(evidence.Host(url)))
	f := &evidence.Fetch{Hops: []evidence.Hop{{URL: url, Status: status, Address: netip.AddrFrom4([4]byte(sum[:4]))}}}
	if status == http.StatusOK {
		f.Body = s.Keep(body, evidence.Classify)
	}
	return f
}

// Keep returns the record of a body, and keeps the body if its kind is stored.
func (s *Site) Keep(body string, classify evidence.Classifier) evidence.Body {
	record := evidence.Body{Size: len(body)}
	if record.Kind, _ = classify([]byte(body)); record.Kind.Stored() {
		record.SHA256 = sha256.Sum256([]byte(body))
		s.Bodies[record.SHA256] = []byte(body)
	}
	return record
}

// Manifest returns a valid manifest with one entry of the publisher's for each name.
func Manifest(publisher string, names ...string) string {
	entries := make([]string, len(names))
	for i, name := range names {
		entries[i] = fmt.Sprintf(`{"identifier":"urn:air:%[1]s:server:%[2]s","displayName":"%[2]s",`+
			`"type":"application/mcp-server-card+json","url":"https://%[1]s/%[2]s.json",`+
			`"representativeQueries":["find %[2]s","use %[2]s"]}`, publisher, name)
	}
	return `{"entries":[` + strings.Join(entries, ",") + `]}`
}

// commitEvery keeps a large made-up run in bounded memory.
const commitEvery = 50_000

// Write adds a run over size domains to the store at path. site is called twice for each ordinal.
// A site with no tries is listed and gets no row, which leaves the run partial.
func Write(tb testing.TB, path string, record results.Run, size int, site func(ordinal int) *Site) *store.Run {
	tb.Helper()
	writer, err := store.OpenWriter(path)
	Check(tb, err)
	defer func() { Check(tb, writer.Close()) }()
	draft := writer.Draft()
	for i := range size {
		s := site(i)
		Check(tb, draft.Add(s.Domain, s.Rank))
	}
	record.KnownRoutes = cmp.Or(record.KnownRoutes, evidence.RoutesToday)
	if record.Rules == 0 {
		record.Rules, record.Grades = results.Rules, quality.Version
	}
	run, err := draft.Begin(record)
	Check(tb, err)
	journal, err := writer.Journal(run)
	Check(tb, err)
	for i := range size {
		if s := site(i); len(s.Tries) > 0 {
			result, err := store.NewResult(uint32(i), &s.Observation, record.Settings.Method, s.Bodies)
			Check(tb, err)
			if as := s.JudgedAs; as != nil {
				as.Tries[0].At = s.Tries[0].At
				other, err := store.NewResult(uint32(i), &as.Observation, record.Settings.Method, as.Bodies)
				Check(tb, err)
				result.Status, result.Row = other.Status, other.Row
			}
			Check(tb, journal.Add(result))
		}
		if (i+1)%commitEvery == 0 || i == size-1 {
			Check(tb, journal.Commit())
		}
	}
	return run
}

// WriteSites is Write for a list of sites.
func WriteSites(tb testing.TB, path string, record results.Run, sites ...*Site) *store.Run {
	tb.Helper()
	return Write(tb, path, record, len(sites), func(i int) *Site { return sites[i] })
}

//go:embed testdata/*.gz
var fixtures embed.FS

// Fixture returns a file that an earlier version wrote. testdata/README.md lists them.
func Fixture(tb testing.TB, name string) []byte {
	tb.Helper()
	packed, err := fixtures.Open("testdata/" + name + ".gz")
	Check(tb, err)
	unpacked, err := gzip.NewReader(packed)
	Check(tb, err)
	content, err := io.ReadAll(unpacked)
	Check(tb, err)
	return content
}

// FixtureFile returns the path of a new copy of a fixture.
func FixtureFile(tb testing.TB, name string) string {
	path := filepath.Join(tb.TempDir(), name)
	Check(tb, os.WriteFile(path, Fixture(tb, name), 0o600))
	return path
}

// Check ends the test if there is an error.
func Check(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}
