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

- domain: parked-in-two-steps.test
  about: the forwarding service gets each path, and drops it
  http: {"*": {redirect: "https://forwarder.test{path}"}}
  hosts: {forwarder.test: {http: {"*": {redirect: "https://broker.test/offer"}}}}
  want: {status: not_serving, reasons: {link: other_site, json_ld: other_site, agentmap: other_site}}
- {domain: alias-of-alias.test, http: {"*": {redirect: "https://true-alias.test{path}"}}, want: {status: serving, found: [link, json_ld, agentmap]}}
- domain: www-is-alias.test
  http: {"*": {redirect: "https://www.{d}/"}}
  hosts: {"www.{d}": {http: {"*": {redirect: "https://broker.test{path}"}}}}
  want: {status: serving, found: [link, json_ld, agentmap]}
- domain: closed-tenant.broker.test
  about: a host that stands alone is not credited with its parent's home page
  http: {"*": {redirect: "https://broker.test/"}}
  want: {status: not_serving, reasons: {link: other_site, json_ld: other_site}}
- {domain: old-name.broker.test, http: {"*": {redirect: "https://broker.test{path}"}}, want: {status: serving, found: [link, json_ld, agentmap]}}

- domain: gate-with-id.test
  about: the form's path is new at each request, and the way back has no scheme
  http: {/robots.txt: {status: 404}, /: {redirect: "https://forms.test/consent/1?u={d}/"}, "*": {redirect: "https://forms.test/consent/2?u={d}{path}"}}
  hosts: {forms.test: {http: {"*": {body: "<form>"}}}}
  want: {status: unknown, reasons: {ard_json: gate, link: gate}}
- domain: greets-once.test
  about: the page that sets the cookie is shown to the first request alone
  http:
    /hello: {body: "<a href=/>Go on</a>", headers: {Set-Cookie: seen=1}}
    /.well-known/ard.json: {redirect: "/hello?next={path}", then: {body: "{manifest 1}"}}
  want: {status: serving, found: [ard_json]}
- domain: greets-robots.test
  http:
    /hello: {body: "<a href=/>Go on</a>", headers: {Set-Cookie: seen=1}}
    /robots.txt: {redirect: "/hello?next={path}", then: {body: "Agentmap: /m"}}
    /m: {body: "{manifest 1}"}
  want: {status: serving, found: [agentmap]}
- domain: greets-at-home.test
  http:
    /hello: {body: "<a href=/>Go on</a>", headers: {Set-Cookie: seen=1}}
    /: {redirect: "/hello?next=/", then: {body: "<link rel=ard href=/m>"}}
    /m: {body: "{manifest 1}"}
  want: {status: serving, found: [link]}
- domain: denies-and-limits.test
  about: the home page met a rate limit, so the denied paths are asked again with it
  http: {/: {status: 429, then: {body: "<p>"}}, /robots.txt: {status: 404}, "*": {status: 403}}
  want: {status: not_serving, reasons: {ard_json: denies_missing, ai_catalog_json: denies_missing}}
- {domain: webcam.test, http: {/: {body: "<meta http-equiv=refresh content=60><img src=now.jpg>", headers: {Set-Cookie: id=1}}}, want: {status: not_serving}}
- domain: reloads-by-header.test
  http: {"*": {body: "<script>document.cookie='ok=1'</script>", headers: {Refresh: "1"}}}
  want: {status: unknown, reasons: {ard_json: challenge}}
- domain: reloads-with-query.test
  http: {"*": {body: "<script>document.cookie='ok=1';location.href=location.pathname+'?n=1'</script>"}}
  want: {status: unknown, reasons: {ard_json: challenge}}
- domain: language-with-referrer.test
  about: each path is kept, so there is no one page before the site
  http:
    /: {redirect: "/en/?from=/"}
    /.well-known/ard.json: {redirect: "/en{path}?from={path}"}
    "*": {body: "<div id=app></div>"}
  want: {status: not_serving}
- domain: queue-that-refreshes.test
  http: {/robots.txt: {status: 404}, "*": {redirect: "https://line.test/?t=https://{d}{path}"}}
  hosts: {line.test: {http: {/: {body: "<meta http-equiv=refresh content='3;url=/wait'>"}, /wait: {body: "<p>"}}}}
  want: {status: unknown, reasons: {ard_json: gate, link: gate}}
- domain: object-store-dead-pointers.test
  http: {/: {body: "<link rel=ard href=/gone>"}, /robots.txt: {body: "Agentmap: /lost"}, "*": {status: 403}}
  want: {status: not_serving, routes: {link: broken, agentmap: broken}, reasons: {link: denies_missing}}
- domain: banned-before-pointer.test
  about: nothing was denied before the home page, so this may be a ban
  http: {/: {body: "<link rel=ard href=/m>"}, /robots.txt: {status: 404}, /.well-known/ard.json: {status: 404}, /.well-known/ai-catalog.json: {status: 404}, "*": {status: 403}}
  want: {status: unknown, reasons: {link: http_403}}

- domain: reloads-by-name.test
  http: {"*": {body: "<script>document.cookie='a=1';location.href='https://{d}/?try=1';</script>"}}
  want: {status: unknown, reasons: {link: challenge}}
- domain: picks-a-language.test
  about: a page that sets a cookie and goes elsewhere is no wall
  http: {/: {body: "<script>document.cookie='lang=en';location.href='/en/';</script>"}}
  want: {status: not_serving}
