package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// inSimulatedWeb moves to an empty folder, and returns the flags that reach the cases.
func inSimulatedWeb(t *testing.T, cases ...simweb.Case) (flags string) {
	t.Chdir(t.TempDir())
	return useSimulatedWeb(t, cases...)
}

// useSimulatedWeb is inSimulatedWeb in the present working directory.
func useSimulatedWeb(t *testing.T, cases ...simweb.Case) (flags string) {
	web := simtest.StartTest(t, simweb.Options{Cases: cases})
	if err := os.WriteFile("roots.pem", web.RootPEM(), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", "roots.pem")
	return fmt.Sprintf(" --resolver %s --allow-net %s --proxy %s", web.Resolver(), simweb.Network, web.ProxyURL())
}

func publishing(domain string, names ...string) simweb.Case {
	return simweb.Case{Domain: domain, Site: simweb.Host{HTTP: map[string]*simweb.Reply{"/.well-known/ard.json": {Body: storetest.Manifest(domain, names...)}}}}
}

func mustPrint(ctx context.Context, t *testing.T, stdin, args string, status int, want string) string {
	t.Helper()
	var out lockedText
	root := newRoot()
	root.SetArgs(strings.Fields(args))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.ExecuteContext(ctx)
	got := fmt.Sprint(&out.text, err)
	if exitStatus(err) != status || !strings.Contains(got, want) {
		t.Fatalf("%s: status %d, want %d and %q in\n%s", args, exitStatus(err), status, want, got)
	}
	return got
}

type lockedText struct {
	sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(p)
}

func startServe(t *testing.T, flags ...string) string {
	printed, stdout := io.Pipe()
	root := newRoot()
	root.SetArgs(append([]string{"serve", "--listen", ":0"}, flags...))
	root.SetOut(stdout)
	root.SetErr(io.Discard)
	ended := make(chan error)
	go func() {
		err := root.ExecuteContext(t.Context())
		stdout.CloseWithError(err)
		ended <- err
	}()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil || !strings.HasPrefix(line, "http://127.0.0.1:") {
		t.Fatalf("serve printed %q, error %v", line, err)
	}
	return strings.TrimSpace(line)
}

func TestServeIsARegistryThatFollowsRuns(t *testing.T) {
	if ranInOwnProcess(t) {
		return
	}
	var target atomic.Pointer[url.URL]
	front := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target.Load()) }}
	web := inSimulatedWeb(t, publishing("a.test", "agent", "tool"), publishing("b.test", "search"), simweb.Case{Domain: "c.test"},
		simweb.Case{Domain: "front.test", Site: simweb.Host{Handler: front}})
	ctx := t.Context()
	mustPrint(ctx, t, "", "serve", exitBadInput, "there is no store")
	mustPrint(ctx, t, "a.test\nc.test", "run -"+web, exitDone, "")
	mustPrint(ctx, t, "", "serve --url https://a.test/path", exitBadInput, "--url takes")
	address := startServe(t)
	local := address + " --resolver 127.0.0.1:1 --allow-net 127.0.0.1/32"
	mustPrint(ctx, t, "", "check --registry "+local, exitDone, "")
	mustPrint(ctx, t, "", "list registry:"+address+" --resolver 127.0.0.1:1", exitBadInput, "--allow-net")

	mustPrint(ctx, t, "b.test", "run -"+web, exitDone, "")
	for deadline := time.Now().Add(30 * time.Second); !strings.HasPrefix(mustPrint(ctx, t, "", "list registry:"+local, exitDone, "a.test\n"), "a.test\nb.test\n"); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the second run's publisher never appeared")
		}
	}

	parsed, _ := url.Parse(address)
	target.Store(parsed)
	const confirmed = "Confirmed at the source: 3 of the 3 entries"
	mustPrint(ctx, t, "", "run registry:https://front.test"+web, exitDone, confirmed)
	mustPrint(ctx, t, "", "prune 1 2", exitDone, "")
	mustPrint(ctx, t, "", "report", exitDone, confirmed)
	mustPrint(ctx, t, "", "export --format bundle --out run.zip", exitDone, "")
	mustPrint(ctx, t, "", "verify run.zip", exitDone, "")
}

func TestASubmittedDomainIsFoundByMCPAfterTheNextRun(t *testing.T) {
	if ranInOwnProcess(t) {
		return
	}
	web, ctx := inSimulatedWeb(t, publishing("a.test", "agent"), publishing("b.test", "novelty")), t.Context()
	mustPrint(ctx, t, "a.test", "run -"+web, exitDone, "")
	mustPrint(ctx, t, "", "serve --submissions ardprobe.db", exitBadInput, "is not a list")
	mustPrint(ctx, t, "", "serve --stdio --listen :0", exitBadInput, "stdio")
	response, err := http.PostForm(startServe(t, "--submissions", "submitted.txt")+"/submit", url.Values{"domain": {"b.test"}})
	storetest.Check(t, err)
	response.Body.Close()
	mustPrint(ctx, t, "", "run submitted.txt"+web, exitDone, "")

	stdin, requests := io.Pipe()
	answers, stdout := io.Pipe()
	root := newRoot()
	root.SetArgs([]string{"serve", "--stdio"})
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(io.Discard)
	ended := make(chan error)
	go func() { ended <- root.ExecuteContext(ctx) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, &mcp.IOTransport{Reader: answers, Writer: requests}, nil)
	storetest.Check(t, err)
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "search", Arguments: registry.SearchRequest{Query: registry.Query{Text: "novelty"}}})
	if err != nil || !strings.Contains(fmt.Sprint(result.StructuredContent), "urn:air:b.test:server:novelty") {
		t.Errorf("the search gave %+v, error %v", result, err)
	}
	storetest.Check(t, errors.Join(session.Close(), <-ended))
}

