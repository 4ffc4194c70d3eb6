package serve

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/serve/index"
)

// Referrals come with every search. One site gets few of them, so that it cannot crowd out the rest.
const maxReferrals, maxReferralsPerSite = 50, 2

// referrals names the registries that DNS records led to, and then those that entries describe.
func referrals(answered []entries.Source, entries []index.Entry) (all []registry.Referral) {
	perSite := map[string]int{}
	add := func(domain, identifier, name, address string) {
		u, err := url.Parse(address)
		if err != nil || u.Scheme != "https" || !isPublicURL(address) || len(address+identifier+name) > evidence.MaxURL {
			return
		}
		u.Path, u.Fragment = registry.Base(u.Path)+registry.SearchPath, ""
		site := evidence.RegistrableDomain(domain)
		if len(all) < maxReferrals && perSite[site] < maxReferralsPerSite && !slices.ContainsFunc(all, func(r registry.Referral) bool { return r.URL == u.String() }) {
			perSite[site]++
			all = append(all, registry.Referral{Identifier: identifier, DisplayName: cmp.Or(name, domain), Type: ard.RegistryType, URL: u.String()})
		}
	}
	for _, source := range answered {
		add(source.Domain, "urn:air:"+source.Domain+":registry:search", "", source.URL)
	}
	for _, entry := range entries {
		if ard.BaseType(entry.Type) == ard.RegistryType {
			add(entry.Domain, entry.Identifier, entry.DisplayName, entry.Fields().URL)
		}
	}
	return all
}

type ownManifest struct {
	SpecVersion string `json:"specVersion"`
	Host        struct {
		DisplayName string `json:"displayName"`
	} `json:"host"`
	Entries []ownEntry `json:"entries"`
}

type ownEntry struct {
	registry.Referral
	Description string   `json:"description"`
	Queries     []string `json:"representativeQueries"`
}

func (s *server) manifest(w http.ResponseWriter, r *http.Request) {
	base := s.base(r)
	publisher, err := domains.Normalize(base.Hostname())
	if err != nil {
		// An identifier needs a domain name. One under .localhost belongs to nobody.
		publisher = "ardprobe.localhost"
	}
	m := ownManifest{SpecVersion: "1.0"}
	m.Host.DisplayName = "ardprobe registry"
	if latest := s.state.Load().latest; latest != nil && latest.Simulated {
		m.Host.DisplayName += " (simulated)"
	}
	m.Entries = []ownEntry{{
		registry.Referral{Identifier: "urn:air:" + publisher + ":registry:ardprobe", DisplayName: m.Host.DisplayName, Type: ard.RegistryType, URL: base.String()},
		"Searches the agents, tools and APIs that a crawl found in their publishers' own ARD manifests.",
		[]string{"find an agent or MCP server for a task", "list what a domain publishes"},
	}}
	w.Header().Set("Access-Control-Allow-Origin", "*")
	writeJSON(w, http.StatusOK, m)
}
