package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

type world struct {
	*Web
	t   *testing.T
	sim *simweb.Web
}

func start(t *testing.T, handlers map[string]http.HandlerFunc, more ...simweb.Case) world {
	for host, handler := range handlers {
		more = append(more, simweb.Case{Domain: host, Site: simweb.Host{Handler: handler}})
	}
	sim := simtest.StartTest(t, simweb.Options{Cases: more})
	client, err := fetch.NewClient(fetch.Options{AllowNet: []netip.Prefix{simweb.Network}, Roots: sim.Roots(), Dial: sim.Dial})
	if err != nil {
		t.Fatal(err)
	}
	return world{&Web{Client: client, Resolvers: []netip.AddrPort{sim.Resolver()}, UserAgent: "test", Timeout: 5 * time.Second, firstPause: time.Millisecond}, t, sim}
}

func (w world) read(arg string) (names string, summary domains.Summary, err error) {
	list, err := w.List(w.t.Context(), arg)
	if err != nil {
		return "", summary, err
	}
	var all []string
	summary, err = domains.Read(w.t.Context(), []domains.Source{list}, domains.Options{}, func(e domains.Entry) error {
		all = append(all, e.Name)
		return nil
	})
	return strings.Join(all, " "), summary, cmp.Or(err, domains.Incomplete([]domains.Source{list}))
}

func (w world) want(arg, names string) domains.Summary {
	w.t.Helper()
	got, summary, err := w.read(arg)
	if err != nil || got != names {
		w.t.Fatalf("%s gave %q and error %v, want %q", arg, got, err, names)
	}
	return summary
}

func (w world) wantError(arg, text string, unavailable bool) {
	w.t.Helper()
	_, _, err := w.read(arg)
	if err == nil || !strings.Contains(err.Error(), text) || errors.Is(err, ErrUnavailable) != unavailable || strings.Contains(err.Error(), "SECRET") {
		w.t.Errorf("%s gave the error %v, want %q and unavailable %t", arg, err, text, unavailable)
	}
}

func TestTranco(t *testing.T) {
	var asked atomic.Int32
	w := start(t, map[string]http.HandlerFunc{"tranco-list.eu": func(w http.ResponseWriter, r *http.Request) {
		reply, ok := map[string]string{
			"/api/lists/date/latest": `{"list_id":"K25GW","available":true,"failed":false,"created_on":"2026-12-31T22:00:02.1"}`,
			"/api/lists/id/6P7X":     `{"list_id":"6P7X","available":true}`,
			"/api/lists/id/82469":    `{"list_id":"82469","available":true}`,
			"/api/lists/id/SOON1":    `{"available":false,"jobs_ahead":2}`,
			"/api/lists/id/WRONG":    `{"list_id":"../x","available":true}`,
			"/download/K25GW/2":      "1,a.test\r\n2,b.test\r\n",
			"/download/6P7X/1000000": "1,c.test\r\n",
			"/download/82469/1":      "1,d.test\r\n",
		}[r.URL.Path]
		switch {
		case asked.Add(1) == 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case !ok:
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, reply)
		}
	}})
	summary := w.want("tranco:2", "a.test b.test")
	if summary.Sources[0].Remote.ID != "K25GW" || !strings.Contains(summary.String(), "Tranco list K25GW of 2026-12-31; tranco:K25GW:2") {
		t.Errorf("the summary lacks the list's ID:\n%s", summary)
	}
	w.want("tranco:6p7x", "c.test")
	w.want("tranco:82469:1", "d.test")
	w.wantError("tranco:100k", "no Tranco list with the ID 100K", false)
	w.wantError("tranco:SOON1", "still generating", true)
	w.wantError("tranco:WRONG", "unexpected shape", false)
	for _, bad := range []string{"tranco:", "tranco:0", "tranco:-5", "tranco:100,000", "tranco::5", "tranco:../x", "tranco:6P7X:"} {
		w.wantError(bad, "write tranco:100000", false)
	}
}

