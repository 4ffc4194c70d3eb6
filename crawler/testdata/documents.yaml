# What comes back at a well-known path: statuses, encodings, redirects and catch-alls.

- domain: statuses.test
  about: gone and no content are conclusive, and a login is not
  http: {/.well-known/ard.json: {status: 410}, /.well-known/ai-catalog.json: {status: 204}, /: {status: 401}}
  want: {status: unknown, routes: {ard_json: absent, ai_catalog_json: absent, link: unknown}, reasons: {ard_json: http_410, ai_catalog_json: http_204, link: http_401}}
- domain: odd-success.test
  about: only 200 counts
  http: {/.well-known/ard.json: {status: 206, body: "{manifest 1}"}, /.well-known/ai-catalog.json: {status: 304}, /: {status: 999}}
  want: {status: unknown, reasons: {ard_json: http_206, ai_catalog_json: http_304, link: http_999}}
- domain: no-location.test
  about: a redirect to nowhere, and one to no URL
  http: {/.well-known/ard.json: {status: 301}, /.well-known/ai-catalog.json: {redirect: "https://[oops/"}}
  want: {status: unknown, routes: {link: absent}, reasons: {ard_json: http_301, ai_catalog_json: bad_url}}
- domain: untidy-location.test
  about: a redirect with a space, a stray percent sign, a password and a fragment
  http: {/.well-known/ard.json: {status: 303, redirect: "HTTPS://me:pw@UNTIDY-location.test:443/a b/../100%.json#top"}, /100%.json: {body: "{manifest 2}"}}
  want: {status: serving, found: [ard_json], entries: 2}
- domain: to-plain.test
  about: a redirect to plain HTTP, and one to another port
  http:
    /.well-known/ard.json: {redirect: "http://{d}/m.json"}
    /.well-known/ai-catalog.json: {redirect: "https://{d}:8443/m.json"}
    /m.json: {body: "{manifest 2}"}
  want: {status: serving, found: [ard_json, ai_catalog_json], entries: 2}
- domain: to-dead-www.test
  about: a site that answers is a site, though it forwards to a name that does not exist
  http: {/robots.txt: {status: 404}, "*": {redirect: "https://www.{d}{path}"}}
  want: {status: unknown, reasons: {ard_json: nxdomain, link: nxdomain}}
- domain: to-refusing.test
  about: nor does a refusal after a redirect mean that there is no site
  http: {"*": {redirect: "https://www.{d}{path}"}}
  hosts: {"www.{d}": {addr: refused}}
  want: {status: unknown, reasons: {ard_json: robots_unreachable, agentmap: refused}}
- domain: to-bad-cert.test
  about: each hop's certificate is checked
  http: {/.well-known/ard.json: {redirect: "https://cdn.{d}/m.json"}}
  hosts: {"cdn.{d}": {cert: expired, http: {"*": {body: "{manifest 1}", never: true}}}}
  want: {status: unknown, reasons: {ard_json: cert_expired}}
- domain: to-ftp.test
  about: a redirect to another scheme is not a broken pointer
  http: {/.well-known/ard.json: {redirect: "ftp://{d}/m.json"}}
  want: {status: unknown, routes: {ard_json: unknown}, reasons: {ard_json: bad_url}}
- domain: many-hosts.test
  about: more hosts than a try keeps connections to
  http: {/.well-known/ard.json: {redirect: "https://a.{d}/m"}, /.well-known/ai-catalog.json: {body: "{manifest 1}"}}
  hosts:
    "a.{d}": {http: {/m: {redirect: "https://b.{d}/m"}}}
    "b.{d}": {quirk: close, http: {/m: {redirect: "https://c.{d}/m"}}}
    "c.{d}": {quirk: drop-idle, http: {/m: {redirect: "https://d.{d}/m"}}}
    "d.{d}": {http: {/m: {redirect: "https://{d}/.well-known/ai-catalog.json"}}}
  want: {status: serving, found: [ard_json, ai_catalog_json], entries: 1}
- domain: endless-errors.test
  about: the body of a 404 or a redirect does not matter, however long
  http:
    /.well-known/ard.json: {status: 404, fault: endless}
    /.well-known/ai-catalog.json: {redirect: /m.json, fault: drip}
    /m.json: {body: "{manifest 1}"}
  want: {status: serving, found: [ai_catalog_json], reasons: {ard_json: http_404, link: no_tag}}
- domain: one-path-resets.test
  about: a reset costs one path
  http: {/.well-known/ard.json: {fault: reset}, /.well-known/ai-catalog.json: {body: "{manifest 1}"}}
  want: {status: serving, found: [ai_catalog_json], reasons: {ard_json: reset, link: no_tag}}
