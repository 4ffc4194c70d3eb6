# Answers that can be judged only beside a site's other answers.

- domain: object-store.test
  http: {/: {body: "<p>"}, "*": {status: 403, body: "<Error/>"}}
  want: {status: not_serving, reasons: {ard_json: denies_missing, ai_catalog_json: denies_missing, agentmap: denies_missing}}
- domain: object-store-publisher.test
  http: {/: {body: "<p>"}, /.well-known/ai-catalog.json: {body: "{manifest 1}"}, "*": {status: 401}}
  want: {status: serving, found: [ai_catalog_json], routes: {ard_json: absent}}
- {domain: one-path-denied.test, http: {/.well-known/ard.json: {status: 403}}, want: {status: unknown, reasons: {ard_json: http_403}}}
- domain: denied-otherwise.test
  http: {/: {body: "<p>"}, /robots.txt: {status: 404}, /.well-known/ard.json: {status: 401}, "*": {status: 403}}
  want: {status: unknown, reasons: {ard_json: http_401, ai_catalog_json: denies_missing}}
- {domain: all-denied.test, http: {"*": {status: 403}}, want: {status: unknown, routes: {ard_json: unknown, agentmap: unknown}}}
- domain: challenged.test
  http: {/: {body: "<p>"}, "*": {status: 403, headers: {Cf-Mitigated: challenge}}}
  want: {status: unknown, reasons: {ard_json: challenge}}
- domain: banned-after-home.test
  about: the home page must be served after the path was denied
  http: {/: {body: "<p>", then: {status: 403}}, /robots.txt: {status: 404}, /.well-known/ard.json: {status: 500, then: {status: 403}}, /.well-known/ai-catalog.json: {status: 404}, "*": {status: 403}}
  want: {status: unknown, routes: {ard_json: unknown}}

- domain: parked.test
  http: {"*": {redirect: "https://broker.test/offer/{d}"}}
  hosts:
    broker.test:
      http:
        /robots.txt: {body: "Agentmap: /m"}
        /m: {body: "{manifest 1}"}
        /.well-known/ard.json: {status: 404}
        /.well-known/ai-catalog.json: {status: 404}
        "*": {body: '<link rel=ard href=/m><script type="application/ld+json">{entry a}</script>'}
  want: {status: not_serving, reasons: {link: other_site, json_ld: other_site, agentmap: other_site}}
- {domain: root-forwarded.test, http: {/: {redirect: "https://broker.test/"}}, want: {status: not_serving, reasons: {link: other_site}}}
- {domain: robots-forwarded.test, http: {/robots.txt: {redirect: "https://broker.test/robots.txt"}}, want: {status: not_serving, reasons: {agentmap: other_site}}}
- {domain: true-alias.test, http: {"*": {redirect: "https://broker.test{path}"}}, want: {status: serving, found: [link, json_ld, agentmap]}}
- domain: own-pointer.test
  http: {/: {body: "<link rel=ard href=https://broker.test/m>"}}
  want: {status: serving, found: [link]}

- domain: queue.test
  http: {/robots.txt: {status: 404}, "*": {redirect: "https://wait.test/room?c=7&t=https%253A%252F%252F{d}{path}"}}
  hosts: {wait.test: {http: {/room: {body: "<p>You are in line"}}}}
  want: {status: unknown, reasons: {ard_json: gate, link: gate, json_ld: gate}, routes: {agentmap: absent}}
- domain: members.test
  http: {/signin: {body: "<form>"}, "*": {redirect: "/signin?back={path}"}}
  want: {status: unknown, reasons: {ai_catalog_json: gate, link: gate, agentmap: gate}}
- domain: public-home.test
  http: {/: {body: "<p>"}, /signin: {body: "<form>"}, "*": {redirect: "/signin?back={path}"}}
  want: {status: not_serving}
- domain: names-us-only.test
  about: a listing that carries the name, and not the path, is no gate
  http: {"*": {redirect: "https://wait.test/room?from=https://{d}"}}
  want: {status: not_serving}

- domain: dot-behind-cname.test
  dns: ["_entries._agents.{d}. CNAME a.{d}.", "a.{d}. SVCB 1 . port=8443", "a.{d}. A 127.16.0.7"]
  hosts: {"a.{d}": {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [dns]}
- domain: dot-behind-alias.test
  dns: ["_catalog._agents.{d}. HTTPS 0 a.{d}.", 'a.{d}. HTTPS 1 . key65409="list"', "a.{d}. A 127.16.0.7"]
  hosts: {"a.{d}": {http: {/.well-known/list: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [dns]}
