package simweb_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
)

// visitor uses a web as any client would, and can reach nothing else.
type visitor struct {
	*simweb.Web
	t      *testing.T
	client *http.Client
}

func visit(t *testing.T, opts simweb.Options) *visitor {
	v := &visitor{Web: simtest.StartTest(t, opts), t: t}
	v.client = &http.Client{Transport: &http.Transport{
		DialContext: v.dial, TLSClientConfig: &tls.Config{RootCAs: v.Roots()}, ForceAttemptHTTP2: true,
	}}
	t.Cleanup(v.client.CloseIdleConnections)
	return v
}

func visitCases(t *testing.T, text string) *visitor {
	t.Helper()
	return visit(t, simweb.Options{Cases: parse(t, text)})
}

func parse(t *testing.T, text string) []simweb.Case {
	t.Helper()
	cases, err := simweb.ParseCases(text)
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

const (
	patience = 10 * time.Second       // for what must happen
	moment   = 150 * time.Millisecond // for what must not
)

func (v *visitor) query(network, name string, qtype uint16, timeout time.Duration) (*dns.Msg, error) {
	client := dns.Client{Net: network, Timeout: timeout}
	m, _, err := client.Exchange(new(dns.Msg).SetQuestion(dns.Fqdn(name), qtype), v.Resolver().String())
	return m, err
}

func (v *visitor) resolve(hostPort string) (netip.AddrPort, error) {
	host, port, _ := net.SplitHostPort(hostPort)
	m, err := v.query("udp", host, dns.TypeA, patience)
	if err != nil {
		return netip.AddrPort{}, err
	}
	for _, rr := range m.Answer {
		if a, ok := rr.(*dns.A); ok {
			return netip.ParseAddrPort(net.JoinHostPort(a.A.String(), port))
		}
	}
	return netip.AddrPort{}, &net.DNSError{Name: host, Err: dns.RcodeToString[m.Rcode]}
}

func (v *visitor) dial(ctx context.Context, _, hostPort string) (net.Conn, error) {
	to, err := v.resolve(hostPort)
	if err != nil {
		return nil, err
	}
	return v.Dial(ctx, to)
}

type answer struct {
	*http.Response
	body string
}

const readLimit = 5 << 20

func (v *visitor) fetch(method, url string, timeout time.Duration) (answer, error) {
	ctx, cancel := context.WithTimeout(v.t.Context(), timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, url, http.NoBody)
	if err != nil {
		return answer{}, err
	}
	resp, err := v.client.Do(req)
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(resp.Body, readLimit))
	if err != nil && ctx.Err() != nil {
		// Over HTTP/2, the server's reply to our own cancellation can reach the body first.
		err = ctx.Err()
	}
	return answer{resp, string(body)}, err
}

func (v *visitor) get(url string) answer {
	v.t.Helper()
	a, err := v.fetch(http.MethodGet, url, patience)
	if err != nil {
		v.t.Fatal(err)
	}
	return a
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.200s, want %v", what, fmt.Sprint(got), want)
	}
}