func TestURL(t *testing.T) {
	reply := func(r simweb.Reply) *simweb.Reply { return &r }
	w := start(t, map[string]http.HandlerFunc{
		"lists.test": func(w http.ResponseWriter, r *http.Request) {
			if user, password, _ := r.BasicAuth(); user != "SECRET" || password != "SECRET2" || r.URL.RawQuery != "token=SECRET3" {
				http.Error(w, r.URL.String(), http.StatusForbidden)
				return
			}
			http.Redirect(w, r, "https://files.test/list?signature=SECRET4", http.StatusFound)
		},
		"files.test": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				t.Error("the password followed a redirect to another host")
			}
			// More than a probe may read of one body.
			fmt.Fprint(w, "a.test\n", strings.Repeat("# "+strings.Repeat("x", 1000)+"\n", 17<<10), "b.test\n")
		},
	}, simweb.Case{Domain: "bad.test", Site: simweb.Host{HTTP: map[string]*simweb.Reply{
		"/cut":   reply(simweb.Reply{Body: strings.Repeat("a.test\n", 100), Fault: simweb.FaultCut}),
		"/drip":  reply(simweb.Reply{Body: "a.test\n", Fault: simweb.FaultDrip}),
		"/plain": reply(simweb.Reply{Redirect: "http://files.test/list?SECRET"}),
		"/loop":  reply(simweb.Reply{Redirect: "/loop"}),
		"/busy":  reply(simweb.Reply{Status: 503, Headers: map[string]string{"Retry-After": "3600"}}),
		"/inner": reply(simweb.Reply{Redirect: "https://inner.test/"}),
	}}}, simweb.Case{Domain: "inner.test", Site: simweb.Host{Addr: simweb.AddrForbidden}})

	summary := w.want("https://SECRET:SECRET2@lists.test/top.csv?token=SECRET3#SECRET5", "a.test b.test")
	if text := summary.String(); strings.Contains(text, "SECRET") || !strings.HasPrefix(text, "https://lists.test/top.csv?[query-") {
		t.Errorf("the summary is %s", text)
	}
	w.wantError("https://lists.test/top.csv?token=SECRET", "403 Forbidden", false)
	w.wantError("http://u:SECRET@lists.test/", "must be a well-formed https URL", false)
	w.wantError("https://u:SECRET@lists.test:x/", "must be a well-formed https URL", false)
	w.wantError("https://bad.test/cut?SECRET", "reset", true)
	w.wantError("https://bad.test/plain", "not https", false)
	w.wantError("https://bad.test/loop", "too_many_redirects", true)
	w.wantError("https://bad.test/busy", "pause of 1h", true)
	w.wantError("https://bad.test/inner", "private or special", false)
	w.Timeout = 700 * time.Millisecond
	w.wantError("https://bad.test/drip", "timeout", true)
	if n := w.sim.Traffic().Forbidden; n != 0 {
		t.Errorf("%d connections went past the guard", n)
	}
}

func TestMCPRegistry(t *testing.T) {
	server := func(status string, urls ...string) string {
		return `{"server":{"remotes":[{"url":"` + strings.Join(urls, `"},{"url":"`) + `"}]},"_meta":{"io.modelcontextprotocol.registry/official":{"status":"` + status + `"}}}`
	}
	mirror := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/mcp/v0.1/servers" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"servers":[%s],"metadata":{}}`, server("active", "https://x.y.example.co.uk/", "https://ann.vercel.app/"))
	}
	var second atomic.Value
	w := start(t, map[string]http.HandlerFunc{"mirror.test": mirror, evidence.Host(officialMCPRegistry): func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.RequestURI() {
		case "/v0.1/servers?limit=100&version=latest":
			fmt.Fprintf(w, `{"servers":[%s,%s,{"server":{"packages":[]}}],"metadata":{"nextCursor":"com.example/a:1+b"}}`,
				server("active", "https://MCP.a.test/sse", "https://{tenant}.b.test/mcp", "https://c.test:{port}/{path}"), server("deleted", "https://spam.test/"))
		case "/v0.1/servers?limit=100&version=latest&cursor=com.example%2Fa%3A1%2Bb":
			fmt.Fprint(w, second.Load())
		default:
			http.NotFound(w, r)
		}
	}})
	second.Store(`{"servers":[` + server("deprecated", "https://d.test", "https://mcp.a.test/") + `],"metadata":{"count":1}}`)
	if text := w.want("mcp-registry:", "mcp.a.test a.test c.test d.test").String(); !strings.Contains(text, "servers: 3, of which remote: 2") {
		t.Errorf("the summary is %s", text)
	}
	if n := w.sim.Traffic().Connections; n != 1 {
		t.Errorf("two pages took %d connections", n)
	}
	for _, path := range []string{"/mcp", "/mcp/v0.1/", "/mcp/v0.1/servers"} {
		w.want("mcp-registry:https://mirror.test"+path, "x.y.example.co.uk example.co.uk ann.vercel.app")
	}
	w.wantError("mcp-registry:mirror.test", "or a mirror's URL", false)
	second.Store("")
	if names, _, err := w.read("mcp-registry:"); names != "mcp.a.test a.test c.test" || !strings.Contains(fmt.Sprint(err), "incomplete: page 2 failed") {
		t.Errorf("a failed second page gave %q and the error %v", names, err)
	}
	for page, want := range map[string]string{
		`{"data":[]}`: "unexpected shape", `{"servers":[{"name":"x"}],"metadata":{}}`: "unexpected shape", `<html>`: "not JSON",
		`{"servers":[],"metadata":{"nextCursor":"com.example/a:1+b"}}`: "circle",
	} {
		second.Store(page)
		w.wantError("mcp-registry:", want, false)
	}
}

