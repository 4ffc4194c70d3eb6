package fetch

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

const cookieWall = `<script>document.cookie="k=1";location.reload()</script>`

// padded puts spaces between the head and the tail, up to that size.
func padded(head, tail string, size int) string {
	return head + strings.Repeat(" ", size-len(head)-len(tail)) + tail
}

func TestChallengeLimits(t *testing.T) {
	type limit struct {
		at   int
		page func(n int) string
	}
	limits := map[string]limit{
		"text": {maxWaitingText, func(n int) string { return cookieWall + strings.Repeat("é", n) }},
		"refresh": {10, func(n int) string {
			return fmt.Sprintf(`<meta http-equiv=refresh content=%d><script>document.cookie="k=1"</script>`, n)
		}},
		"cookie wall": {maxChallengePage - 1, func(n int) string { return padded(cookieWall, "", n) }},
		"JSON":        {maxJSONBlock, func(n int) string { return padded(`{"message":"`+imunifyMessage+`"`, "}", n) }},
		"long marker": {longMarkerWithin, func(n int) string { return padded("<html>", "<title>Radware Page</title>", n) }},
	}
	for _, m := range challengeMarkers {
		limits[m.text] = limit{min(m.maxSize, maxChallengePage-1), func(n int) string { return padded("<script>"+m.text, "</script>", n) }}
	}
	for name, limit := range limits {
		for over, want := range []bool{true, false} {
			if got := challengeInBody([]byte(limit.page(limit.at+over)), nil, "https://a.test/"); (got != "") != want {
				t.Errorf("%s, %d over the limit: got %q", name, over, got)
			}
		}
	}
}

// FuzzChallenge holds that no manifest is taken for a challenge, whatever text it quotes, and that a page
// which starts with a link to one is not taken for a cookie wall.
func FuzzChallenge(f *testing.F) {
	f.Add(cookieWall, "", "")
	f.Add(`<meta http-equiv="refresh" content="1; url='?a'">`, "k=1", "0;url=/")
	f.Add(`<body onload='location.href="/"'><script>window["bobcmn"]=istlWasHere+_cf_chl_opt</script>`, "k=1", "")
	f.Add(`{"message":"`+imunifyMessage+`"}`, "", "")
	f.Fuzz(func(t *testing.T, body, cookie, refresh string) {
		header := http.Header{"Refresh": {refresh}}
		if cookie != "" {
			header.Set("Set-Cookie", cookie)
		}
		challenge := func(body string) string { return challengeInBody([]byte(body), header, "https://a.test/") }
		if got := challenge(body); got == cookieAndReload && cookie == "" && !strings.Contains(body, "cookie") {
			t.Error("a cookie wall without a cookie")
		}
		if got := challenge(fmt.Sprintf(`{"entries":[{"description":%q}]}`, body)); got != "" {
			t.Errorf("a manifest is %q", got)
		}
		if challenge(`<link rel=ard href=/m>`+body) == cookieAndReload {
			t.Error("a page with a link is a cookie wall")
		}
	})
}
