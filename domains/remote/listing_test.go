package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/domains"
)

// dialect is how a stand-in for a real registry pages.
type dialect struct {
	// array, total and token name the members of an answer. Without a token, pages go by offset.
	array, total, token string
	// largest is the longest page. A longer one is cut to it, unless refuses is set.
	largest                            int
	refuses, searchOnly, ignoresOffset bool
	// before may answer a request for the page at an offset itself.
	before func(w http.ResponseWriter, at int) (answered bool)
}

func (d dialect) serving(entries int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		request := registry.SearchRequest{PageToken: query.Get("pageToken")}
		request.PageSize, _ = strconv.Atoi(query.Get("pageSize"))
		_ = json.NewDecoder(r.Body).Decode(&request)
		if d.token == "" && !d.ignoresOffset {
			request.PageToken = query.Get("offset")
		}
		at, _ := strconv.Atoi(request.PageToken)
		switch {
		case d.searchOnly != (r.URL.Path == registry.SearchPath):
			http.NotFound(w, r)
		case d.refuses && request.PageSize > d.largest:
			w.WriteHeader(http.StatusUnprocessableEntity)
		case d.before == nil || !d.before(w, at):
			var items []string
			for ; at < entries && len(items) < min(cmp.Or(request.PageSize, d.largest), d.largest); at++ {
				items = append(items, fmt.Sprintf(`{"identifier":"urn:air:p%d.test:x","url":7}`, at))
			}
			fmt.Fprintf(w, `{%q:[%s]`, d.array, strings.Join(items, ","))
			if d.total != "" {
				fmt.Fprintf(w, `,%q:%d`, d.total, entries)
			}
			if d.token != "" && at < entries {
				fmt.Fprintf(w, `,%q:"%d"`, d.token, at)
			}
			fmt.Fprint(w, "}")
		}
	}
}

func readRegistry(t *testing.T, timeout time.Duration, handler http.HandlerFunc) (publishers int, err error) {
	w := start(t, map[string]http.HandlerFunc{"one.test": handler})
	w.Timeout, w.Politeness.PerAddress = timeout, 1000
	names, _, err := w.read("registry:https://one.test")
	return len(strings.Fields(names)), err
}

var neuronto = dialect{array: "items", total: "totalSize", token: "nextPageToken", largest: 100}

func TestRegistriesAreReadWhole(t *testing.T) {
	for name, d := range map[string]dialect{
		"the specification":       {array: "items", total: "total", token: "pageToken", largest: 100},
		"Neuronto":                neuronto,
		"Agent Finder":            {array: "results", total: "total", largest: 30},
		"Apicurio":                {array: "entries", token: "nextPageToken", largest: 100},
		"Hugging Face":            {array: "results", token: "pageToken", largest: 20, refuses: true, searchOnly: true},
		"small pages only":        {array: "items", token: "pageToken", largest: 7, refuses: true},
		"offsets without a total": {array: "items", largest: 50},
	} {
		for _, entries := range []int{3, 200, 230} {
			t.Run(fmt.Sprint(name, " ", entries), func(t *testing.T) {
				t.Parallel()
				if got, err := readRegistry(t, 5*time.Second, d.serving(entries)); got != entries || err != nil {
					t.Errorf("got %d publishers, and the error %v", got, err)
				}
			})
		}
	}
}

func TestARegistryThatKnowsNoOffset(t *testing.T) {
	var asked atomic.Int32
	d := dialect{array: "items", largest: 100, ignoresOffset: true, before: func(http.ResponseWriter, int) bool { asked.Add(1); return false }}
	if got, err := readRegistry(t, 5*time.Second, d.serving(100)); got != 100 || err != nil || asked.Load() != 2 {
		t.Errorf("a full page gave %d publishers in %d requests, and the error %v", got, asked.Load(), err)
	}
	d.total = "totalSize"
	if _, err := readRegistry(t, 5*time.Second, d.serving(150)); !strings.Contains(fmt.Sprint(err), "after 100 of 150") {
		t.Errorf("falling short of the total gave the error %v", err)
	}
}

