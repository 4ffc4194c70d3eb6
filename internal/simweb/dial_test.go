package simweb_test

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

var (
	addrNormal = netip.MustParseAddrPort("127.16.0.9:443")
	addrHang   = netip.MustParseAddrPort("127.17.0.9:443")
)

// errno picks the system's own number for a socket error.
func errno(unix, windows syscall.Errno) syscall.Errno {
	if runtime.GOOS == "windows" {
		return windows
	}
	return unix
}

var (
	errRefused     = errno(syscall.ECONNREFUSED, 10061)
	errReset       = errno(syscall.ECONNRESET, 10054)
	errUnreachable = errno(syscall.ENETUNREACH, 10051)
)

const addressCases = `
- {domain: up.test}
- {domain: hang.test, addr: hang}
- {domain: reset.test, addr: reset}
- {domain: refused.test, addr: refused}
- {domain: inside.test, addr: forbidden}`

// handshake reports how far a TLS client gets on conn.
func (v *visitor) handshake(conn net.Conn, host string, timeout time.Duration) error {
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(timeout))
	return tls.Client(conn, &tls.Config{ServerName: host, RootCAs: v.Roots()}).HandshakeContext(v.t.Context())
}

// connect sends CONNECT to the proxy.
func (v *visitor) connect(target string) (conn net.Conn, status int) {
	v.t.Helper()
	conn, err := new(net.Dialer).DialContext(v.t.Context(), "tcp", strings.TrimPrefix(v.ProxyURL(), "http://"))
	if err != nil {
		v.t.Fatal(err)
	}
	v.t.Cleanup(func() { _ = conn.Close() })
	_, _ = fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", target)
	line, err := bufio.NewReader(conn).ReadString('\n')
	if _, scanErr := fmt.Sscanf(line, "HTTP/1.1 %d", &status); scanErr != nil {
		v.t.Fatalf("the proxy said %q, %v", line, err)
	}
	return conn, status
}

func TestDialAndProxyAgree(t *testing.T) {
	v := visitCases(t, addressCases)
	for _, c := range []struct {
		target  string
		timeout time.Duration
		want    error
		status  int
	}{
		{"up.test:443", patience, nil, 200},
		{"hang.test:443", moment, os.ErrDeadlineExceeded, 200},
		{"reset.test:443", patience, errReset, 200},
		{"refused.test:443", patience, errRefused, 502},
		{"up.test:22", patience, errRefused, 502},
		{"inside.test:443", patience, simweb.ErrForbidden, 502},
	} {
		to, err := v.resolve(c.target)
		if err != nil {
			t.Fatal(err)
		}
		host, _, _ := strings.Cut(c.target, ":")
		conn, err := v.Dial(t.Context(), to)
		if err == nil {
			equal(t, "remote address", conn.RemoteAddr().String(), to.String())
			err = v.handshake(conn, host, c.timeout)
		}
		if !errors.Is(err, c.want) {
			t.Errorf("%s by Dial: %v, want %v", c.target, err, c.want)
		}
		conn, status := v.connect(to.String())
		equal(t, c.target+" by proxy", status, c.status)
		if status == http.StatusOK {
			if err := v.handshake(conn, host, c.timeout); !errors.Is(err, c.want) {
				t.Errorf("%s by proxy: %v, want %v", c.target, err, c.want)
			}
		}
	}
	_, status := v.connect("up.test:443")
	equal(t, "CONNECT to a name", status, 400)
	equal(t, "forbidden", v.Traffic().Forbidden, 2)
	equal(t, "connections", v.Traffic().Connections, 6)
}

func TestPeakCountsOneAddress(t *testing.T) {
	v := visit(t, simweb.Options{})
	for range 9 {
		conn, err := v.Dial(t.Context(), addrNormal)
		if err != nil {
			t.Fatal(err)
		}
		_ = conn.Close()
	}
	if peak := v.Traffic().PeakPerAddress; peak < 2 || peak > 9 {
		t.Errorf("peak %d after 9 connections in a row", peak)
	}
}

func TestNetworkDown(t *testing.T) {
	v := visitCases(t, addressCases)
	open, err := v.Dial(t.Context(), addrHang)
	if err != nil {
		t.Fatal(err)
	}
	tunnel, _ := v.connect(addrHang.String())
	reading := make(chan error)
	go func() {
		_, err := io.ReadAll(open)
		reading <- err
	}()

	v.SetNetworkDown(true)
	equal(t, "a read under way is unreachable", errors.Is(<-reading, errUnreachable), true)
	_, err = io.ReadAll(tunnel)
	equal(t, "a tunnel is reset", errors.Is(err, errReset), true)
	_, err = v.Dial(t.Context(), addrNormal)
	equal(t, "a dial is unreachable", errors.Is(err, errUnreachable), true)
	_, status := v.connect(addrNormal.String())
	equal(t, "proxy", status, 503)
	_, err = v.query("udp", "up.test", dns.TypeA, moment)
	equal(t, "DNS is silent", errors.Is(err, os.ErrDeadlineExceeded), true)

	v.SetNetworkDown(false)
	equal(t, "afterwards", v.get("https://up.test/").StatusCode, 200)
	_, err = open.Write([]byte("x"))
	equal(t, "the old connection stays broken", errors.Is(err, errUnreachable), true)
}
