# Servers that browsers manage, walls that answer 200, and attempts that no client can read.
- domain: speaks-rsa-exchange.test
  about: an old load balancer
  quirk: rsa-exchange
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: speaks-cbc.test
  about: only a CBC suite
  quirk: cbc
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: speaks-p521.test
  about: only the curve P-521
  quirk: p521
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: speaks-h2-alert.test
  about: refuses a handshake for HTTP/1.1
  quirk: h2-alert
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: speaks-h2-frames.test
  about: answers HTTP/1.1 with an HTTP/2 frame
  quirk: h2-frames
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: speaks-h2-silent.test
  about: hangs up on HTTP/1.1
  quirk: h2-silent
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: speaks-cookie-gate.test
  about: redirects to itself with a cookie
  quirk: cookie-gate
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: stored-as-br.test
  about: compressed whatever was asked
  http: {/.well-known/ard.json: {body: "{manifest 2}", fault: br}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: stored-as-zstd.test
  about: compressed whatever was asked
  http: {/.well-known/ard.json: {body: "{manifest 2}", fault: zstd}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: stored-as-deflate.test
  about: compressed whatever was asked
  http: {/.well-known/ard.json: {body: "{manifest 2}", fault: deflate}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: stored-as-raw-deflate.test
  about: compressed whatever was asked
  http: {/.well-known/ard.json: {body: "{manifest 2}", fault: raw-deflate}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: no-intermediate.test
  about: the issuer's URL has it, whatever its robots.txt says
  cert: leaf-only
  issuer_url: "http://ca.{d}/i.der"
  hosts: {"ca.{d}": {port80: {/i.der: {fault: issuer}, /robots.txt: {never: true}}}}
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: issuer-busy-once.test
  about: the issuer's URL works at the second try
  cert: leaf-only
  issuer_url: "http://ca.{d}/i.der"
  hosts: {"ca.{d}": {port80: {/i.der: {status: 503, then: {fault: issuer}}}}}
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: issuer-hangs.test
  about: a failure of the issuer is not the site's
  cert: leaf-only
  issuer_url: "http://ca.{d}/i.der"
  hosts: {"ca.{d}": {port80: {/i.der: {fault: stall}}}}
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: unknown, reasons: {ard_json: issuer_unreachable}}
- domain: issuer-gone.test
  about: nothing completes the chain
  cert: leaf-only
  issuer_url: "http://ca.{d}/i.der"
  hosts: {"ca.{d}": {}}
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: unknown, reasons: {ard_json: cert_untrusted}}
- domain: issuer-endless.test
  about: the issuer's URL never ends
  cert: leaf-only
  issuer_url: "http://ca.{d}/i.der"
  hosts: {"ca.{d}": {port80: {/i.der: {fault: endless}}}}
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: unknown, reasons: {ard_json: cert_untrusted}}
- domain: issuer-inside.test
  about: the issuer's URL has a private address
  cert: leaf-only
  issuer_url: "http://ca.{d}/i.der"
  hosts: {"ca.{d}": {addr: forbidden}}
  http: {/.well-known/ard.json: {body: "{manifest 2}"}}
  want: {status: unknown, reasons: {ard_json: cert_untrusted}}
- domain: issuer-redirects-inside.test
  about: nor may a redirect lead there
  cert: leaf-only
  issuer_url: "http://{d}/i.der"
  hosts: {"in.{d}": {addr: forbidden}}
  port80: {/i.der: {redirect: "http://in.{d}/"}}
  want: {status: unknown, reasons: {ard_json: cert_untrusted}}
- domain: issuer-behind-itself.test
  about: the issuer's URL needs the same missing certificate
  cert: leaf-only
  issuer_url: "https://{d}/i.der"
  http: {/i.der: {fault: issuer}}
  want: {status: unknown, reasons: {ard_json: cert_untrusted}}
- domain: forged-with-issuer.test
  about: naming a real issuer makes no certificate good
  cert: untrusted
  issuer_url: "http://{d}/i.der"
  port80: {/i.der: {fault: issuer}}
  want: {status: unknown, reasons: {ard_json: cert_untrusted}}
- domain: cookie-and-refresh.test
  about: a header sets the cookie, and an empty page reloads
  http: {"*": {body: '<meta http-equiv="refresh" content="0">', headers: {Set-Cookie: "pass=1"}}}
  want: {status: unknown, reasons: {ard_json: challenge, link: challenge}}
- domain: json-wall.test
  about: a refusal in JSON with status 200
  http: {/.well-known/ard.json: {body: '{"message":"Access denied by Imunify360 bot-protection."}'}}
  want: {status: unknown, reasons: {ard_json: challenge, link: no_tag}}
- domain: labelled-gzip.test
  about: a plain manifest under a false label
  http: {/.well-known/ard.json: {body: "{manifest 1}", headers: {Content-Encoding: gzip}}}
  want: {status: not_serving, routes: {ard_json: broken}, reasons: {ard_json: bad_encoding}}
- domain: labelled-br.test
  about: a plain manifest under a false label
  http: {/.well-known/ard.json: {body: "{manifest 1}", headers: {Content-Encoding: br}}}
  want: {status: not_serving, routes: {ard_json: broken}, reasons: {ard_json: bad_encoding}}
- domain: labelled-zstd.test
  about: a plain manifest under a false label
  http: {/.well-known/ard.json: {body: "{manifest 1}", headers: {Content-Encoding: zstd}}}
  want: {status: not_serving, routes: {ard_json: broken}, reasons: {ard_json: bad_encoding}}
- domain: labelled-deflate.test
  about: a plain manifest under a false label
  http: {/.well-known/ard.json: {body: "{manifest 1}", headers: {Content-Encoding: deflate}}}
  want: {status: not_serving, routes: {ard_json: broken}, reasons: {ard_json: bad_encoding}}
- domain: entity-quotes.test
  about: a template escaped the quotes
  http: {/: {body: '<script type="application/ld+json">{&#34;identifier&#34;:&#34;urn:air:{d}:agent:a&#34;}</script>'}}
  want: {status: not_serving, routes: {json_ld: broken}}
- domain: backslash-quotes.test
  about: the JSON was encoded twice
  http: {/: {body: '<script type="application/ld+json">"{\"identifier\":\"urn:air:{d}:agent:a\"}"</script>'}}
  want: {status: not_serving, routes: {json_ld: broken}}
- domain: quotes-an-entry.test
  about: an article about ARD is no attempt
  http: {/: {body: '<script type="application/ld+json">{"articleBody":"Write {\"identifier\":\"urn:air:a.test:b\"} or {&quot;identifier&quot;:&quot;urn:air:a.test:b&quot;}"}</script>'}}
  want: {status: not_serving, routes: {json_ld: absent}}
- domain: schema-in-own-shape.test
  about: ARD's schema over members of its own
  http:
    /.well-known/ard.json: {body: '{"$schema":"https://agenticresourcediscovery.org/v1.json","tools":[]}'}
    /.well-known/ai-catalog.json: {body: '{"$schema":"https://other.test/s.json","see":"https://agenticresourcediscovery.org/"}'}
  want: {status: not_serving, routes: {ard_json: broken, ai_catalog_json: absent}}
