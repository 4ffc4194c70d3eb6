package evidence_test

import (
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ardprobe/ardprobe/results/evidence"
)

func TestExcerptLimits(t *testing.T) {
	for limit, cut := range map[int]func(string) string{100: evidence.ShortText, 256: func(text string) string { return evidence.StartOfJSON([]byte(text)) }} {
		fits := `{"` + strings.Repeat("x", limit-2)
		if cut(fits) != fits || cut(fits+"x") != fits || cut(fits[:limit-1]+"é") != fits[:limit-1]+"?" {
			t.Errorf("text is not cut at %d bytes, or not to valid UTF-8", limit)
		}
	}
}

func FuzzPlatform(f *testing.F) {
	f.Add("cloudflare", "Shopify", "1.1 google", "shops.myshopify.com.")
	f.Add("nginx\xff", "", "", "evilgithub.io")
	f.Fuzz(func(t *testing.T, server, poweredBy, via, cname string) {
		platform := evidence.PlatformOf(http.Header{"Server": {server}, "X-Powered-By": {poweredBy}, "Via": {via}})
		if text := platform.Server + " " + platform.PoweredBy; !utf8.ValidString(text) || len(text) > 201 {
			t.Errorf("the platform is %q", platform)
		}
		hop := evidence.Hop{Status: http.StatusOK, Platform: platform, CNAME: cname}
		hosting := (&evidence.Fetch{Hops: []evidence.Hop{hop}}).Hosting()
		if hosting.Platform != "" && hosting.FrontEnd == "" || hop.FrontEnd() != "" && hosting.FrontEnd != hop.FrontEnd() {
			t.Errorf("%+v has the hosting %+v", hop, hosting)
		}
	})
}
