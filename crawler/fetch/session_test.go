package fetch_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

type replies = map[string]*simweb.Reply

// rig is a simulated web, and a client that can reach nothing else.
type rig struct {
	*simweb.Web
	t      *testing.T
	client *fetch.Client
	policy *fetch.Policy
}

// newRig serves the host as a.test.
func newRig(t *testing.T, host simweb.Host, others ...simweb.Case) *rig {
	web := simtest.StartTest(t, simweb.Options{Cases: append(others, simweb.Case{Domain: "a.test", Site: host})})
	r := &rig{Web: web, t: t, policy: &fetch.Policy{UserAgent: "ardprobe/test", Timeout: 20 * time.Second}}
	r.policy.Resolver = resolver.New([]netip.AddrPort{web.Resolver()}, r.policy.Timeout)
	t.Cleanup(r.policy.Resolver.Close)
	r.connect(fetch.Options{Dial: web.Dial})
	return r
}

func (r *rig) connect(options fetch.Options) {
	options.AllowNet, options.Roots = []netip.Prefix{simweb.Network}, cmp.Or(options.Roots, r.Roots())
	var err error
	if r.client, err = fetch.NewClient(options); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) session() *fetch.Session {
	s := r.client.Session(r.t.Context(), r.policy)
	r.t.Cleanup(s.Close)
	return s
}

func get(s *fetch.Session, url string) (body string, trouble evidence.Reason) {
	f := s.Do(fetch.Request{URL: url, Limit: fetch.MaxBody, Read: func(r *fetch.Response) { body = string(r.Body) }})
	return body, f.Trouble()
}

func expect(t *testing.T, s *fetch.Session, url string, want evidence.Reason) {
	t.Helper()
	if _, got := get(s, url); got != want {
		t.Errorf("%s gave %q, want %q", url, got, want)
	}
}

func TestGuardKnowsEverySpelling(t *testing.T) {
	t.Parallel()
	hosts := []string{
		"127.66.0.1", "127.66.0.1.", "127.66.1", "2135031809", "0x7f420001", "0177.0102.0.01", "１２７。66。0。1", "%31%32%37.66.0.1",
		"a.test@127.66.0.1", "[::ffff:127.66.0.1]", "[::ffff:7f42:1]", "[::7f42:1]", "[64:ff9b::7f42:1]", "[2002:7f42:1::]", "inside.test",
	}
	redirects := replies{}
	for i, host := range hosts {
		redirects[fmt.Sprint("/", i)] = &simweb.Reply{Redirect: "http://" + host + "/"}
	}
	r := newRig(t, simweb.Host{HTTP: redirects}, simweb.Case{Domain: "inside.test", Site: simweb.Host{Addr: simweb.AddrForbidden}})
	for i, host := range hosts {
		expect(t, r.session(), fmt.Sprint("https://a.test/", i), evidence.ForbiddenAddress)
		if _, got := get(r.session(), "http://"+host+"/"); got != evidence.ForbiddenAddress && got != evidence.BadURL {
			t.Errorf("%s gave %q", host, got)
		}
	}
	if n := r.Traffic().Forbidden; n > 0 {
		t.Errorf("%d forbidden dials", n)
	}
}

func TestOneConnectionServesAHost(t *testing.T) {
	t.Parallel()
	r := newRig(t, simweb.Host{HTTP: replies{"/old": {Redirect: "/", Body: "moved"}, "/": {Body: "<html>{pad 100}", Fault: simweb.FaultGzip}}})
	r.policy.ObeyRobots = true
	s := r.session()
	expect(t, s, "https://a.test/gone", http.StatusNotFound)
	expect(t, s, "https://a.test/old", evidence.NoReason)
	expect(t, s, "https://A.test:443/", evidence.NoReason)
	if seen := r.Traffic(); seen.Connections != 1 || seen.Requests != 5 {
		t.Errorf("%d connections for %d requests", seen.Connections, seen.Requests)
	}
}

func TestHangingHostIsDialledOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, simweb.Host{Addr: simweb.AddrHang})
	r.policy.Timeout = 300 * time.Millisecond
	s := r.session()
	for i := range 4 {
		expect(t, s, fmt.Sprint("https://a.test/", i), evidence.Timeout)
	}
	if n := r.Traffic().Connections; n > 1 {
		t.Errorf("%d connections", n)
	}
}

func TestSecondTryBeginsAtAnotherAddress(t *testing.T) {
	t.Parallel()
	r := newRig(t, simweb.Host{})
	var reached []netip.Addr
	for try, order := range [][]string{{"127.16.0.1", "127.16.0.2"}, {"127.16.0.2", "127.16.0.1"}} {
		answers := make([]resolver.Answer, 1+try)
		for _, address := range order {
			record, _ := resolver.ParseRecord("a.test. A " + address)
			answers[0].Records = append(answers[0].Records, record)
		}
		s := r.session()
		s.Second = try == 1
		s.Learn("a.test", answers)
		reached = append(reached, s.Do(fetch.Request{URL: "https://a.test/"}).Hops[0].Address)
	}
	if reached[0] == reached[1] {
		t.Errorf("both tries went to %s", reached[0])
	}
}

func TestSessionEndsAfterTenTimeouts(t *testing.T) {
	t.Parallel()
	r := newRig(t, simweb.Host{})
	r.policy.Timeout = 50 * time.Millisecond
	r.connect(fetch.Options{Dial: func(ctx context.Context, _ netip.AddrPort) (net.Conn, error) {
		<-ctx.Done()
		return nil, errors.New("a slow failure that is no timeout")
	}})
	s := r.session()
	for i := range 11 {
		want := evidence.Unreachable
		if i == 10 {
			want = evidence.TimeLimit
		}
		expect(t, s, fmt.Sprintf("https://127.16.0.%d/", 1+i), want)
	}
}

func TestOurFaultsEndTheSession(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows numbers its errors differently")
	}
	r := newRig(t, simweb.Host{})
	for _, fault := range []error{syscall.EMFILE, syscall.EADDRNOTAVAIL} {
		r.connect(fetch.Options{Dial: func(context.Context, netip.AddrPort) (net.Conn, error) { return nil, fault }})
		s := r.session()
		if get(s, "https://a.test/"); !errors.Is(s.Err(), fault) {
			t.Errorf("%v gave %v", fault, s.Err())
		}
	}
}

func TestCrowdedAddressIsSpacedOrPutAside(t *testing.T) {
	t.Parallel()
	r := newRig(t, simweb.Host{}, simweb.Case{Domain: "b.test"})
	r.policy.SetPoliteness(fetch.Politeness{PerAddress: 5})
	const visitors = 40
	crowded := make(chan error, visitors)
	var group sync.WaitGroup
	for range visitors {
		s := r.session()
		group.Go(func() {
			if get(s, "https://a.test/"); errors.As(s.Err(), new(fetch.CrowdedError)) {
				crowded <- s.Err()
			}
		})
	}
	expect(t, r.session(), "https://b.test/", evidence.NoReason)
	group.Wait()
	// A busy machine may move a dial into the next second.
	if seen := r.Traffic(); seen.PeakPerAddress > 8 || seen.RequestsByHost["a.test"] < 5 || seen.RequestsByHost["a.test"]+len(crowded) != visitors {
		t.Errorf("%d were put aside, and the web saw %+v", len(crowded), seen)
	}
}

func zipped(text string) string {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	_, _ = z.Write([]byte(text))
	_ = z.Close()
	return out.String()
}

