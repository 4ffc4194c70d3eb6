package resolver_test

import (
	"testing"

	"github.com/ardprobe/ardprobe/resolver"
)

func TestEssenceIgnoresWhatACDNRotates(t *testing.T) {
	essence := func(data string) string {
		record, err := resolver.ParseRecord("a.test. HTTPS " + data)
		if err != nil {
			t.Fatal(err)
		}
		return record.Essence()
	}
	first := essence("1 . alpn=h2 ipv4hint=192.0.2.1 ech=AAEC ipv6hint=2001:db8::1")
	if first != essence("1 . alpn=h2 ipv4hint=192.0.2.9 ech=AAED") || first == essence("1 . alpn=h2 port=8443") {
		t.Errorf("got %q", first)
	}
}