// standIn is a registry that gives one entry a page.
func standIn(lists bool, referrals []string, identifiers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request := registry.SearchRequest{PageToken: r.URL.Query().Get("pageToken")}
		_ = json.NewDecoder(r.Body).Decode(&request)
		at, _ := strconv.Atoi(request.PageToken)
		items, next := []claim{{Identifier: identifiers[at]}}, ""
		if at+1 < len(identifiers) {
			next = strconv.Itoa(at + 1)
		}
		switch {
		case r.URL.Path == "/api/agents" && lists:
			_ = json.NewEncoder(w).Encode(page{Items: items, Total: new(len(identifiers)), PageToken: next})
		case r.URL.Path == "/api/search" && r.Method == http.MethodPost && request.Query.Text != "":
			answer := page{Results: items, PageToken: next}
			for _, url := range referrals {
				answer.Referrals = append(answer.Referrals, registry.Referral{URL: url})
			}
			_ = json.NewEncoder(w).Encode(answer)
		default:
			http.NotFound(w, r)
		}
	}
}

func TestRegistryAndItsReferrals(t *testing.T) {
	at := func(hosts ...string) (urls []string) {
		for _, host := range hosts {
			urls = append(urls, "https://"+host+"/api/search")
		}
		return urls
	}
	second := standIn(false, at("one.test", "three.test"), "urn:air:c.test:x", "urn:air:d.test:x")
	w := start(t, map[string]http.HandlerFunc{
		"one.test": standIn(true, append(at("two.test", "inner.test", "broken.test", "out.test"), "http://four.test/api/search"),
			"urn:air:A.test:x", "urn:ai:b.test:x", "urn:air:b.test:x", "no-urn"),
		"two.test": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" || strings.Contains(r.URL.RawQuery, "SECRET") {
				t.Error("a secret reached a registry that was referred to")
			}
			second(w, r)
		},
		"three.test":  standIn(true, at("four.test"), "urn:air:e.test:x"),
		"four.test":   standIn(true, nil, "urn:air:never.test:x"),
		"out.test":    standIn(true, nil, "urn:air:never.test:x"),
		"broken.test": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") },
	}, simweb.Case{Domain: "inner.test", Site: simweb.Host{Addr: simweb.AddrForbidden}})
	w.Politeness.Excluded, _ = domains.ParseExclusions(strings.NewReader("out.test"))

	summary := w.want("registry:https://u:SECRET@one.test/api/search?key=SECRET", "a.test b.test c.test d.test e.test")
	kept := summary.Sources[0].Remote.Claims
	var claims []results.Claims
	if err := json.Unmarshal(kept, &claims); err != nil || len(claims) != 3 || claims[0].Referred || !claims[1].Referred || !claims[1].Searched ||
		!slices.Equal(claims[0].Identifiers, []string{"urn:air:a.test:x", "urn:air:b.test:x", "no-urn"}) {
		t.Errorf("the claims are %s", kept)
	}
	for _, want := range []string{"inner.test/api, a referral, is left out", "broken.test/api, a referral, is left out", "has no listing", "2 steps: 2"} {
		if !strings.Contains(summary.String(), want) {
			t.Errorf("the summary lacks %q:\n%s", want, summary)
		}
	}
	traffic := w.sim.Traffic()
	if strings.Contains(summary.String()+string(kept), "SECRET") || traffic.Forbidden+traffic.RequestsByHost["four.test"]+traffic.RequestsByHost["out.test"] > 0 {
		t.Errorf("summary %s, traffic %+v", summary, traffic)
	}
}

func TestReferralsAreBounded(t *testing.T) {
	var referrals []string
	for i := range 100 {
		referrals = append(referrals, fmt.Sprintf("https://one.test/%d/api/search", i))
	}
	handler := standIn(true, referrals, "urn:air:a.test:x")
	w := start(t, map[string]http.HandlerFunc{"one.test": func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = "/api/" + path.Base(r.URL.Path)
		handler(w, r)
	}})
	w.want("registry:https://one.test/api", "a.test")
	if n := w.sim.Traffic().Requests; n != 2*(1+maxReferred) {
		t.Errorf("%d requests were made", n)
	}
}

