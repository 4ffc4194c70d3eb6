//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"github.com/ardprobe/ardprobe/internal/outfile"
)

// makeInputs writes to the working folder each input that the commands' words call for, unless it is there.
func makeInputs(ctx context.Context, s size, words []string) error {
	debug.SetGCPercent(800)
	const entry = `{"identifier":"urn:air:example.test:server:s%[1]d","displayName":"Server %[1]d","type":"application/mcp-server-card+json",` +
		`"url":"https://example.test/%[1]d.json","representativeQueries":["find thing %[1]d","use thing %[1]d"]}`
	ranked := list(s, "%[2]d,%[1]s\n")
	files := map[string]func(io.Writer) error{
		"list.txt":   list(s, "%[1]s\n"),
		"list.csv":   ranked,
		"list.jsonl": list(s, `{"domain":"%[1]s","rank":%[2]d,"status":"not_serving"}`+"\n"),
		"list.zone":  list(s, "%[1]s.\t86400\tin\tns\tns1.example.test.\n"),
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
		if slices.Contains(words, name) && missing(name) {
			group.Go(func() error {
				return outfile.Replace(name, func(file io.Writer) error {
					w := bufio.NewWriter(file)
					return errors.Join(write(w), w.Flush())
				})
			})
		}
	}
	readsStore := func(word string) bool {
		return slices.Contains([]string{"status", "report", "diff", "export", "prune"}, word)
	}
	if slices.ContainsFunc(words, readsStore) && missing(storeFile) {
		group.Go(func() error { return makeStore(ctx, s.domains) })
	}
	return group.Wait()
}

func missing(name string) bool {
	_, err := os.Stat(name)
	return err != nil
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
