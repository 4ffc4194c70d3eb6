package check

import (
	"slices"

	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// obstacles are what browsers and ardprobe get past, and many a registry's HTTP library does not.
var obstacles = []struct {
	code    finding.Code
	met     func(f *evidence.Fetch, i int) bool
	message string
}{
	{"incomplete-chain", func(f *evidence.Fetch, i int) bool { return f.Hops[i].TLS.IncompleteChain },
		"the server leaves out an intermediate certificate, which browsers download but most other clients do not; install the full chain (often fullchain.pem)"},
	{"old-tls", func(f *evidence.Fetch, i int) bool { return f.Hops[i].TLS.RSAKeyExchange },
		"the server chose RSA key exchange, which many clients no longer offer; turn on TLS 1.3, or put the ECDHE cipher suites first"},
	{"renegotiation", func(f *evidence.Fetch, i int) bool { return f.Hops[i].TLS.Renegotiated },
		"the server renegotiates TLS to ask for a client certificate, which many clients refuse; do not ask for one on public paths"},
	{"http2-only", func(f *evidence.Fetch, i int) bool { return f.Hops[i].TLS.HTTP2Only },
		"the server speaks only HTTP/2, which many clients lack; offer HTTP/1.1 too"},
	{"unasked-encoding", func(f *evidence.Fetch, i int) bool { return f.Hops[i].Encoding != "" && f.Failure == evidence.NoReason },
		"the answer is compressed with Brotli, zstd or deflate although only gzip was asked for; follow Accept-Encoding, or store the file uncompressed"},
	{"needs-cookies", returnsWithCookie,
		"the site redirects until a cookie comes back, and most clients keep none; serve robots.txt, the home page and the manifest without one"},
}

// returnsWithCookie reports whether a URL that redirected gave its answer when it was asked again.
func returnsWithCookie(f *evidence.Fetch, i int) bool {
	return i < len(f.Hops)-1 && f.Hops[i].URL == f.Last().URL && f.Failure == evidence.NoReason
}

// addObstacles warns of each once a host.
func (r *Report) addObstacles(o *evidence.Observation) {
	for _, obstacle := range obstacles {
		var hosts []string
		for f := range o.Fetches() {
			for i, hop := range f.Hops {
				if host := evidence.Host(hop.URL); hop.Status != 0 && obstacle.met(f, i) && !slices.Contains(hosts, host) {
					hosts = append(hosts, host)
					r.warnf(obstacle.code, host, "%s", obstacle.message)
				}
			}
		}
	}
}