func TestAnOddAnswerIsNoEmptyRegistry(t *testing.T) {
	var answer atomic.Value
	w := start(t, map[string]http.HandlerFunc{"one.test": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer.Load().(string)) }})
	const one = `{"identifier":"urn:air:a.test:x"}`
	for text, want := range map[string]string{
		`{"agents":[` + one + `]}`: "no items array", `{"items":null}`: "no items array", `null`: "no items array", ``: "not JSON",
		`[` + one + `]`: "the answer is a JSON array", `{"items":{}}`: "items is a JSON object", `{"items":[{"id":"x"}]}`: "no identifier",
		`{"items":[` + one + `],"total":7}`: "end after 1 of 7", `{"items":[` + one + `],"pageToken":"x"}`: "circle",
		`{"items":[]}`: "gave no entry",
	} {
		answer.Store(text)
		w.wantError("registry:https://one.test", want, false)
	}
	w.wantError("registry:one.test", "takes the registry's URL", false)
	w.wantError("registry:http://u:SECRET@one.test", "must be https", false)
}

func TestSizesOfAnswersAndIdentifiers(t *testing.T) {
	w := start(t, map[string]http.HandlerFunc{"one.test": func(w http.ResponseWriter, r *http.Request) {
		var answerSize, identifierSize int
		if _, err := fmt.Sscanf(r.URL.Path, "/%d/%d/agents", &answerSize, &identifierSize); err != nil {
			http.NotFound(w, r)
			return
		}
		const prefix = "urn:air:a.test:"
		page := `{"items":[{"identifier":"` + prefix + strings.Repeat("x", identifierSize-len(prefix)) + `"}]}`
		fmt.Fprint(w, page, strings.Repeat(" ", max(0, answerSize-len(page))))
	}})
	at := func(answer, identifier int) string {
		return fmt.Sprintf("registry:https://one.test/%d/%d", answer, identifier)
	}
	w.want(at(maxAnswer, maxIdentifier), "a.test")
	w.wantError(at(maxAnswer+1, maxIdentifier), "the limit is 32 MiB", false)
	w.wantError(at(0, maxIdentifier+1), "1 to 1024 bytes", false)
}

func TestAnAnswerAnnouncedAsTooLargeIsNotRead(t *testing.T) {
	w := start(t, map[string]http.HandlerFunc{"one.test": func(w http.ResponseWriter, _ *http.Request) {
		// Reading on would meet the body's early end instead.
		w.Header().Set("Content-Length", fmt.Sprint(maxAnswer+1))
		fmt.Fprint(w, "{")
	}})
	w.wantError("registry:https://one.test/", "the limit is 32 MiB", false)
}

func TestAttemptsAreBounded(t *testing.T) {
	var failures atomic.Int32
	w := start(t, map[string]http.HandlerFunc{"one.test": func(w http.ResponseWriter, _ *http.Request) {
		if failures.Add(-1) >= 0 {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, "a.test")
	}})
	failures.Store(attempts - 1)
	w.want("https://one.test/", "a.test")
	failures.Store(attempts)
	w.wantError("https://one.test/", "502 Bad Gateway", true)
}

func TestEndlessPagesAreAnError(t *testing.T) {
	if err := eachPage(1, func(string) (string, error) { return "", nil }); err != nil {
		t.Errorf("as many pages as the limit gave %v", err)
	}
	pages := 0
	err := eachPage(5, func(token string) (string, error) { pages++; return token + "x", nil })
	if pages != 5 || err == nil {
		t.Errorf("%d pages, error %v", pages, err)
	}
}

func keepsSecrets(fail func(string, ...any), prefix, path string) {
	name, _, err := parse(prefix + "://SECRET:SECRET@host.test/" + path + "?SECRET#SECRET")
	if strings.Contains(fmt.Sprint(name, err), "SECRET") && !strings.Contains(path, "SECRET") {
		fail("name %q, error %v", name, err)
	}
}

func TestNamesHoldNoSecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keepsSecrets(t.Fatalf, rapid.SampledFrom([]string{"https", "http", "ftp", "registry:https", "registry:http"}).Draw(t, "prefix"), rapid.String().Draw(t, "path"))
	})
}

func FuzzNamesHoldNoSecret(f *testing.F) {
	f.Add("a/%zz#@")
	f.Fuzz(func(t *testing.T, path string) { keepsSecrets(t.Fatalf, "registry:https", path) })
}
