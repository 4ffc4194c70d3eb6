package fetch

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func (c *cookies) set(from string, lines ...string) {
	u, _ := url.Parse(from)
	c.keep(u, http.Header{"Set-Cookie": lines})
}

func (c *cookies) sentTo(to string) string {
	request, _ := http.NewRequest(http.MethodGet, to, nil) //nolint:noctx // It is never sent.
	c.addTo(request)
	return request.Header.Get("Cookie")
}

// cookieOf returns a line whose name and value have that many bytes together.
func cookieOf(name string, size int) string { return name + "=" + strings.Repeat("v", size-len(name)) }

func TestCookieLimits(t *testing.T) {
	for name, lines := range map[string]func(over int) []string{
		"one line": func(over int) []string { return []string{cookieOf("last", maxSetCookie-len("=")+over)} },
		"all bytes": func(over int) []string {
			return []string{cookieOf("a", 4000), cookieOf("last", maxCookieBytes-4000+over)}
		},
		"count": func(over int) (lines []string) {
			for i := range maxCookies - 1 + over {
				lines = append(lines, fmt.Sprintf("c%d=v", i))
			}
			return append(lines, "last=v")
		},
	} {
		for over, want := range []bool{true, false} {
			var c cookies
			c.set("https://a.test/", lines(over)...)
			if got := strings.Contains(c.sentTo("https://a.test/"), "last="); got != want {
				t.Errorf("%s, %d over the limit: sent is %t", name, over, got)
			}
		}
	}
}

func TestTheJarHoldsNoMoreThanIsCounted(t *testing.T) {
	paths := rapid.SampledFrom([]string{"", "/", "/a", "/a/", "/a/b", "/a//b"})
	attributes := rapid.SampledFrom([]string{"", "Path=/", "Path=/a", "Path=/a/", "Path=a", "Domain=a.test", "Domain=.A.test", "Domain=test", "Secure", "Max-Age=0"})
	rapid.Check(t, func(t *rapid.T) {
		var c cookies
		for range rapid.IntRange(1, 20).Draw(t, "answers") {
			line := rapid.StringMatching(`[kl]=("v"|v{1,9}|[ -~]{0,4}); `).Draw(t, "pair") + attributes.Draw(t, "attribute")
			c.set(rapid.SampledFrom([]string{"https://a.test", "http://www.a.test"}).Draw(t, "origin")+paths.Draw(t, "path"), line)
		}
		sent := c.sentTo("https://a.test/a/b")
		if strings.Count(sent, ";") > max(0, len(c.sizes)-1) || len(sent) > c.bytes+len(c.sizes)*len(`=""; `) || c.sentTo("https://b.test/a/b") != "" {
			t.Fatalf("sent %q, and counted %v", sent, c.sizes)
		}
	})
}

func TestADefaultPathIsNotTheSameAsOneWithASlash(t *testing.T) {
	var c cookies
	c.set("https://a.test/a/b", cookieOf("k", 4000), cookieOf("k", 4000)+"; Path=/a/")
	if sent := c.sentTo("https://a.test/a/b"); len(sent) > maxCookieBytes {
		t.Errorf("sent %d bytes", len(sent))
	}
}