func TestEncodings(t *testing.T) {
	t.Parallel()
	whole := zipped("abcd")
	for name, c := range map[string]struct {
		coding, wire string
		want         evidence.Reason
	}{
		"a list":                  {"identity, GZIP", whole, evidence.NoReason},
		"two members":             {"gzip", zipped("ab") + zipped("cd"), evidence.NoReason},
		"a line end after it":     {"gzip", whole + "\n", evidence.NoReason},
		"a footer after it":       {"x-gzip", whole + "<!-- served from the cache -->", evidence.NoReason},
		"half of a Brotli stream": {"br", "\x8b\x01\x80ab", evidence.CutBody},
		"all of it":               {"br", "\x8b\x01\x80abcd\x03", evidence.NoReason},
		"two layers":              {"gzip, gzip", zipped(whole), evidence.BadEncoding},
		"a wrong checksum":        {"gzip", whole[:len(whole)-8] + "12345678", evidence.BadEncoding},
		"no end":                  {"gzip", whole[:len(whole)-8], evidence.CutBody},
	} {
		r := newRig(t, simweb.Host{HTTP: replies{"/": {Body: c.wire, Headers: map[string]string{"Content-Encoding": c.coding}}}})
		if body, got := get(r.session(), "https://a.test/"); got != c.want || got == evidence.NoReason && body != "abcd" {
			t.Errorf("%s gave %q, %q", name, body, got)
		}
	}
}

func TestBodiesSurviveEachChangeOfBuffer(t *testing.T) {
	t.Parallel()
	site := replies{}
	for _, edge := range []int{1, 32 << 10, 64 << 10, 1 << 20, 3 << 20} {
		for size := edge - 1; size <= edge+1; size++ {
			body := strings.Repeat("0123456", size/7+1)[:size]
			site[fmt.Sprint("/plain", size)], site[fmt.Sprint("/gzip", size)] = &simweb.Reply{Body: body}, &simweb.Reply{Body: body, Fault: simweb.FaultGzip}
		}
	}
	r := newRig(t, simweb.Host{HTTP: site})
	var group sync.WaitGroup
	for path, reply := range site {
		s := r.session()
		group.Go(func() {
			if body, trouble := get(s, "https://a.test"+path); body != reply.Body || trouble != evidence.NoReason {
				t.Errorf("%s gave %d bytes, %q", path, len(body), trouble)
			}
		})
	}
	group.Wait()
}

func TestAnswersThatAreNotQuiteHTTP(t *testing.T) {
	t.Parallel()
	for wire, want := range map[string]evidence.Reason{
		"HTTP/1.0 200 OK\r\n\r\nuntil the connection closes":                            evidence.NoReason,
		"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n":  evidence.NoReason,
		"HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n": evidence.BadResponse,
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n":              evidence.CutBody,
		"HTTP/1.1 200 OK\r\nX: " + strings.Repeat("a", 300<<10) + "\r\n\r\n":            evidence.BadResponse,
		"220 mail.a.test ready\r\n": evidence.BadResponse,
		"HTTP/1.1 042 Odd\r\n\r\n":  evidence.BadResponse,
		"":                          evidence.Reset,
	} {
		r := newRig(t, simweb.Host{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = conn.Write([]byte(wire))
				_ = conn.Close()
			}
		})})
		if _, got := get(r.session(), "https://a.test/"); got != want {
			t.Errorf("%.50q gave %q, want %q", wire, got, want)
		}
	}
}

