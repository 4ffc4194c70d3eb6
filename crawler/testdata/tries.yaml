# Second tries.

- domain: robots-recovers.test
  about: once robots.txt can be read, every route is tried
  http: {/robots.txt: {status: 503, then: {status: 404}}, /.well-known/ard.json: {body: "{manifest 1}"}}
  want: {status: serving, found: [ard_json], reasons: {link: no_tag, json_ld: no_block, agentmap: http_404}}
- domain: robots-relapses.test
  about: a robots.txt that fails at the second try takes nothing away
  http: {/robots.txt: {body: "Agentmap: /m", then: {status: 500}}, /m: {body: "{manifest 1}"}, /: {status: 500, then: {never: true}}}
  want: {status: serving, found: [agentmap], reasons: {ard_json: http_404, link: http_500}}
- domain: recovers-to-nothing.test
  about: a second look can be conclusive
  http: {/.well-known/ard.json: {status: 500, then: {status: 404}}, /: {body: "<html></html>", fault: cut, then: {body: "<html></html>"}}}
  want: {status: not_serving, reasons: {ard_json: http_404, link: no_tag, json_ld: no_block}}
- domain: reset-once.test
  about: a connection that breaks inside TLS is worth a second try
  http: {/robots.txt: {fault: reset, then: {status: 404}}, /.well-known/ard.json: {body: "{manifest 1}"}}
  want: {status: serving, found: [ard_json]}
- domain: only-twice.test
  about: there is no third try
  http: {/.well-known/ard.json: {status: 503, then: {status: 502, then: {body: "{manifest 1}", never: true}}}}
  want: {status: unknown, reasons: {ard_json: http_503}}
- domain: only-what-failed.test
  about: a refusal and a conclusive answer are not asked for again
  http:
    /.well-known/ard.json: {status: 403, then: {never: true}}
    /.well-known/ai-catalog.json: {status: 404, then: {never: true}}
    /: {body: "<link rel=ard href=/busy>"}
    /busy: {status: 503}
  want: {status: unknown, reasons: {ard_json: http_403, link: http_503}}
- domain: pointer-recovers.test
  about: the tries' findings are joined
  http:
    /: {body: "<link rel=ard href=/a><link rel=ard href=/b>"}
    /a: {body: "{entry a}", then: {status: 404}}
    /b: {status: 503, then: {body: "{entry b}"}}
  want: {status: serving, found: [link], entries: 2}
- domain: pointer-vanishes.test
  about: a second page without the tag cannot undo a manifest
  http:
    /: {body: "<link rel=ard href=/a><link rel=ard href=/b><script type=application/ld+json>{entry c}</script>", then: {body: "<html></html>"}}
    /a: {body: "{entry a}"}
    /b: {status: 503}
  want: {status: serving, found: [link, json_ld], entries: 2}
- domain: record-recovers.test
  about: a DNS record's target gets a second try
  dns: ['_catalog._agents.{d}. TXT "url=https://{d}/m"']
  http: {/m: {status: 429, then: {body: "{manifest 1}"}}}
  want: {status: serving, found: [dns]}
- domain: over-a-minute.test
  about: a longer wait holds for the whole host
  http: {/.well-known/ard.json: {status: 503, headers: {Retry-After: "61"}, then: {never: true}}, /: {status: 500, then: {never: true}}}
  want: {status: unknown, reasons: {ard_json: http_503, link: http_500}}
- domain: far-date.test
  about: robots.txt names a distant date
  http: {/robots.txt: {status: 503, headers: {Retry-After: "Fri, 31 Dec 9999 23:59:59 GMT"}, then: {never: true}}, "*": {never: true}}
  want: {status: unknown, reasons: {ard_json: robots_unreachable}}
- domain: other-host-is-busy.test
  about: one host's long wait does not hold for another
  http: {/.well-known/ard.json: {status: 500, then: {body: "{manifest 1}"}}, /robots.txt: {body: "Agentmap: https://cdn.{d}/m"}}
  hosts: {"cdn.{d}": {http: {/m: {status: 429, headers: {Retry-After: "3600"}, then: {never: true}}}}}
  want: {status: serving, found: [ard_json], reasons: {agentmap: http_429}}
- domain: robots-busy.test
  about: 429 for robots.txt is no permission, and no reason to look elsewhere
  http: {/robots.txt: {status: 429}, "*": {never: true}}
  hosts: {"www.{d}": {http: {"*": {never: true}}}}
  want: {status: unknown, reasons: {ard_json: robots_unreachable}}
- domain: robots-busy-once.test
  http: {/robots.txt: {status: 429, then: {body: "User-agent: *\nDisallow: /.well-known/ard.json"}}, /.well-known/ard.json: {never: true}, /.well-known/ai-catalog.json: {body: "{manifest 1}"}}
  want: {status: serving, found: [ai_catalog_json], routes: {ard_json: unknown}}
