package fetch_test

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/results/evidence"
)

var (
	leafOnly  = simweb.Host{Cert: simweb.CertLeafOnly, IssuerURL: "http://ca.test/i.der"}
	authority = simweb.Case{Domain: "ca.test", Site: simweb.Host{Port80: replies{"/i.der": {Fault: simweb.FaultIssuer}}}}
)

func TestAnIssuerIsDownloadedOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, leafOnly, authority, simweb.Case{Domain: "b.test", Site: leafOnly},
		simweb.Case{Domain: "hostile.test", Site: simweb.Host{Cert: simweb.CertUntrusted, IssuerURL: leafOnly.IssuerURL}})
	var group sync.WaitGroup
	for range 8 {
		good, hostile := r.session(), r.session()
		group.Go(func() { expect(t, hostile, "https://hostile.test/", evidence.CertUntrusted) })
		group.Go(func() { expect(t, good, "https://a.test/", evidence.NoReason) })
	}
	group.Wait()
	before := r.Traffic().Connections
	f := r.session().Do(fetch.Request{URL: "https://b.test/", Limit: 1 << 10})
	if seen := r.Traffic(); seen.RequestsByHost["ca.test"] != 1 || seen.Connections != before+1 || f.Last().TLS != (evidence.TLS{Issuer: "simweb W", IncompleteChain: true}) {
		t.Errorf("%+v after %d connections, with %+v", seen, before, f)
	}
}

func TestAnExcludedIssuerIsNotAsked(t *testing.T) {
	t.Parallel()
	r := newRig(t, leafOnly, authority)
	excluded, err := domains.ParseExclusions(strings.NewReader("ca.test\n"))
	fleettest.Check(t, err)
	r.policy.SetPoliteness(fetch.Politeness{Excluded: excluded})
	expect(t, r.session(), "https://a.test/", evidence.CertUntrusted)
	r.policy.SetPoliteness(fetch.Politeness{})
	expect(t, r.session(), "https://a.test/", evidence.NoReason)
}

func TestOnlyASignOfHTTP2CostsAConnection(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		host        simweb.Host
		want        evidence.Reason
		connections int
	}{
		{simweb.Host{Quirk: simweb.QuirkH2Alert}, evidence.NoReason, 2},
		{simweb.Host{Quirk: simweb.QuirkH2Frames}, evidence.NoReason, 2},
		{simweb.Host{Quirk: simweb.QuirkRSAExchange}, evidence.NoReason, 1},
		{simweb.Host{HTTP: replies{"/": {Fault: simweb.FaultReset}}}, evidence.Reset, 1},
		{simweb.Host{Quirk: simweb.QuirkH2Alert, HTTP: replies{"/": {Fault: simweb.FaultCut, Body: "half"}}}, evidence.CutBody, 2},
	} {
		r := newRig(t, c.host)
		s := r.session()
		if expect(t, s, "https://a.test/", c.want); c.want == evidence.NoReason {
			expect(t, s, "https://a.test/gone", http.StatusNotFound)
		}
		if n := r.Traffic().Connections; n != c.connections {
			t.Errorf("%+v took %d connections", c.host, n)
		}
	}
}