func TestChallengesAndTheirLookAlikes(t *testing.T) {
	t.Parallel()
	shell := `<!doctype html><html><head><meta charset="utf-8"><title>Shop</title>` + strings.Repeat(`<script src="/assets/chunk.js"></script>`, 5)
	pages := map[string]bool{
		`<html><script>window._cf_chl_opt={cType:'managed'}</script>`:                                               true,
		`<html><script>window.gokuProps={}</script>`:                                                                true,
		`<html><script src="https://ct.captcha-delivery.com/c.js"></script>`:                                        true,
		`<html><script src="/_Incapsula_Resource?SWJIYLWA=1"></script><body></body></html>`:                         true,
		shell + `<iframe src="/_Incapsula_Resource?CWUDNSAI=9"></iframe>`:                                           true,
		`<html><iframe id="sec-cpt-if" src="/_sec/cp_challenge/a.htm"></iframe>`:                                    true,
		`<html><meta http-equiv="refresh" content="5; URL='/?bm-verify=a'">`:                                        true,
		`<html><head><title>Request Rejected</title></head><body>Your support ID is 1</body>`:                       true,
		`<html><title>Client Challenge</title><link href="/_fs-ch-1/assets/styles.css">`:                            true,
		`<html><script>(function(){window["bobcmn"] = "1011";})()</script>`:                                         true,
		`<html><title>Radware Page</title><script>{pad 100}</script>`:                                               true,
		`<html><script>window["bobcmn"]="1"</script>{pad 90}<script src="/TSPD/08?type=7"></script>`:                true,
		`<html><script>window["bobcmn"]="1"</script>{pad 40}<body>What code is in the image? Your support ID is: 7`: true,
		`<html><title></title><script>window['istlWasHere']=1</script>{pad 250}<body></body>`:                       true,
		`<html><form method="POST" action="/.lsrecap/recaptcha?"></form>`:                                           true,
		`<html><script>var arg1='A';setCookie("acw_sc__v2",x)</script>{pad 17}`:                                     true,
		`<script>go("//a.test/_____tmd_____/punish?x5secdata=1")</script>`:                                          true,
		`<script>var a=["EO_Bot_Ssid"]</script>`:                                                                    true,
		`<script>c("__tst_status=")</script>`:                                                                       true,
		`<html><title>Un instant</title><div id="interstitial-inprogress"></div>`:                                   true,
		`<html><script>window.reeseSkipExpirationCheck=true</script>`:                                               true,
		`<html><form action="/errors/validateCaptcha"><button>Continue shopping</button></form>`:                    true,
		`<html><script>set('beget=begetok')</script>`:                                                               true,
		`<html><div id="id_captcha_frame_div"></div>`:                                                               true,
		`{"message": "Access denied by Imunify360 bot-protection. IPs used for automation should be whitelisted"}`:  true,
		`<body onload="document.cookie='k=1'; window.location.href = window.location.href;"><p>One moment</p>`:      true,
		`<meta http-equiv="refresh" content="1"><script>document["cookie"] = "k=1"</script>`:                        true,

		shell + `<script>window["bobcmn"]="1"</script><div id="root"></div>`:                        false,
		`<html><script>window["bobcmn"]="1"</script>{pad 90}<h1>Timetable</h1>`:                     false,
		`<html><script>window['istlWasHere']=1</script>{pad 90}<a href="/shoes">Shoes</a>`:          false,
		shell + `<script>document.cookie="tz=1";onerror=()=>location.reload()</script>`:             false,
		`<div id="app"></div><script>document.cookie="tz=1";onerror=()=>location.reload()</script>`: false,
		`<link rel="ard" href="/m"><script>document.cookie="k=1";location.reload()</script>`:        false,
		`<script>document.cookie="lang=en";location.href="/en/"</script>`:                           false,
		`<script>if(document.cookie=="")location.reload()</script>`:                                 false,
		`{"entries":[],"note":"Access denied by Imunify360"}`:                                       false,
		`<html><script>window["bobcmn"] = "1011"</script><title>Radware</title>{pad 20}`:            false,
		shell + `<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>`:           false,
		shell + `<script src="/_Incapsula_Resource?SWJIYLWA=1&ns=1" async></script>`:                false,
		shell + `<script src="/_sec/cp_challenge/sec-cpt-3-9.js"></script>`:                         false,
		shell + `<script src="/_fs-ch-1/challenge.js"></script>`:                                    false,
		shell + `<script src="https://js.datadome.co/tags.js"></script>`:                            false,
		shell + `<script>hide("#px-captcha")</script><div class="cf-turnstile"></div>`:              false,
		shell + `<p>Look for <code>_cf_chl_opt</code>.<a href="/posts/gokuProps">More</a>`:          false,
		`{"description":"<script>_cf_chl_opt</script>"}`:                                            false,
	}
	for page, want := range pages {
		r := newRig(t, simweb.Host{HTTP: replies{"/": {Body: page}}})
		for _, skip := range []bool{false, true} {
			f := r.session().Do(fetch.Request{URL: "https://a.test/", Limit: fetch.MaxBody, SkipMarkup: skip})
			if got := f.Trouble(); got != evidence.NoReason && !want || got != evidence.Challenge && want {
				t.Errorf("%s gave %q", strings.TrimPrefix(page, shell), got)
			}
		}
	}
}
