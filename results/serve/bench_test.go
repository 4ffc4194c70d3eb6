package serve

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// prose draws from 30,000 words by Zipf's law. The commonest is in half of all entries.
func prose(seed, words int) string {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(uint64(seed), 1)), 1.05, 8, 30_000)
	text := make([]string, words)
	for i := range text {
		text[i] = fmt.Sprint("w", zipf.Uint64(), "x")
	}
	return strings.Join(text, " ")
}

// BenchmarkServer asks over HTTP, of a store of a million domains that publish 100,000 entries.
func BenchmarkServer(b *testing.B) {
	const size, publisherEvery, perPublisher, total = 1_000_000, 200, 20, 100_000
	db := filepath.Join(b.TempDir(), "a.db")
	storetest.Write(b, db, results.Run{}, size, func(i int) *storetest.Site {
		domain := fmt.Sprintf("d%d.test", i)
		if i%publisherEvery != 0 {
			return storetest.Plain(domain)
		}
		entries := make([]string, perPublisher)
		for k := range entries {
			seed := 10 * (i/publisherEvery*perPublisher + k)
			entries[k] = fmt.Sprintf(`{"identifier":"urn:air:%s:e%d","displayName":%q,"type":"application/mcp-server-card+json","url":"/%[2]d","description":%[4]q,"representativeQueries":[%q,%q,%q],"tags":[%q]}`,
				domain, k, prose(seed+3, 3), prose(seed+4, 20), prose(seed, 5), prose(seed+1, 5), prose(seed+2, 5), prose(seed+5, 1))
		}
		return storetest.Publisher(domain, `{"entries":[`+strings.Join(entries, ",")+`]}`)
	})
	started := time.Now()
	s := serveStore(b, db, Options{})
	for _, path := range []string{"/agents", "/domains/d0.test", "/report.json"} {
		for status := 0; status != http.StatusOK; {
			status, _, _ = s.ask("GET "+path, "")
		}
		b.Logf("%s was ready after %s", path, time.Since(started))
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.Logf("the live heap is %d MiB", memory.HeapAlloc>>20)

	measure := func(name string, request func(i int) (line, body string)) {
		b.Run(name, func(b *testing.B) {
			var times []time.Duration
			for i := 0; b.Loop(); i++ {
				line, body := request(i * 7919 % total)
				start := time.Now()
				if status, text, _ := s.ask(line, body); status != http.StatusOK {
					b.Fatal(text)
				}
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
		})
	}
	search := func(text, more string) (string, string) {
		return "POST /search", fmt.Sprintf(`{"query":{"text":%q%s}}`, text, more)
	}
	measure("search", func(i int) (string, string) { return search(prose(10*i, 5), "") })
	b.Run("recall", func(b *testing.B) {
		found := 0
		for i := 0; b.Loop(); i++ {
			n := i * 7919 % total
			best := strings.Fields(site{b, s.db, s.url}.found(fmt.Sprintf(`{"text":%q}`, prose(10*n, 5))))
			if slices.Contains(best[:min(3, len(best))], fmt.Sprintf("d%d.test:e%d", n/perPublisher*publisherEvery, n%perPublisher)) {
				found++
			}
		}
		b.ReportMetric(100*float64(found)/float64(b.N), "%-in-top-3")
	})
	measure("search-filtered", func(i int) (string, string) {
		return search(prose(10*i, 5), `,"filter":{"type":"application/mcp-server-card+json"}`)
	})
	measure("search-commonest-words", func(int) (string, string) { return search("w0x w1x w2x", "") })
	measure("explore", func(int) (string, string) {
		return "POST /explore", `{"resultType":{"facets":[{"field":"publisher"}]}}`
	})
	measure("agents", func(int) (string, string) { return "GET /agents?pageSize=100", "" })
	measure("domain", func(i int) (string, string) { return fmt.Sprintf("GET /domains/d%d.test", 10*i), "" })
}
