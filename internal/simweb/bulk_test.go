package simweb_test

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

var (
	identifier = regexp.MustCompile(`"identifier":"(urn:air?:[^"]+)"`)
	linkTag    = regexp.MustCompile(`<link rel="(?:ard|ai-catalog)" href="([^"]+)"`)
	agentmap   = regexp.MustCompile(`Agentmap: (\S+)`)
)

// probe is a naive prober, good enough for generated sites. It gives a domain's row.
func (v *visitor) probe(domain string) []byte {
	type route struct {
		Outcome string `json:"outcome"`
		Reason  string `json:"reason"`
	}
	routes, entries, status := map[string]route{}, map[string]bool{}, "not_serving"
	for _, key := range []string{"ard_json", "ai_catalog_json", "link", "json_ld", "agentmap", "dns", "dns_sd"} {
		routes[key] = route{"absent", "naive"}
	}
	found := func(key, body string) {
		routes[key], status = route{Outcome: "found"}, "serving"
		for _, id := range identifier.FindAllString(body, -1) {
			entries[id] = true
		}
	}
	follow := func(key, url, otherwise string) {
		if a := v.get(url); a.StatusCode == http.StatusOK && strings.HasPrefix(a.body, `{"specVersion"`) {
			found(key, a.body)
		} else {
			routes[key] = route{otherwise, "naive"}
		}
	}
	site := "https://" + domain
	switch robots, err := v.fetch(http.MethodGet, site+"/robots.txt", patience); {
	case errors.As(err, new(*net.DNSError)):
		status = "no_site"
	case err != nil, robots.StatusCode == http.StatusForbidden, robots.body == "User-agent: *\nDisallow: /\n":
		status = "unknown"
	default:
		follow("ard_json", site+"/.well-known/ard.json", "absent")
		follow("ai_catalog_json", site+"/.well-known/ai-catalog.json", "absent")
		home := v.get(site).body
		if strings.Contains(home, `"@graph"`) {
			found("json_ld", home)
		}
		if m := linkTag.FindStringSubmatch(home); m != nil {
			follow("link", site+m[1], "broken")
		}
		if m := agentmap.FindStringSubmatch(robots.body); m != nil {
			follow("agentmap", m[1], "broken")
		}
		if m, err := v.query("udp", "_entries._agents."+domain, dns.TypeSVCB, patience); err == nil && len(m.Answer) > 0 {
			follow("dns", site+"/.well-known/entries.json", "broken")
		}
	}
	v.client.CloseIdleConnections()
	row, err := json.Marshal(map[string]any{"domain": domain, "status": status, "entries": len(entries), "routes": routes})
	if err != nil {
		v.t.Fatal(err)
	}
	return row
}

func TestGeneratedSitesMatchTheirTruth(t *testing.T) {
	for name, bulk := range map[string]simweb.Bulk{
		"plain":  {Size: 250, Seed: 1},
		"varied": {Size: 800, Seed: 1, Varied: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			v := visit(t, simweb.Options{Bulk: bulk})
			equal(t, "domains", len(v.Domains()), bulk.Size)
			var rows []byte
			for _, domain := range v.Domains() {
				rows = append(rows, v.probe(domain)...)
			}
			equal(t, "wrong rows", v.score(string(rows)), "")
			for _, status := range []string{"serving", "not_serving", "unknown", "no_site"} {
				equal(t, "some row is "+status, strings.Contains(string(rows), `"status":"`+status+`"`), true)
			}
		})
	}
}

func TestPublicChainsVerify(t *testing.T) {
	v := visit(t, simweb.Options{Bulk: simweb.Bulk{Size: 30}, PublicChains: true})
	issuers := map[string]bool{}
	for _, domain := range v.Domains() {
		if a, err := v.fetch(http.MethodHead, "https://"+domain, patience); err == nil {
			issuers[a.TLS.VerifiedChains[0][1].Subject.CommonName] = true
		}
	}
	equal(t, "issuers", len(issuers), 3)
}