- domain: false-encodings.test
  about: a body that we cannot decode proves nothing
  http:
    /.well-known/ard.json: {body: "<html>An ordinary page</html>", headers: {Content-Encoding: gzip}}
    /.well-known/ai-catalog.json: {body: "xyz is no Brotli stream, and no manifest", headers: {Content-Encoding: br}}
    /: {body: "xyz", headers: {Content-Encoding: "gzip, br"}}
  want: {status: unknown, reasons: {ard_json: bad_encoding, ai_catalog_json: bad_encoding, link: bad_encoding}}
- domain: charset-as-encoding.test
  about: an encoding that is none
  http: {/.well-known/ard.json: {body: "{manifest 1}", headers: {Content-Encoding: UTF-8}, type: "application/gzip; charset=utf-16"}}
  want: {status: serving, found: [ard_json]}
- domain: whole-then-endless.test
  about: a whole manifest counts only once its body ends
  http: {/.well-known/ard.json: {body: "{manifest 1}", fault: bomb}}
  want: {status: unknown, reasons: {ard_json: too_large|timeout}}
- domain: page-about-ard.test
  about: a page that quotes a manifest, at every path
  http: {"*": {body: "{bom}\n<html><pre>\nAgentmap: /m.json\n{manifest 1}</pre></html>", type: application/json}, /m.json: {body: "{manifest 1}", never: true}}
  want: {status: not_serving, reasons: {ard_json: html_page, agentmap: no_directive, json_ld: no_block}}
- domain: scalars.test
  about: JSON that is no object, and prose
  http: {/.well-known/ard.json: {body: "null"}, /.well-known/ai-catalog.json: {body: "No such entries"}}
  want: {status: not_serving, reasons: {ard_json: not_manifest, ai_catalog_json: not_manifest}}
- domain: wrong-envelope.test
  about: entries under another key, and a manifest with text after it
  http: {/.well-known/ard.json: {body: '{"agents":[{entry a}]}'}, /.well-known/ai-catalog.json: {body: "{manifest 1} oops"}}
  want: {status: not_serving, routes: {ard_json: broken, ai_catalog_json: broken}, reasons: {ard_json: malformed, ai_catalog_json: malformed}}
- domain: manifest-everywhere.test
  about: a manifest with identifiers needs no control
  http: {"*": {body: "{manifest 2}"}}
  want: {status: serving, found: [ard_json, ai_catalog_json], entries: 2, reasons: {link: no_tag, agentmap: no_directive}}
- domain: empty-beside-shell.test
  about: an empty manifest on a site that gives its shell for all else
  http: {/.well-known/ard.json: {body: '{"entries":[]}'}, "*": {body: "<html></html>"}}
  want: {status: serving, found: [ard_json], entries: 0}
- domain: empty-in-bucket.test
  about: an empty manifest in a bucket that refuses unknown keys
  http: {/.well-known/ard.json: {body: '{"entries":[]}'}, "*": {status: 403}}
  want: {status: serving, found: [ard_json], entries: 0}
- domain: control-fails.test
  about: a control that fails leaves the doubt
  http: {/robots.txt: {status: 404}, /.well-known/ard.json: {body: '{"entries":[]}'}, "*": {status: 503}}
  want: {status: unknown, routes: {ard_json: unknown}, reasons: {ard_json: http_503}}
- domain: control-forbidden.test
  about: the control obeys robots.txt
  http: {/robots.txt: {body: "User-agent: *\nDisallow: /\nAllow: /.well-known/ard.json"}, /.well-known/ard.json: {body: '{"entries":[]}'}, "*": {never: true}}
  want: {status: unknown, reasons: {ard_json: robots_disallow}}
- domain: catch-all-elsewhere.test
  about: the control goes to the host that answered
  http: {/.well-known/ard.json: {redirect: "https://api.{d}/v1/ard"}}
  hosts: {"api.{d}": {http: {"*": {body: '{"entries":[]}'}}}}
  want: {status: not_serving, routes: {ard_json: absent}, reasons: {ard_json: catch_all}}
- domain: catch-all-by-redirect.test
  about: every path forwards to one empty list
  http: {/list: {body: '{"entries":[]}'}, "*": {redirect: /list}}
  want: {status: not_serving, reasons: {ard_json: catch_all, ai_catalog_json: catch_all}}
- domain: versions.test
  about: another version is another entry
  http:
    /.well-known/ard.json: {body: '[{"identifier":"urn:air:{d}:a","version":"1"},{"identifier":"urn:air:{d}:a","version":"2"}]'}
    /.well-known/ai-catalog.json: {body: '[{"version":"2","identifier":"urn:ai:{d}:a"}]'}
  want: {status: serving, found: [ard_json, ai_catalog_json], entries: 2}
