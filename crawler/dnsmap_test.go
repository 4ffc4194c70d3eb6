package crawler

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/resolver"
)

func TestEndpointsFollowPriorityNotOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var records []resolver.Record
		var want []string
		for i := range rapid.IntRange(0, 7).Draw(t, "records") {
			variant := rapid.SampledFrom([][2]string{
				{"", ""}, {"port=443 alpn=h2", ""}, {"mandatory=port port=8443", ":8443"}, {"key65409=a.json", "/.well-known/a.json"},
				{"key65409=..", ""}, {"key65409=a/b", ""}, {`key65409=a\010`, ""}, {"mandatory=key65400 key65400=a", "skipped"},
			}).Draw(t, "parameters")
			record, err := resolver.ParseRecord(fmt.Sprintf("a. SVCB %d Host%d.test. %s", 8+i/2, i, variant[0]))
			if err != nil {
				t.Fatal(err)
			}
			if records = append(records, record); variant[1] != "skipped" && len(want) < maxServiceRecords {
				want = append(want, fmt.Sprintf("https://host%d.test%s", i, variant[1]))
			}
		}
		var got []string
		found, alias := endpoints(rapid.Permutation(records).Draw(t, "order"))
		for _, e := range found {
			got = append(got, e.origin+e.path)
		}
		if alias != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestTextURLs(t *testing.T) {
	for text, want := range map[string][]string{
		"https://a.test/m?url=b":                           {"https://a.test/m?url=b"},
		"v=1;URL=https://a.test/m endpoint=HTTPS://b.test": {"https://a.test/m", "HTTPS://b.test"},
		"url=http://a.test docs=https://a.test url=":       nil,
	} {
		if got := textURLs(text); !slices.Equal(got, want) {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

// FuzzEndpoints holds that a record can choose a host, a port and one well-known name, and no more.
func FuzzEndpoints(f *testing.F) {
	f.Add("a.test", "m.json", uint16(8443))
	f.Add(`a\@b.test`, "../a?b", uint16(0))
	f.Fuzz(func(t *testing.T, target, name string, port uint16) {
		record, err := resolver.ParseRecord(fmt.Sprintf("a. SVCB 1 %s. port=%d key65409=%q", target, port, name))
		if err != nil {
			return
		}
		found, _ := endpoints([]resolver.Record{record})
		if service, _ := record.Service(); len(found) == 1 && found[0].origin != "" {
			u, err := url.Parse(found[0].origin + found[0].path)
			if err != nil || u.Hostname() != service.Target || u.Path != found[0].path || strings.Count(u.Path, "/") > 2 || strings.HasSuffix(u.Path, "/..") {
				t.Errorf("%s gave %v, %v", record, u, err)
			}
		}
	})
}