// Go's own server cannot renegotiate.
func TestRenegotiation(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("needs openssl")
	}
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	fleettest.Check(t, err)
	file := filepath.Join(t.TempDir(), "server.pem")
	fleettest.Check(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	server := exec.CommandContext(t.Context(), "openssl", "s_server", "-accept", "127.0.0.1:0", "-cert", file, "-tls1_2", "-msg")
	in, err := server.StdinPipe()
	fleettest.Check(t, err)
	out, err := server.StdoutPipe()
	fleettest.Check(t, err)
	fleettest.Check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	lines := bufio.NewScanner(out)
	await := func(start, end string) bool {
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), start) && strings.HasSuffix(lines.Text(), end) {
				return true
			}
		}
		return false
	}
	if !await("ACCEPT ", "") {
		t.Skip("this openssl cannot serve on a free port")
	}
	address := strings.TrimPrefix(lines.Text(), "ACCEPT ")
	go func() {
		// R has the server renegotiate and ask for a certificate. Other input goes to the client.
		await("GET /", "")
		_, _ = io.WriteString(in, "R\n")
		await(">>>", "Finished")
		_, _ = io.WriteString(in, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
	}()

	options := fetch.Options{Roots: x509.NewCertPool(), AllowNet: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
	options.Roots.AddCert(lender.Certificate())
	client, err := fetch.NewClient(options)
	fleettest.Check(t, err)
	s := client.Session(t.Context(), &fetch.Policy{Timeout: 20 * time.Second})
	defer s.Close()
	if f := s.Do(fetch.Request{URL: "https://" + address + "/", Limit: fetch.MaxBody}); f.Last().Status != http.StatusOK || !f.Last().TLS.Renegotiated {
		t.Errorf("got %+v", f)
	}
}

func TestCookiesKeepToTheirScopeAndSession(t *testing.T) {
	t.Parallel()
	echo := simweb.Host{Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch req.URL.Path {
		case "/set":
			w.Header()["Set-Cookie"] = []string{"own=a b", "wide=1; Domain=a.test", "suffix=1; Domain=test", "alien=1; Domain=b.test", "safe=1; Secure", "deep=1; Path=/deep"}
		case "/flood":
			for i := range 200 {
				w.Header().Add("Set-Cookie", fmt.Sprintf("c%d=%0500d", i, i))
			}
		}
		_, _ = io.WriteString(w, req.Header.Get("Cookie"))
	})}
	r := newRig(t, echo, simweb.Case{Domain: "www.a.test", Site: echo}, simweb.Case{Domain: "b.test", Site: echo})
	s := r.session()
	get(s, "https://a.test/set")
	for url, want := range map[string]string{
		"https://a.test/": "own=a b; wide=1; safe=1", "http://a.test/deep": "deep=1; own=a b; wide=1", "https://www.a.test/": "wide=1", "https://b.test/": "",
	} {
		if got, _ := get(s, url); got != want {
			t.Errorf("%s was sent %q, want %q", url, got, want)
		}
	}
	if got, _ := get(r.session(), "https://a.test/"); got != "" {
		t.Errorf("another session sent %q", got)
	}
	get(s, "https://a.test/flood")
	if got, _ := get(s, "https://a.test/"); len(got) < 4<<10 || len(got) > 8<<10 {
		t.Errorf("%d bytes of cookies", len(got))
	}
}

func TestUnaskedEncodingsKeepToTheLimit(t *testing.T) {
	t.Parallel()
	const limit = 2 << 20
	for _, coding := range []simweb.Fault{simweb.FaultBrotli, simweb.FaultZstd, simweb.FaultDeflate, simweb.FaultRawDeflate} {
		r := newRig(t, simweb.Host{HTTP: replies{
			"/fits": {Body: strings.Repeat("a", limit), Fault: coding}, "/bomb": {Body: strings.Repeat("a", 2*limit), Fault: coding},
		}})
		s := r.session()
		// Each is asked twice, so that a decoder's buffer is used again.
		for range 2 {
			for path, want := range map[string]evidence.Reason{"/fits": evidence.NoReason, "/bomb": evidence.TooLarge} {
				size := 0
				f := s.Do(fetch.Request{URL: "https://a.test" + path, Limit: limit, Read: func(r *fetch.Response) { size = len(r.Body) }})
				if f.Failure != want || size != limit || f.Last().Encoding == "" {
					t.Errorf("%s%s gave %d bytes, %+v", coding, path, size, f)
				}
			}
		}
	}
	// A zstd frame that asks for a window of 1 GiB, and holds one byte.
	r := newRig(t, simweb.Host{HTTP: replies{"/": {Body: "\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00a", Headers: map[string]string{"Content-Encoding": "zstd"}}}})
	expect(t, r.session(), "https://a.test/", evidence.BadEncoding)
}
