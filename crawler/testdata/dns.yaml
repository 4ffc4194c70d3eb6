# The DNS route, and when there is no site.

- domain: https-record.test
  about: an HTTPS record where there is no SVCB
  dns: ["_catalog._agents.{d}. HTTPS 1 A.{d}."]
  hosts: {"a.{d}": {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [dns]}
- domain: cname.test
  about: the name is an alias for a provider's record
  dns: ["_entries._agents.{d}. CNAME provider.{d}.", 'provider.{d}. TXT "v=dnsaid1; ENDPOINT=https://{d}/m?a=b"']
  http: {"/m?a=b": {body: "{manifest 1}"}}
  want: {status: serving, found: [dns]}
- domain: svcb-and-txt.test
  about: every type is followed
  dns: ['_entries._agents.{d}. SVCB 1 {d}. key65409="a"', '_entries._agents.{d}. TXT "https://{d}/b"']
  http: {/.well-known/a: {body: "{entry a}"}, /b: {body: "{entry b}"}}
  want: {status: serving, found: [dns], entries: 2}
- domain: fifth-record.test
  about: four records are followed, by priority
  dns:
    - '_entries._agents.{d}. SVCB 10 {d}. key65409="fifth"'
    - '_entries._agents.{d}. SVCB 9 {d}. key65409="fourth"'
    - "_entries._agents.{d}. SVCB 1 a.{d}."
    - "_entries._agents.{d}. SVCB 2 b.{d}."
    - "_entries._agents.{d}. SVCB 3 c.{d}."
  http: {/.well-known/fourth: {body: "{manifest 1}"}, /.well-known/fifth: {body: "{manifest 2}", never: true}}
  want: {status: serving, found: [dns], entries: 1}
- domain: mandatory.test
  about: a record that demands a key we do not know
  dns: ['_entries._agents.{d}. SVCB 1 a.{d}. mandatory=key65400 key65400="https://a.{d}/cap"']
  hosts: {"a.{d}": {http: {"*": {body: "{manifest 1}", never: true}}}}
  want: {status: not_serving, routes: {dns: absent}, reasons: {dns: no_record}}
- domain: unclean-segment.test
  about: a well-known name cannot leave its folder
  dns: ['_entries._agents.{d}. SVCB 1 a.{d}. key65409="../secret"']
  hosts: {"a.{d}": {http: {/secret: {never: true}, /.well-known/ard.json: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [dns]}
- domain: dot-target.test
  about: no certificate can cover the record's own name
  dns: ["_entries._agents.{d}. SVCB 1 . alpn=h2"]
  want: {status: not_serving, routes: {dns: broken}, reasons: {dns: bad_url}}
- domain: not-offered.test
  about: records which say that there is no such service
  dns: ["_entries._agents.{d}. SVCB 0 .", "_search._agents.{d}. SRV 0 0 0 ."]
  want: {status: not_serving, routes: {dns: absent}, reasons: {dns: no_record}}
- domain: alias-to-host.test
  about: an alias outranks its siblings, and with nothing behind it names the host
  dns: ["_entries._agents.{d}. SVCB 1 b.{d}.", "_entries._agents.{d}. SVCB 0 a.{d}."]
  hosts: {"a.{d}": {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}, "b.{d}": {http: {"*": {never: true}}}}
  want: {status: serving, found: [dns]}
- domain: alias-loop.test
  about: a second alias yields nothing
  dns: ["_entries._agents.{d}. SVCB 0 a.{d}.", "a.{d}. SVCB 0 _entries._agents.{d}."]
  want: {status: not_serving, routes: {dns: absent}}
- domain: alias-fails.test
  about: an alias into a zone that fails
  dns: ["_entries._agents.{d}. SVCB 0 a.{d}."]
  hosts: {"a.{d}": {addr: servfail}}
  want: {status: unknown, reasons: {dns: dns_servfail}}
- domain: other-texts.test
  about: texts that point at no manifest
  dns: ['_index._agents.{d}. TXT "agents=chat:a2a,tools:mcp"', '_catalog._agents.{d}. TXT "url=http://{d}/m docs=https://{d}/m"']
  http: {/m: {body: "{manifest 1}", never: true}}
  want: {status: not_serving, reasons: {dns: no_record}}
- domain: wild-url.test
  about: a wildcard text with a URL
  dns: ['*.{d}. TXT "url=https://{d}/m"']
  http: {/m: {body: "{manifest 1}", never: true}}
  want: {status: not_serving, routes: {dns: absent}, reasons: {dns: wildcard}}
- domain: wild-alias.test
  about: a wildcard alias for a site that has an HTTPS record
  dns: ["*.{d}. CNAME edge.{d}.", "edge.{d}. HTTPS 1 . alpn=h2"]
  want: {status: not_serving, routes: {dns: absent}, reasons: {dns: wildcard}}
- domain: beside-wildcard.test
  about: a record of its own beside a wildcard
  dns: ["*.{d}. SVCB 1 parked.{d}.", "_catalog._agents.{d}. SVCB 1 a.{d}."]
  hosts: {"a.{d}": {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}, "parked.{d}": {http: {"*": {never: true}}}}
  want: {status: serving, found: [dns]}
- domain: index-and-dead.test
  about: an index is excused, and a catalog is not
  dns: ["_index._agents.{d}. SVCB 1 {d}.", '_catalog._agents.{d}. TXT "url=https://{d}/"']
  want: {status: not_serving, routes: {dns: broken}, reasons: {dns: html_page}}
- domain: index-blocked.test
  about: an index whose target we cannot see
  dns: ["_index._agents.{d}. SVCB 1 a.{d}."]
  hosts: {"a.{d}": {http: {"*": {status: 403}}}}
  want: {status: unknown, reasons: {dns: http_403}}
- domain: search-srv.test
  about: a registry by SRV, which takes only POST, behind a redirect
  dns: ["_search._agents.{d}. SRV 0 5 8443 a.{d}."]
  hosts: {"a.{d}": {quirk: drop-idle, http: {/search: {status: 308, redirect: /v1}, /v1: {status: 405, methods: {POST: {body: '{"results":[{entry a}]}'}}}}}}
  want: {status: serving, found: [dns], entries: 0}
- domain: search-page.test
  about: a site's own search page is no registry
  dns: ["_search._agents.{d}. SVCB 1 {d}."]
  http: {/search: {body: "<html>No results</html>"}}
  want: {status: not_serving, routes: {dns: broken}, reasons: {dns: not_registry}}
- domain: search-forbidden.test
  about: robots.txt governs a search too
  dns: ["_search._agents.{d}. SVCB 1 {d}."]
  http: {/robots.txt: {body: "User-agent: *\nDisallow: /search"}, /search: {never: true}}
  want: {status: unknown, reasons: {dns: robots_disallow}}

- {domain: refuses.test, about: refuses port 443, addr: refused, want: {status: no_site, routes: {link: skipped, dns: absent}, reasons: {ard_json: refused}}}
- {domain: no-site-unsure.test, about: no address and no DNS answer, addr: none, quirk: svcb-servfail, want: {status: unknown, routes: {ard_json: skipped, dns: unknown}}}
- {domain: no-site-broken.test, about: no address and a dead record, addr: none, dns: ["_entries._agents.{d}. SVCB 1 {d}."], want: {status: no_site, routes: {dns: broken}}}
- {domain: dangling.test, about: an alias for nothing, dns: ["{d}. CNAME gone.{d}."], want: {status: no_site, reasons: {ard_json: nxdomain}}}
- {domain: all-refuse.test, about: every address refuses, dns: ["{d}. A 127.20.0.1", "{d}. A 127.20.0.2"], want: {status: no_site}}
- {domain: one-refuses.test, about: one address refuses and one resets, dns: ["{d}. A 127.20.0.1", "{d}. A 127.18.0.1"], want: {status: unknown, reasons: {ard_json: reset}}}
- {domain: inside-only-v6.test, about: a private address in IPv6 dress, dns: ["{d}. AAAA ::ffff:127.66.0.1"], want: {status: unknown, reasons: {ard_json: forbidden_address}}}
- domain: third-address.test
  about: a private address, one that hangs and one that works
  dns: ["{d}. A 127.66.0.1", "{d}. A 127.17.0.1", "{d}. A 127.16.0.1"]
  http: {/.well-known/ard.json: {body: "{manifest 1}"}}
  want: {status: serving, found: [ard_json]}
- domain: fifth-address.test
  about: between them, the two tries reach every address
  dns: ["{d}. A 127.20.0.1", "{d}. A 127.20.0.2", "{d}. A 127.20.0.3", "{d}. A 127.20.0.4", "{d}. A 127.16.0.1"]
  http: {/.well-known/ard.json: {body: "{manifest 1}"}}
  want: {status: serving, found: [ard_json]}
- domain: hangs-but-points.test
  about: a site that hangs does not cost the DNS route
  addr: hang
  dns: ["_entries._agents.{d}. SVCB 1 a.{d}."]
  hosts: {"a.{d}": {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [dns], reasons: {ard_json: timeout}}
