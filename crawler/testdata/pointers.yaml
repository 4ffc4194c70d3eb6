# The home page and robots.txt, as carriers of pointers and as rules.

- domain: base.test
  about: a base element governs tags, and not the header
  http:
    /: {body: '<link rel=ard href=a.json><base href="https://cdn.{d}/v1/">', headers: {Link: "<b.json>; rel=ard"}}
    /b.json: {body: "{entry b}"}
  hosts: {"cdn.{d}": {http: {/v1/a.json: {body: "{entry a}"}}}}
  want: {status: serving, found: [link], entries: 2}
- domain: untidy-href.test
  about: spaces, line ends, a backslash and an international name in an href
  http: {/: {body: "<link rel=ard href=' https://BÜCHER.{d}\\m\n.json#x '>"}}
  hosts: {"xn--bcher-kva.{d}": {http: {/m.json: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [link]}
- domain: header-on-json.test
  about: an API's root has a Link header and no page
  http: {/: {body: '{"ok":true}', headers: {Link: "</m.json>; rel=ai-catalog"}}, /m.json: {body: "{manifest 1}"}}
  want: {status: serving, found: [link], reasons: {json_ld: no_block}}
- domain: tag-in-json.test
  about: a tag inside JSON is no tag
  http: {/: {body: '{"html":"<link rel=ard href=/m.json>"}'}, /m.json: {body: "{manifest 1}", never: true}}
  want: {status: not_serving, reasons: {link: no_tag}}
- domain: no-home.test
  about: a missing home page is conclusive
  http: {/: {status: 404}}
  want: {status: not_serving, routes: {link: absent, json_ld: absent}, reasons: {link: http_404}}
- domain: cut-home.test
  about: the lost half might have held a tag
  http: {/: {body: "<html>{pad 2}<link rel=ard href=/m.json>", fault: cut}}
  want: {status: unknown, reasons: {link: cut_body, json_ld: cut_body}}
- domain: cut-after-signals.test
  about: what came before the cut counts
  http:
    /: {body: '<link rel=ard href=/m.json><script type="application/ld+json">{entry a}</script>{pad 4}', fault: cut}
    /m.json: {body: "{entry b}"}
  want: {status: serving, found: [link, json_ld], entries: 2}
- domain: cut-in-block.test
  about: a block that the cut broke is not the site's mistake
  http: {/: {body: '<script type="application/ld+json">{manifest 9}</script>', fault: cut}}
  want: {status: unknown, routes: {json_ld: unknown}, reasons: {json_ld: cut_body}}
- domain: unknown-beats-broken.test
  about: of several pointers, the best counts
  http: {/: {body: "<link rel=ard href=/gone><link rel=ard href=/private><link rel=ard href=/>"}, /private: {status: 403}}
  want: {status: unknown, routes: {link: unknown}, reasons: {link: http_403}}
- domain: pointers-to-nothing.test
  about: a name with no address, and an API that answers everything
  http: {/: {body: "<link rel=ard href=//mail.{d}/m>"}, /robots.txt: {body: "Agentmap: https://api.{d}/m"}}
  hosts: {"mail.{d}": {addr: none}, "api.{d}": {http: {"*": {body: '{"entries":[]}'}}}}
  want: {status: not_serving, routes: {link: broken, agentmap: broken}, reasons: {link: no_address, agentmap: catch_all}}
- domain: pointers-to-trouble.test
  about: a host that fails may yet hold a manifest
  http: {/: {body: "<link rel=ard href=//a.{d}/m>"}, /robots.txt: {body: "Agentmap: https://b.{d}/m"}}
  hosts: {"a.{d}": {addr: servfail}, "b.{d}": {addr: refused}}
  want: {status: unknown, routes: {link: unknown, agentmap: unknown}, reasons: {link: dns_servfail, agentmap: refused}}
- domain: pointer-redirects-inside.test
  about: a pointer that is fine, to a redirect that is not
  http: {/: {body: "<link rel=ard href=/m>"}, /m: {redirect: "http://0x7f.66.1/m"}}
  want: {status: unknown, routes: {link: unknown}, reasons: {link: forbidden_address}}
- domain: data-url.test
  about: a manifest in a data URL, and a port out of range
  http: {/: {body: "<link rel=ard href='data:application/json,{entry a}'>"}, /robots.txt: {body: "Agentmap: https://{d}:99999/m"}}
  want: {status: not_serving, routes: {link: broken, agentmap: broken}, reasons: {link: bad_url, agentmap: bad_url}}
- domain: ld-several.test
  about: blocks after an icon, with escapes, repeats and a broken one
  http:
    /:
      body: >-
        <svg><title/></svg><script type=application/ld+json>{"identifier":"urn\u003aair:{d}:server:x"}</script>
        <script type=application/ld+json>{entry a}</script><script type=application/ld+json>{"entries":[{entry a},{entry b}]}</script>
        <script type=application/ld+json>[{entry c}</script>
  want: {status: serving, found: [json_ld], entries: 3}
- domain: ld-inert.test
  about: blocks in a comment and a template, and an empty list
  http:
    /:
      body: >-
        <!-- <script type=application/ld+json>{entry a}</script> --><template><script type=application/ld+json>{entry a}</script></template>
        <script type=application/ld+json>{"entries":[]}</script>
  want: {status: not_serving, reasons: {json_ld: no_block}}

- domain: robots-on-www.test
  about: a forwarded robots.txt governs both hosts, and its Agentmap is relative to where it stands
  http: {"*": {redirect: "https://www.{d}{path}"}}
  hosts: {"www.{d}": {http: {/robots.txt: {body: "User-agent: *\nDisallow: /\nAgentmap: m.json"}, /m.json: {body: "{manifest 1}"}, "*": {never: true}}}}
  want: {status: serving, found: [agentmap], reasons: {ard_json: robots_disallow}}
- domain: redirect-into-rules.test
  about: rules hold for each hop, on this host and the next
  http:
    /robots.txt: {body: "User-agent: *\nDisallow: /private"}
    /.well-known/ard.json: {redirect: /%70rivate/m.json}
    /private/m.json: {body: "{manifest 1}", never: true}
    /.well-known/ai-catalog.json: {redirect: "https://cdn.{d}/m.json"}
  hosts: {"cdn.{d}": {http: {/robots.txt: {body: "User-agent: ardprobe\nDisallow: /*.json$"}, /m.json: {body: "{manifest 1}", never: true}}}}
  want: {status: unknown, reasons: {ard_json: robots_disallow, ai_catalog_json: robots_disallow}}
- domain: invited-to-well-known.test
  about: an invitation serves its own route only
  http:
    /robots.txt: {body: "User-agent: *\nDisallow: /\nAgentmap: /.well-known/ard.json"}
    /.well-known/ard.json: {body: "{manifest 1}"}
  want: {status: serving, found: [agentmap], reasons: {ard_json: robots_disallow}}
- domain: invitation-ends.test
  about: an invitation does not extend to where its URL forwards
  http: {/robots.txt: {body: "User-agent: *\nDisallow: /\nAgentmap: /m"}, /m: {redirect: /private}, "*": {body: "{manifest 1}", never: true}}
  want: {status: unknown, reasons: {agentmap: robots_disallow}}
- domain: rules-stay-home.test
  about: our host's rules do not govern another
  http: {/robots.txt: {body: "User-agent: *\nDisallow: /m.json"}, /: {body: "<link rel=ard href=//cdn.{d}/m.json>"}}
  hosts: {"cdn.{d}": {http: {/m.json: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [link]}
- domain: robots-loop.test
  about: a robots.txt that forwards for ever is unavailable, which allows everything
  http: {/robots.txt: {redirect: /robots.txt}, /.well-known/ard.json: {body: "{manifest 1}"}}
  want: {status: serving, found: [ard_json], reasons: {agentmap: too_many_redirects}}
- domain: robots-cut.test
  about: the lost half might have held a rule
  http: {/robots.txt: {body: "User-agent: *\nDisallow: /\n", fault: cut}, "*": {never: true}}
  want: {status: unknown, reasons: {ard_json: robots_unreachable, agentmap: cut_body}}
- domain: robots-203.test
  about: rules bind with any success
  http: {/robots.txt: {status: 203, body: "User-agent: *\nDisallow: /\n"}, "*": {never: true}}
  want: {status: unknown, reasons: {ard_json: robots_disallow}}
- domain: robots-endless.test
  about: the start of an endless file counts
  http: {/robots.txt: {body: "User-agent: *\nDisallow: /$\nAgentmap: /m.json\n", fault: endless}, /: {never: true}, /m.json: {body: "{manifest 1}"}}
  want: {status: serving, found: [agentmap], reasons: {ard_json: http_404, link: robots_disallow}}
- domain: robots-warning.test
  about: a stray tag before the file
  http: {/robots.txt: {body: "<br /><b>Warning</b>\nAgentmap: /m.json\n"}, /m.json: {body: "{manifest 1}"}}
  want: {status: serving, found: [agentmap]}
