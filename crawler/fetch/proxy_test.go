package fetch_test

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const proxyUser, proxyPassword = "me", "p@ss/word"

// barredPort is one for which the HTTP proxy wants another login.
const barredPort = 8443

// handshake plays a proxy's part until the tunnel stands. It returns nil if there is none.
type handshake func(client io.ReadWriter, dial func(netip.AddrPort) net.Conn) net.Conn

func connectHandshake(client io.ReadWriter, dial func(netip.AddrPort) net.Conn) (site net.Conn) {
	request, err := http.ReadRequest(bufio.NewReader(client))
	if err != nil {
		return nil
	}
	request.Header["Authorization"] = request.Header["Proxy-Authorization"]
	to, _ := netip.ParseAddrPort(request.Host)
	status := "200 OK"
	if user, password, _ := request.BasicAuth(); user != proxyUser || password != proxyPassword || to.Port() == barredPort {
		status = "407 Who Are You"
	} else if site = dial(to); site == nil {
		status = "502 Bad Gateway"
	}
	_, _ = io.WriteString(client, "HTTP/1.1 "+status+"\r\n\r\n")
	return site
}

// socksHandshake takes only IPv4 addresses, so a name that was passed on fails.
func socksHandshake(client io.ReadWriter, dial func(netip.AddrPort) net.Conn) (site net.Conn) {
	read := func(n byte) []byte {
		data := make([]byte, n)
		_, _ = io.ReadFull(client, data)
		return data
	}
	read(read(2)[1])
	_, _ = client.Write([]byte{5, 2})
	if user, password := read(read(2)[1]), read(read(1)[0]); string(user) != proxyUser || string(password) != proxyPassword {
		_, _ = client.Write([]byte{1, 1})
		return nil
	}
	_, _ = client.Write([]byte{1, 0})
	request, reply := read(10), []byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0}
	if site = dial(netip.AddrPortFrom(netip.AddrFrom4([4]byte(request[4:])), binary.BigEndian.Uint16(request[8:]))); site == nil {
		reply[1] = 5
	}
	_, _ = client.Write(reply)
	return site
}

// startProxy puts a proxy before the rig's web. The roots trust both.
func (r *rig) startProxy(scheme string) (*url.URL, *x509.CertPool, net.Listener) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = listener.Close() })
	roots, shake := r.Roots(), handshake(connectHandshake)
	switch scheme {
	case "socks5":
		shake = socksHandshake
	case "https":
		lender := httptest.NewTLSServer(nil)
		lender.Close()
		roots.AddCert(lender.Certificate())
		listener = tls.NewListener(listener, lender.TLS)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.relay(client, shake)
		}
	}()
	return &url.URL{Scheme: scheme, Host: listener.Addr().String(), User: url.UserPassword(proxyUser, proxyPassword)}, roots, listener
}

func (r *rig) relay(client net.Conn, shake handshake) {
	defer func() { _ = client.Close() }()
	site := shake(client, func(to netip.AddrPort) net.Conn {
		conn, _ := r.Dial(r.t.Context(), to)
		return conn
	})
	if site != nil {
		go func() {
			_, _ = io.Copy(site, client)
			_ = site.Close()
		}()
		_, _ = io.Copy(client, site)
	}
}

func TestProxiesAreGivenCheckedAddresses(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"http", "https", "socks5"} {
		t.Run(scheme, func(t *testing.T) {
			r := newRig(t, simweb.Host{HTTP: replies{"/in": {Redirect: "https://inside.test/"}, "/literal": {Redirect: "http://127.66.0.1/"}}},
				simweb.Case{Domain: "inside.test", Site: simweb.Host{Addr: simweb.AddrForbidden}},
				simweb.Case{Domain: "refuses.test", Site: simweb.Host{Addr: simweb.AddrRefused}},
				simweb.Case{Domain: "forged.test", Site: simweb.Host{Cert: simweb.CertUntrusted}})
			proxy, roots, _ := r.startProxy(scheme)
			r.connect(fetch.Options{Proxy: proxy, Roots: roots})
			for url, want := range map[string]evidence.Reason{
				"https://a.test/": evidence.NoReason, "http://a.test/": evidence.NoReason, "https://inside.test/": evidence.ForbiddenAddress,
				"https://a.test/in": evidence.ForbiddenAddress, "https://a.test/literal": evidence.ForbiddenAddress,
				"https://forged.test/": evidence.CertUntrusted, "https://refuses.test/": evidence.Unreachable,
			} {
				s := r.session()
				if expect(t, s, url, want); s.Err() != nil {
					t.Errorf("%s was taken for our fault: %v", url, s.Err())
				}
			}
			if n := r.Traffic().Forbidden; n > 0 {
				t.Errorf("%d forbidden dials", n)
			}
		})
	}
	if _, err := fetch.NewClient(fetch.Options{Proxy: &url.URL{Scheme: "ftp", Host: "127.0.0.1"}}); err == nil {
		t.Error("an FTP proxy was accepted")
	}
}

func TestAProxyThatHasLetUsInMayStillBarOneDestination(t *testing.T) {
	t.Parallel()
	r := newRig(t, simweb.Host{})
	proxy, roots, _ := r.startProxy("http")
	r.connect(fetch.Options{Proxy: proxy, Roots: roots})
	s := r.session()
	expect(t, s, "https://a.test/", evidence.NoReason)
	if expect(t, s, "https://a.test:8443/", evidence.Unreachable); s.Err() != nil {
		t.Errorf("it was taken for our fault: %v", s.Err())
	}
}

func TestAProxyThatCannotBeUsedIsOurFault(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"http", "https", "socks5"} {
		r := newRig(t, simweb.Host{})
		proxy, roots, listener := r.startProxy(scheme)
		fails := func(cause string, options fetch.Options) {
			t.Helper()
			r.connect(options)
			s := r.session()
			if get(s, "https://a.test/"); !errors.Is(s.Err(), fetch.ErrProxy) || !strings.Contains(s.Err().Error(), cause) || strings.Contains(s.Err().Error(), "p@ss") {
				t.Errorf("%s: got %v, want a fault that says %q", scheme, s.Err(), cause)
			}
		}
		stranger := *proxy
		stranger.User = url.UserPassword(proxyUser, "p@ss")
		fails("password", fetch.Options{Proxy: &stranger, Roots: roots})
		if scheme == "https" {
			fails("certificate", fetch.Options{Proxy: proxy})
		}
		if scheme == "http" {
			// The port stays ours, so that no other program can come to listen on it.
			held, err := net.Dial("tcp4", listener.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			fails("refused", fetch.Options{Proxy: &url.URL{Scheme: "http", Host: held.LocalAddr().String()}})
			fails("refused", fetch.Options{Proxy: &url.URL{Scheme: "socks5", Host: held.LocalAddr().String()}})
			_ = held.Close()
		}
	}
}
