//go:build unix

package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"github.com/ardprobe/ardprobe/internal/outfile"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// makeInputs writes to the working folder all that the jobs read.
func makeInputs(ctx context.Context, s size) error {
	debug.SetGCPercent(800)
	const entry = `{"identifier":"urn:air:example.test:server:s%[1]d","displayName":"Server %[1]d","type":"application/mcp-server-card+json",` +
		`"url":"https://example.test/%[1]d.json","representativeQueries":["find thing %[1]d","use thing %[1]d"]}`
	ranked := list(s, "%[2]d,%[1]s\n")
	files := map[string]func(io.Writer) error{
		"list.txt":           list(s, "%[1]s\n"),
		"list.csv":           ranked,
		"list.jsonl":         list(s, `{"domain":"%[1]s","rank":%[2]d,"status":"not_serving"}`+"\n"),
		"list.zone":          list(s, "%[1]s.\t86400\tin\tns\tns1.example.test.\n"),
		"certificates.jsonl": list(s, `{"id":"%[2]d","dns_names":["*.%[1]s","%[1]s"]}`+"\n"),
		"groups.csv": func(w io.Writer) error {
			_, err := io.WriteString(w, "domain,group\n")
			return errors.Join(err, list(s, "%[1]s,%.1[1]s\n")(w))
		},
		"list.csv.gz": func(w io.Writer) error {
			packed := gzip.NewWriter(w)
			return errors.Join(ranked(packed), packed.Close())
		},
		"manifest.json": manifest(s, entry),
		"faulty.json":   manifest(s, `{"identifier":"urn:ai:example.test:s%d","type":7,"url":"not a URL"}`),
		"token.json": func(w io.Writer) error {
			_, err := fmt.Fprintf(w, `{"name":"test.example/server","token":"sk-%s"}`, strings.Repeat("a1", s.bytes/2-50))
			return err
		},
	}
	var group errgroup.Group
	for name, write := range files {
		group.Go(func() error {
			return outfile.Replace(name, func(file io.Writer) error {
				w := bufio.NewWriter(file)
				return errors.Join(write(w), w.Flush())
			})
		})
	}
	group.Go(func() error { return makeStore(ctx, s.domains) })
	return group.Wait()
}

// scatter gives each number another that looks random (SplitMix64), and no two the same.
func scatter(n int) uint64 {
	x := uint64(n+1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func domain(n int) string {
	return strconv.FormatUint(scatter(n), 36) + [...]string{".test", ".example", ".invalid"}[n%3]
}

// list formats each line from a domain and its rank.
func list(s size, line string) func(io.Writer) error {
	return func(w io.Writer) (err error) {
		for n := 0; n < s.lines && err == nil; n++ {
			_, err = fmt.Fprintf(w, line, domain(n), n+1)
		}
		return err
	}
}

// manifest formats each entry from its number.
func manifest(s size, entry string) func(io.Writer) error {
	return func(w io.Writer) error {
		text := []byte(`{"specVersion":"1.0","host":{"displayName":"Example"},"entries":[`)
		for n := 0; len(text) < s.bytes-2*len(entry); n++ {
			text = append(fmt.Appendf(text, entry, n), ',')
		}
		_, err := w.Write(append(text[:len(text)-1], "]}"...))
		return err
	}
}

const storeFile = "ardprobe.db"

var record = results.Run{List: results.List{Name: "made up"}, Rules: results.Rules, Grades: quality.Version, KnownRoutes: evidence.RoutesToday, Settings: results.Settings{Timeout: 12 * time.Second}}

// makeStore writes two runs whose lists have half of their domains in common, and a refresh of the
// second one's publishers.
func makeStore(ctx context.Context, domains int) error {
	writer, err := store.OpenWriter(storeFile)
	if err != nil {
		return err
	}
	defer writer.Close()
	var run *store.Run
	for _, first := range []int{0, domains / 2} {
		list := writer.Draft()
		for n := range domains {
			if err := list.Add(domain(first+n), uint32(n+1)); err != nil {
				return err
			}
		}
		if run, err = list.Begin(record); err != nil {
			return err
		}
		if err := finish(ctx, writer, run, first); err != nil {
			return err
		}
	}
	refresh, err := writer.Choose(ctx, run, []results.Status{results.StatusServing})
	if err != nil {
		return err
	}
	if run, err = refresh.Begin(record); err != nil {
		return err
	}
	return finish(ctx, writer, run, domains/2)
}

// finish does to a run what the command run would.
func finish(ctx context.Context, writer *store.Writer, run *store.Run, first int) error {
	if err := fill(ctx, writer, run, first); err != nil {
		return err
	}
	return entries.SaveSnapshot(ctx, writer, run)
}

// fill gives a result to each domain of the run that has none. Its list starts at domain number first.
func fill(ctx context.Context, writer *store.Writer, run *store.Run, first int) error {
	journal, err := writer.Journal(run)
	if err != nil {
		return err
	}
	const batchesPerCommit = 256
	for turn := 0; turn < run.Batches(); turn += batchesPerCommit {
		made := make([][]store.Result, min(batchesPerCommit, run.Batches()-turn))
		var group errgroup.Group
		group.SetLimit(runtime.NumCPU())
		for i := range made {
			group.Go(func() error {
				start := run.Order.Batch(turn+i) * store.BatchSize
				for ordinal := start; ordinal < min(start+store.BatchSize, run.List.Size); ordinal++ {
					if journal.Has(uint32(ordinal)) {
						continue
					}
					s := site(first+ordinal, int(run.ID), turn+i)
					result, err := store.NewResult(uint32(ordinal), &s.Observation, results.Full, s.Bodies)
					if err != nil {
						return err
					}
					made[i] = append(made[i], result)
				}
				return nil
			})
		}
		err := cmp.Or(group.Wait(), ctx.Err())
		for _, result := range slices.Concat(made...) {
			err = cmp.Or(err, journal.Add(result))
		}
		if err := cmp.Or(err, journal.Commit()); err != nil {
			return err
		}
	}
	return nil
}

// site makes 1% of the domains publishers of one to eight entries, and a fifth of them fail. A tenth
// of the publishers change between runs. A batch's visits are spread over eight seconds.
func site(n, run, turn int) (s *storetest.Site) {
	name, luck := domain(n), scatter(-n-2)
	switch percent, variety := luck%100, luck/100; {
	case percent == 0:
		names := []string{"search", "billing", "docs", "support", "orders", "status", "maps", "mail"}[:1+variety%8]
		if variety/8%10 == uint64(run) {
			names[0] = "changed"
		}
		s = storetest.Publisher(name, storetest.Manifest(name, names...))
	case percent <= 20:
		s = storetest.Failing(name, []evidence.Reason{evidence.NXDomain, evidence.NoAddress, evidence.Refused, evidence.Timeout, evidence.Challenge}[variety%5])
	default:
		s = storetest.Plain(name)
		s.Tries[0].Home.Hops[0].Platform.Server = [...]string{"nginx", "cloudflare", "Vercel", "Apache", "Netlify"}[variety%5]
	}
	const start, day = 1_798_761_600, 24 * 60 * 60
	s.Tries[0].At = evidence.Time(start + run*day + turn/4 + int(luck>>61))
	return s
}