func TestADomainsPageOpensFromARefreshThatLeftItAlone(t *testing.T) {
	web := inSimulatedWeb(t, publishing("a.test", "agent"), simweb.Case{Domain: "c.test"})
	mustPrint(t.Context(), t, "a.test\nc.test", "run -"+web, exitDone, "")
	mustPrint(t.Context(), t, "", "run --from latest --status not_serving"+web, exitDone, "")
	response, err := http.Get(startServe(t) + "/domains?run=2&name=a.test")
	storetest.Check(t, err)
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	if text := string(page); !strings.Contains(text, "serving</span> in run 2") || !strings.Contains(text, "<b>Run 1</b>") || strings.Contains(text, ">Run 2<") {
		t.Errorf("want the row of run 2, and one probe in its history:\n%s", text)
	}
}

func TestTheDemoEndsBySayingHowToServeIt(t *testing.T) {
	if ranInOwnProcess(t) {
		return
	}
	t.Chdir(t.TempDir())
	const want = ` serve --db 'it'\''s.db'` + "\n"
	if printed := mustPrint(t.Context(), t, "", "demo --sites 5 --db it's.db", exitDone, want); !strings.HasSuffix(printed, want+" <nil>") {
		t.Errorf("the demo printed\n%s", printed)
	}
}

func TestAResumedRunKeepsItsRemoteList(t *testing.T) {
	if ranInOwnProcess(t) {
		return
	}
	first, interrupt := context.WithCancel(t.Context())
	var fetches atomic.Int32
	web := inSimulatedWeb(t,
		simweb.Case{Domain: "lists.test", Site: simweb.Host{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, []string{"a.test", "b.test"}[min(fetches.Add(1)-1, 1)])
		})}},
		simweb.Case{Domain: "a.test", Site: simweb.Host{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if first.Err() == nil {
				interrupt()
				<-r.Context().Done()
			}
			http.NotFound(w, r)
		})}},
		publishing("b.test", "x"))
	const run = "run more.txt https://SECRET:SECRET@lists.test/top?key=SECRET"
	more := func(text string) {
		if err := os.WriteFile("more.txt", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	more("b.test")
	printed := mustPrint(first, t, "", run+web, exitUnfinished, "Run 1 is unfinished")
	printed += mustPrint(t.Context(), t, "", run+"-OTHER"+web, exitDone, "starting run 2")
	more("b.test\nc.test")
	printed += mustPrint(t.Context(), t, "", run+web, exitDone, "starting run 3")
	more("b.test")
	printed += mustPrint(t.Context(), t, "", run+web, exitDone, "resuming run 1")
	if fetches.Load() != 3 {
		t.Errorf("three lists were fetched %d times", fetches.Load())
	}
	printed += mustPrint(t.Context(), t, "", "export --run 1", exitDone, `"domain":"a.test"`)
	printed += mustPrint(t.Context(), t, "", run+web, exitDone, "starting run 4")
	printed += mustPrint(t.Context(), t, "", "status --json", exitDone, "https://lists.test/top?[query-")
	reports, _ := filepath.Glob("probe-*")
	for _, name := range reports {
		text, _ := os.ReadFile(name)
		printed += string(text)
	}
	if len(reports) != 8 || strings.Contains(printed, "SECRET") {
		t.Errorf("a secret is in the output, the store or one of %d reports", len(reports))
	}
}

func TestServeSaysThatAFindIsNotOnTheList(t *testing.T) {
	site := publishing("a.test", "agent")
	web := inSimulatedWeb(t, simweb.Case{Domain: "a.test", Hosts: map[string]*simweb.Host{"mcp.a.test": &site.Site}})
	mustPrint(t.Context(), t, "a.test", "run - --explore"+web, exitDone, "")
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: startServe(t) + "/mcp"}, nil)
	storetest.Check(t, err)
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "lookup_domain", Arguments: map[string]string{"domain": "mcp.a.test"}})
	storetest.Check(t, err)
	for _, want := range []string{"not on the list. Exploring a.test led to it", "urn:air:a.test:server:agent"} {
		if got := fmt.Sprint(result.StructuredContent); !strings.Contains(got, want) {
			t.Errorf("%q is not in %s", want, got)
		}
	}
}