func TestAFailedPageKeepsTheEarlierOnes(t *testing.T) {
	d := neuronto
	d.before = func(w http.ResponseWriter, at int) bool {
		if at == 200 {
			w.WriteHeader(http.StatusBadGateway)
		}
		return at == 200
	}
	if got, err := readRegistry(t, 5*time.Second, d.serving(230)); got != 200 || !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "incomplete: page 3 failed") {
		t.Errorf("got %d publishers, and the error %v", got, err)
	}
}

func TestASlowPageIsWaitedFor(t *testing.T) {
	t.Parallel()
	const timeout = 300 * time.Millisecond
	d := neuronto
	d.before = func(_ http.ResponseWriter, at int) bool {
		if at == 100 {
			time.Sleep(timeout*timeoutsPerPage + timeout/3)
		}
		return false
	}
	if got, err := readRegistry(t, timeout, d.serving(230)); got != 230 || err != nil {
		t.Errorf("got %d publishers, and the error %v", got, err)
	}
}

func TestHostsUnderAPublisherAreListed(t *testing.T) {
	w := start(t, map[string]http.HandlerFunc{"one.test": func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"sourceHosts":["docs.a.test"],"items":[
			{"identifier":"urn:air:a.test:x","url":"https://API.a.test/x","trustManifest":{"identity":"did:web:id.a.test"}},
			{"identifier":"urn:air:b.test:x","url":"https://cdn.test/x","trustManifest":[]}]}`)
	}})
	w.want("registry:https://one.test", "a.test b.test api.a.test id.a.test docs.a.test")
}

func TestAnyWayOfPagingIsReadWhole(t *testing.T) {
	var handler atomic.Value
	w := start(t, map[string]http.HandlerFunc{"one.test": func(w http.ResponseWriter, r *http.Request) { handler.Load().(http.HandlerFunc)(w, r) }})
	w.Politeness.PerAddress = 1e6
	rapid.Check(t, func(t *rapid.T) {
		oneOf := func(label string, names ...string) string { return rapid.SampledFrom(names).Draw(t, label) }
		d := dialect{
			array: oneOf("array", "items", "results", "entries"), total: oneOf("total", "", "total", "totalSize"), token: oneOf("token", "", "pageToken", "nextPageToken"),
			largest: rapid.IntRange(5, 120).Draw(t, "largest"), refuses: rapid.Bool().Draw(t, "refuses"),
		}
		// With neither a token nor a total, only a usual size shows that a page was cut.
		if d.token == "" && d.total == "" {
			d.largest = rapid.SampledFrom(usualPageSizes).Draw(t, "usual size")
		}
		entries := rapid.IntRange(1, 3*d.largest).Draw(t, "entries")
		handler.Store(d.serving(entries))
		if names, _, err := w.read("registry:https://one.test"); len(strings.Fields(names)) != entries || err != nil {
			t.Fatalf("got %d publishers, and the error %v", len(strings.Fields(names)), err)
		}
	})
}

func FuzzRegistryPage(f *testing.F) {
	f.Add(`{"sourceHosts":["Docs.a.test","10.0.0.1"],"results":[{"identifier":"urn:ai:A.test:x","url":"https://api.a.test/","trustManifest":{"identity":"did:web:b.test"}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var answer page
		l := &listing{seen: map[string]bool{}, bytesLeft: maxClaimBytes}
		if json.Unmarshal([]byte(text), &answer) != nil || l.take(&answer) != nil {
			return
		}
		left := l.bytesLeft
		if err := l.take(&answer); err != nil || l.bytesLeft != left {
			t.Errorf("the same page again added something, or gave the error %v", err)
		}
		for _, host := range l.claims.Hosts {
			if name, _ := domains.Normalize(host); name != host {
				t.Errorf("the host %q is no domain name", host)
			}
		}
	})
}
