package fetch

import (
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	maxCookies = 64
	// maxSetCookie is what browsers allow one cookie.
	maxSetCookie = 4 << 10
	// maxCookieBytes keeps the Cookie header under the 8 KiB that servers commonly accept.
	maxCookieBytes = 7 << 10
)

// cookies holds a session's cookies. It allocates nothing until a site sets one.
type cookies struct {
	jar *cookiejar.Jar
	// sizes bounds the jar, which has no limits of its own.
	sizes map[cookieKey]int
	bytes int
}

type cookieKey struct{ host, domain, path, name string }

func (c *cookies) keep(from *url.URL, header http.Header) {
	var accepted []*http.Cookie
	for _, line := range header["Set-Cookie"] {
		if len(line) > maxSetCookie {
			continue
		}
		cookie, err := http.ParseSetCookie(line)
		if err != nil || cookie.Secure && from.Scheme != "https" {
			continue
		}
		if c.jar == nil {
			c.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
			c.sizes = map[cookieKey]int{}
		}
		key, size := cookieKey{from.Host, cookie.Domain, cookie.Path, cookie.Name}, len(cookie.Name)+len(cookie.Value)
		if !strings.HasPrefix(key.path, "/") {
			// This must be the jar's own default (RFC 6265, 5.1.4), or two cookies could be counted as one.
			key.path = cmp.Or(from.Path[:max(0, strings.LastIndexByte(from.Path, '/'))], "/")
		}
		if before, known := c.sizes[key]; (known || len(c.sizes) < maxCookies) && c.bytes-before+size <= maxCookieBytes {
			c.sizes[key], c.bytes = size, c.bytes-before+size
			accepted = append(accepted, cookie)
		}
	}
	if accepted != nil {
		c.jar.SetCookies(from, accepted)
	}
}

// addTo sends values back as they came. Request.AddCookie would put quotes around some.
func (c *cookies) addTo(request *http.Request) {
	if c.jar == nil {
		return
	}
	var pairs []string
	for _, cookie := range c.jar.Cookies(request.URL) {
		if cookie.Quoted {
			cookie.Value = `"` + cookie.Value + `"`
		}
		pairs = append(pairs, cookie.Name+"="+cookie.Value)
	}
	if pairs != nil {
		request.Header.Set("Cookie", strings.Join(pairs, "; "))
	}
}

// PastInterstitial makes a fetch, and makes it once more if it ended on an interstitial and brought a new
// cookie. Some of those pages are shown only on the first visit.
func (s *Session) PastInterstitial(get func() evidence.Fetch) evidence.Fetch {
	before := len(s.cookies.sizes)
	if f := get(); len(s.cookies.sizes) == before || f.Interstitial() == "" {
		return f
	}
	return get()
}
