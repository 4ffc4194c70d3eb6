# The counting rules that are built in. docs/counting.md explains each field.
# The first six (fixedRules in rule.go) are the JSON report's why_counts_differ, in its order: add new rules
# below them. Text and HTML label those six by fixedRuleWords in rule_section.go.
- name: any_200
  description: Any 200 at a well-known path
  host: listed
  paths: [ard_json, ai_catalog_json]
  body: anything
- name: published_2026_09_04
  description: "The 2026-09-04 rule: any entries array"
  host: listed
  paths: [ard_json, ai_catalog_json]
  body: entries_or_entry
- name: ard_json_alone
  description: A manifest at ard.json, ignoring other routes
  host: listed
  paths: [ard_json]
  body: manifest
- name: well_known
  description: A manifest at either well-known path
  host: listed
  paths: [ard_json, ai_catalog_json]
  body: manifest
- name: all_routes
  description: A manifest by any route
  host: site
- name: valid_only
  description: Valid manifests only
  body: valid

- name: agenticresources.dev
  description: agenticresources.dev, 2026-09-04
  source: https://agenticresources.dev, probe-2026-09-04.json
  host: listed
  paths: [ard_json, ai_catalog_json]
  body: entries_or_entry
  robots: ignore
  denominator: list
  published: [{domains: 50, serving: 31}]
  assumed:
    - Its method does not mention robots.txt, so we take it that none was read.
    - Its timeout was 12 seconds; ours is the run's.
- name: apis.io-2026-07-31
  description: apis.io, 2026-07-31
  source: github.com/api-evangelist/agentic-resource-discovery
  host: listed
  paths: [ai_catalog_json]
  body: entries_array
  robots: ignore
  denominator: list
  published: [{domains: 43838, serving: 12}]
  assumed:
    - That it followed redirects, read no robots.txt, and tested the body as its count of 2026-09-13 did.
- name: apis.io
  description: apis.io, 2026-09-13
  source: github.com/api-evangelist/agentic-resource-discovery
  host: listed
  paths: [ard_json, ai_catalog_json]
  body: entries_array
  robots: ignore
  denominator: answered
  published: [{domains: 81109, serving: 175}]
  assumed:
    - That it followed redirects and read no robots.txt.
    - That a host answered if it gave any HTTP status, and that the old path was asked whenever ard.json gave no hit.
    - The unit is its 175 hosts. It also gives 119 publishers, by a grouping of its own.
- name: neuronto
  description: Neuronto
  source: Neuronto's crawler, app/ingest.py
  host: listed
  paths: [ard_json, ai_catalog_json]
  content_type: json
  body: one_or_more_entries
  robots: ignore
  denominator: list
  published: [{serving: 178}]
  assumed:
    - That each of its publishers is one host, and that its entries stand in an entries array.
    - That the old path was asked whenever ard.json gave no hit.
- name: ai-discovery-radar
  description: AI Discovery Radar
  source: github.com/flober81/ai-discovery-radar, RULESET.md
  host: listed
  paths: [ai_catalog_json]
  max_redirects: 20
  body: manifest
  robots: obey
  denominator: not_refused
  published: [{domains: 20098, serving: 19}]
  assumed:
    - Our test for a manifest, with its check for catch-all servers, stands in for its required key and its own such check.
    - We follow 10 redirects, so a longer chain counts as not seen.
- name: http-archive
  description: HTTP Archive
  source: github.com/HTTPArchive/custom-metrics, pull request 201
  host: listed
  paths: [ai_catalog_json]
  max_redirects: 0
  body: anything
  robots: ignore
  denominator: answered
  assumed:
    - A host that answered stands in for a page that it crawled.
    - Its timeout is 5 seconds, in a browser; ours is the run's, and we record no timings.
- name: agent-web-census
  description: Agent Web Census, to 2026-12-11
  source: Hugging Face dataset AgenticResourceDiscovery/agent-web-census (CC BY 4.0), on the Tranco list
  host: listed
  paths: [ard_json, ai_catalog_json]
  body: manifest
  denominator: list
  published:
    - {first_rank: 1, last_rank: 1000, domains: 1000, serving: 12}
    - {first_rank: 1001, last_rank: 10000, domains: 9000, serving: 50}
    - {first_rank: 10001, last_rank: 100000, domains: 90000, serving: 291}
    - {first_rank: 100001, last_rank: 1000000, domains: 900000, serving: 1262}
  assumed:
    - It does not state what it asked, so a difference may be one of method. We count both well-known paths of the listed name.
    - Our test for a manifest stands in for its body of the right shape.
- name: ietf-client
  description: A client that follows the IETF draft
  source: draft-jimenez-dawn-ard-initial-contact-00
  host: listed
  paths: [ard_json, link, dns, dns_sd]
  link_relation: ard
  dns_label: _index
  dns_type: SVCB
  max_redirects: 1
  https_only: true
  body: manifest
  robots: ignore
  assumed:
    - The limit of one redirect also holds on the way to the home page.
    - A DNS record counts if either well-known path of its target gives a manifest.
    - The draft counts nothing, so the denominator is ours.
