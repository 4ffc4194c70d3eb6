package remote

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// standInLog serves the Static CT API. Entry N is for mcp.N.HOST if N is a multiple of 100.
type standInLog struct {
	mu   sync.Mutex
	size int
	// ahead is how far the log has grown since its checkpoint.
	ahead          int
	noNames, plain bool
	// padding lengthens each names tile.
	padding int
	// fault may answer in the log's place.
	fault func(http.ResponseWriter, *http.Request) bool
	asked []string
}

var (
	tileRequest = regexp.MustCompile(`^/log/tile/(names|data)/((?:x\d{3}/)*\d{3})(?:\.p/([1-9]\d*))?$`)
	otherEntry  = logEntry{names: []string{"www.other.test", "mcpherson.test"}}
	otherLeaf   = otherEntry.leaf()
)

func (l *standInLog) serve(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.asked = append(l.asked, r.URL.Path)
	if r.UserAgent() != "test" || !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if l.fault != nil && l.fault(w, r) {
		return
	}
	if r.URL.Path == "/log/checkpoint" {
		fmt.Fprintf(w, "%[1]s/log\n%[2]d\nAAAA\n\n— %[1]s/log AAAA\n", r.Host, l.size)
		return
	}
	match := tileRequest.FindStringSubmatch(r.URL.Path)
	if match == nil || match[1] == "names" && l.noNames {
		http.NotFound(w, r)
		return
	}
	index, _ := strconv.Atoi(strings.NewReplacer("x", "", "/", "").Replace(match[2]))
	width := min(256, l.size+l.ahead-index*256)
	if width <= 0 || (width == 256) != (match[3] == "") || width < 256 && match[3] != strconv.Itoa(width) {
		http.NotFound(w, r)
		return
	}
	var body []byte
	for n := index * 256; n < index*256+width; n++ {
		entry := logEntry{[]string{fmt.Sprintf("*.MCP.%d.%s", n, r.Host), "mcp.bad name.test"}, n%200 == 0}
		switch {
		case match[1] == "names" && n%100 == 0:
			body = append(body, entry.namesLine()...)
		case match[1] == "names":
			body = append(body, otherEntry.namesLine()...)
		case n%100 == 0:
			body = append(body, entry.leaf()...)
		default:
			body = append(body, otherLeaf...)
		}
	}
	if match[1] == "names" {
		body = append(body, bytes.Repeat([]byte(" "), l.padding)...)
	}
	if l.plain {
		_, _ = w.Write(body)
		return
	}
	w.Header().Set("Content-Encoding", "gzip")
	packed := gzip.NewWriter(w)
	_, _ = packed.Write(body)
	_ = packed.Close()
}

// change edits the log between readings, and returns the tiles asked for since the last change.
func (l *standInLog) change(edit func()) (tiles []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	tiles, l.asked = l.asked, nil
	slices.Sort(tiles)
	return slices.DeleteFunc(tiles, func(path string) bool { return !strings.Contains(path, "tile") })
}

