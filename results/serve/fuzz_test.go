package serve

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/serve/index"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func FuzzPageToken(f *testing.F) {
	x, err := index.Build(func(func(*entries.Entry, error) bool) {}, nil, nil)
	storetest.Check(f, err)
	defer x.Close()
	c := &catalog{Index: x}
	for _, seed := range []string{"7", "-1", "+1", "2147483647", "2147483648", ""} {
		f.Add("q", seed)
	}
	f.Fuzz(func(t *testing.T, query, end string) {
		first, _ := newPager(c, query, "", 1)
		token := first.prefix + end
		if _, err := newPager(c, query+"x", token, 1); err == nil {
			t.Errorf("%q fits another query", token)
		}
		p, err := newPager(c, query, token, 1)
		if err != nil {
			return
		}
		if again, err := newPager(c, query, p.next(math.MaxInt), 1); err != nil || p.offset < 0 || again.offset != p.offset {
			t.Errorf("%q gives the offset %d, whose token gives the error %v", token, p.offset, err)
		}
	})
}

func FuzzSubmission(f *testing.F) {
	for _, seed := range []string{`{"domain":"https://New.test/a"}`, "domain=a.test%0Ab.test", "domain=b%C3%BCcher.test&x", "domain=old.test", "domain=retired.test", "domain=Hand.test"} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "submitted.txt")
	f.Fuzz(func(t *testing.T, body string) {
		text, err := submittedText(strings.NewReader(body))
		if err != nil {
			return
		}
		storetest.Check(t, os.WriteFile(path, []byte("# retired.test\nold.test"), 0o600))
		answer, err := openSubmissions(t, path).add(netip.Prefix{}, text)
		want := []string{"old.test"}
		if err == nil && answer.Domain != want[0] {
			want = append(want, answer.Domain)
		}
		// What a run reads from the list.
		var names []string
		list, _ := os.ReadFile(path)
		_, err = domains.Read(t.Context(), []domains.Source{domains.Stream("list", bytes.NewReader(list))}, domains.Options{}, func(e domains.Entry) error {
			names = append(names, e.Name)
			return nil
		})
		if err != nil || !slices.Equal(names, want) || answer.Added != (len(want) == 2) {
			t.Errorf("%q gave %+v, and the list %q; error %v", body, answer, list, err)
		}
	})
}

func FuzzToolCall(f *testing.F) {
	f.Add("search", `{"query":{"text":"rain","filter":{"tags":["free"],"identifier":"urn:ai:"}},"pageSize":1,"pageToken":""}`)
	f.Add("lookup_domain", `{"domain":"https://www.Shop.test/a"}`)
	f.Add("adoption", `{"run":1}`)
	f.Add("adoption", `{"run":-1e99}`)
	f.Add("search", `null`)
	s := serveStore(f, sampleStore(f), Options{})
	s.awaitRun(1)
	f.Fuzz(func(t *testing.T, tool, arguments string) {
		name, _ := json.Marshal(tool)
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%s,"arguments":%s}}`, name, arguments)
		status, text, _ := site{t, s.db, s.url}.ask("POST /mcp", body, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
		if status >= http.StatusInternalServerError || status == http.StatusOK && !json.Valid([]byte(text)) {
			t.Errorf("%s gave %d %.200s", body, status, text)
		}
	})
}