func startLogs(t *testing.T, logs map[string]*standInLog, moreListed string) world {
	handlers, listed := map[string]http.HandlerFunc{}, ""
	for host, log := range logs {
		handlers[host] = log.serve
		listed += `{"monitoring_url":"https://` + host + `/log/","state":{"usable":{}},"temporal_interval":{"end_exclusive":"2999-01-01T00:00:00Z"}},`
	}
	handlers["www.gstatic.com"] = func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"operators":[{"logs":[{"url":"https://old.test/"}]},{"tiled_logs":[%s]}]}`, strings.TrimSuffix(listed+moreListed, ","))
	}
	w := start(t, handlers)
	w.StatePrefix = filepath.Join(t.TempDir(), "store")
	return w
}

func loggedNames(host string, from, to int) string {
	var names []string
	for n := (from + 99) / 100 * 100; n < to; n += 100 {
		names = append(names, fmt.Sprintf("mcp.%d.%s", n, host))
	}
	return sortedWords(strings.Join(names, " "))
}

func sortedWords(text string) string {
	return strings.Join(slices.Sorted(strings.FieldsSeq(text)), " ")
}

func wantNotes(t *testing.T, summary fmt.Stringer, notes ...string) {
	t.Helper()
	for _, note := range notes {
		if !strings.Contains(summary.String(), note) {
			t.Errorf("no %q in\n%s", note, summary)
		}
	}
}

func TestCTReadsEachKindOfLogAndPassesOverBadOnes(t *testing.T) {
	answering := func(part string, status int, body string) func(http.ResponseWriter, *http.Request) bool {
		return func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.Contains(r.URL.Path, part) {
				return false
			}
			w.WriteHeader(status)
			fmt.Fprint(w, body)
			return true
		}
	}
	logs := map[string]*standInLog{
		"names.test": {size: 600}, "data.test": {size: 600, noNames: true}, "plain.test": {size: 256, noNames: true, plain: true},
		"grown.test": {size: 10, ahead: 246}, "empty.test": {},
		"short.test": {size: 300, fault: answering("names", 200, `{"Timestamp":1}`)},
		"page.test":  {size: 300, fault: answering("checkpoint", 200, "<html>")},
		"busy.test":  {size: 1 << 30, fault: answering("tile", 429, "")},
		"junk.test":  {size: 1 << 30, fault: answering("tile", 200, "\x1f\x8bjunk")},
	}
	w := startLogs(t, logs, `{"monitoring_url":"https://dead.test/"},{"monitoring_url":"http://names.test/log"},{"monitoring_url":"https://names.test/log"},
		{"monitoring_url":"https://retired.test/","state":{"retired":{}}},
		{"monitoring_url":"https://expired.test/","state":{"usable":{}},"temporal_interval":{"end_exclusive":"2020-01-01T00:00:00Z"}}`)
	summary := w.want("ct:", sortedWords(strings.Join([]string{loggedNames("names.test", 0, 600), loggedNames("data.test", 0, 600),
		loggedNames("plain.test", 0, 256), loggedNames("grown.test", 0, 256), loggedNames("short.test", 0, 300)}, " ")))
	wantNotes(t, summary, "(limit 100 MB): 1,766 certificates from 5 logs", "for lack of names tiles: 2 logs", "21 new",
		"page.test/log: checkpoint: the answer has an unexpected shape", "429", "gzip is damaged", "dead.test", "no https URL")
	if failed := strings.Count(summary.String(), "left for next time"); failed != 5 {
		t.Errorf("%d logs failed:\n%s", failed, summary)
	}
	if asked := logs["names.test"].change(func() {}); !slices.Equal(asked, []string{"/log/tile/names/000", "/log/tile/names/001", "/log/tile/names/002.p/88"}) {
		t.Errorf("a log with names tiles was asked for %q", asked)
	}
	if asked := logs["busy.test"].change(func() {}); strings.Contains(fmt.Sprint(asked), "data") {
		t.Errorf("a busy log was asked for %q", asked)
	}
	w.wantError("ct:https://busy.test/log", "no log could be read", true)
	w.wantError("ct:https://u:SECRET@page.test/log/checkpoint?SECRET", "no tree size", false)
	w.wantError("ct:nothing:https://names.test/log", "no name matches nothing", false)
	w.want("ct:mcpherson,.other.test:https://names.test/log/", "mcpherson.test www.other.test")
}

func TestCTGoesOnAndLosesNothing(t *testing.T) {
	log := &standInLog{size: 300}
	w := startLogs(t, map[string]*standInLog{"a.test": log}, "")
	all := loggedNames("a.test", 0, 300)
	w.want("ct:", all)

	log.change(func() {
		log.size, log.fault = 1000, func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/002") {
				panic(http.ErrAbortHandler)
			}
			return false
		}
	})
	all = sortedWords(loggedNames("a.test", 300, 512)+" "+loggedNames("a.test", 768, 1000)) + " " + all
	wantNotes(t, w.want("ct:", all), "444 certificates", "5 new", "3 from earlier", "were: 256 certificates", "tile/names/002")

	if got, _, err := w.read("ct:"); got != all || !strings.Contains(fmt.Sprint(err), "incomplete: no log could be read") {
		t.Errorf("with only the bad tile left: %s, error %v", got, err)
	}

	log.change(func() { log.fault = nil })
	all = loggedNames("a.test", 512, 768) + " " + all
	w.want("ct:5MB", all)
	wantNotes(t, w.want("ct:", all), "no new certificates")
	if asked := log.change(func() {}); !slices.Equal(asked, []string{"/log/tile/names/002"}) {
		t.Errorf("asked for %q", asked)
	}

	files, _ := filepath.Glob(w.StatePrefix + "*")
	if len(files) != 1 || os.Truncate(files[0], 40) != nil {
		t.Fatalf("the files are %q", files)
	}
	w.wantError("ct:", files[0]+" is damaged", false)
}

func TestCTKeepsWhatItReadBeforeAnInterruption(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	log := &standInLog{size: 40 * 256}
	log.fault = func(http.ResponseWriter, *http.Request) bool {
		if len(log.asked) == 30 {
			interrupt()
		}
		return false
	}
	w := startLogs(t, map[string]*standInLog{"a.test": log}, "")
	list, _ := w.List(ctx, "ct:")
	if _, err := list.Open(); err == nil {
		t.Fatal("an interrupted reading gave a list")
	}
	log.change(func() { log.fault = nil })
	got, _, err := w.read("ct:")
	if asked := log.change(func() {}); err != nil || sortedWords(got) != loggedNames("a.test", 0, 40*256) || len(asked) > 11+2*ctRequests {
		t.Errorf("after %d more tiles: %s, error %v", len(asked), got, err)
	}
}

func TestCTStopsAtItsSizeAndThenReadsFurtherBack(t *testing.T) {
	const size = 1234067 * 256
	w := startLogs(t, map[string]*standInLog{"a.test": {size: size, plain: true}}, "")
	var tiles int
	for range 2 {
		got, summary, err := w.read("ct:1MB")
		if err != nil {
			t.Fatal(err)
		}
		var megabytes float64
		var thousands, rest int
		if _, err := fmt.Sscanf(summary.Sources[0].Remote.Notes[0], "downloaded %f MB (limit 1.0 MB): %d,%d", &megabytes, &thousands, &rest); err != nil || megabytes > 1.6 {
			t.Fatalf("%s, error %v", summary, err)
		}
		if tiles += (thousands*1000 + rest) / 256; sortedWords(got) != loggedNames("a.test", size-tiles*256, size) {
			t.Fatalf("%s is not the newest %d tiles", got, tiles)
		}
	}
}

func TestCTSharesTheDownloadByCost(t *testing.T) {
	cheap, dear := &tiledLog{name: "cheap", size: 1 << 30, next: 1 << 30}, &tiledLog{name: "dear", size: 1 << 30, next: 1 << 30}
	slow := &tiledLog{name: "slow", size: 1 << 30, next: 1 << 30}
	state, err := loadCTState(filepath.Join(t.TempDir(), "store"), "")
	if err != nil {
		t.Fatal(err)
	}
	s := &ctScan{certificateLogs: certificateLogs{size: 2e6}, client: &client{web: new(Web)}, logs: []*tiledLog{dear, slow, cheap}, state: state}
	costs := map[*tiledLog]cost{cheap: {bytes: 5000}, dear: {bytes: 100_000}, slow: {5000, 5e9}}
	for log, entries, _ := s.nextTile(); log != nil; log, entries, _ = s.nextTile() {
		if err := s.record(log, entries, tile{}, costs[log], nil); err != nil {
			t.Fatal(err)
		}
	}
	if dear.tilesRead != 10 || slow.tilesRead != 2 || cheap.tilesRead != 198 {
		t.Errorf("tiles: %d dear, %d slow, %d cheap", dear.tilesRead, slow.tilesRead, cheap.tilesRead)
	}
	if saved, err := loadCTState(strings.Split(state.path, ".ct-")[0], ""); err != nil || saved.read["dear"] == nil {
		t.Errorf("nothing was saved on the way; error %v", err)
	}
}

func TestCTTileLimit(t *testing.T) {
	for _, plain := range []bool{true, false} {
		log := &standInLog{size: 1, plain: plain}
		w := startLogs(t, map[string]*standInLog{"a.test": log}, "")
		fits := maxTile - len(logEntry{names: []string{"*.MCP.0.a.test", "mcp.bad name.test"}}.namesLine())
		for over, pattern := range []string{"ct:mcp", "ct:mcp.*"} {
			log.change(func() { log.padding = fits + over })
			w.want(pattern, "mcp.0.a.test")
			if asked := log.change(func() {}); len(asked) != 1+over {
				t.Errorf("%d bytes over the limit: asked for %q", over, asked)
			}
		}
	}
}

func TestCTLogLimit(t *testing.T) {
	for count, want := range map[int]string{0: "names no tiled log", maxLogs: "no log could be read", maxLogs + 1: "limit of 200"} {
		var listed string
		for n := range count {
			listed += fmt.Sprintf(`{"monitoring_url":"https://www.gstatic.com/%d"},`, n)
		}
		startLogs(t, nil, listed).wantError("ct:", want, false)
	}
}

func TestCTNameLimit(t *testing.T) {
	s := &ctState{read: map[string]spans{}, known: make(map[string]bool, maxCTNames)}
	for n := range maxCTNames - 1 {
		s.known[strconv.Itoa(n)] = true
	}
	fits := s.add("log", span{0, 1}, []string{"a.test", "a.test", "0"})
	if over := s.add("log", span{1, 2}, []string{"b.test"}); fits != nil || over == nil || !slices.Equal(s.read["log"], spans{{0, 1}}) {
		t.Errorf("errors %v and %v, and %v counts as read", fits, over, s.read)
	}
}

func TestCTArguments(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "100000000 " + agentWords + " " + chromeLogList,
		"1MB":                             "1000000 " + agentWords + " " + chromeLogList,
		"1.5GiB:Shop, .gov,api.":          "1610612736 *.gov,api.*,shop " + chromeLogList,
		"*:2gb:http://localhost:80/a:b/":  "2000000000 * http://127.0.0.1:80/a:b",
		"https://log.test/a/checkpoint":   "100000000 " + agentWords + " https://log.test/a",
		"999999B":                         "at least 1MB",
		"5000000":                         "with its unit",
		"5M":                              "with its unit",
		"99999999999TB":                   "at least 1MB",
		`^mcp\.`:                          "no regular expression",
		"mcp,":                            "commas between",
		"mcp:agent":                       "write ct:SIZE",
		"https://":                        "not well-formed",
		"htps://u:SECRET@log.test?SECRET": "write ct:SIZE",
	} {
		list, err := parseCT(text)
		got := fmt.Sprint(list.size, " ", list.pattern, " ", list.source)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "SECRET") {
			t.Errorf("ct:%s gave %s, want %s", text, got, want)
		}
	}
}

func TestCTLeavesALogAtItsThirdFailedTile(t *testing.T) {
	state, err := loadCTState(filepath.Join(t.TempDir(), "store"), "")
	if err != nil {
		t.Fatal(err)
	}
	s := &ctScan{certificateLogs: certificateLogs{size: 2e6}, client: &client{web: new(Web)}, logs: []*tiledLog{{size: 1 << 20, next: 1 << 20}}, state: state}
	asked := 0
	for log, entries, _ := s.nextTile(); log != nil; log, entries, _ = s.nextTile() {
		asked++
		if err := s.record(log, entries, tile{}, cost{bytes: leastBody}, ErrUnavailable); err != nil {
			t.Fatal(err)
		}
	}
	if asked != 3 {
		t.Errorf("%d tiles were asked for", asked)
	}
}

func FuzzCTArgument(f *testing.F) {
	f.Add("1.5GiB:Shop, .gov,api.:https://log.test/a/checkpoint")
	f.Add("*:1e3mb")
	f.Fuzz(func(t *testing.T, text string) {
		list, err := parseCT(text)
		if err != nil {
			return
		}
		// The pattern's text names the file that keeps its progress.
		again, err := parseCT(list.pattern.String())
		if list.size < leastCTSize || err == nil && again.size == 100e6 && again.pattern.String() != list.pattern.String() {
			t.Errorf("%q gives the size %d and the pattern %q, which is read as %q", text, list.size, list.pattern, again.pattern)
		}
	})
}
