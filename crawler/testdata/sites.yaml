# Sites that are not simply at https://DOMAIN.

- domain: bare-has-no-address.test
  addr: none
  hosts: {"www.{d}": {http: {/.well-known/ard.json: {body: "{manifest 2}"}}}}
  want: {status: serving, found: [ard_json], entries: 2, host: www.bare-has-no-address.test}
- domain: bare-denied-by-dns.test
  about: a website that publishes nothing belongs in the denominator
  addr: nxdomain
  hosts: {"www.{d}": {}}
  want: {status: not_serving, routes: {link: absent}}
- {domain: bare-refuses.test, addr: refused, hosts: {"www.{d}": {}}, want: {status: not_serving, reasons: {ard_json: http_404}}}
- {domain: bare-hangs.test, addr: hang, hosts: {"www.{d}": {http: {/: {body: "<link rel=ard href=/m>"}, /m: {body: "{manifest 1}"}}}}, want: {status: serving, found: [link]}}
- {domain: bare-cert.test, cert: wrong-name, hosts: {"www.{d}": {}}, want: {status: not_serving, host: www.bare-cert.test}}
- {domain: bare-502.test, http: {/robots.txt: {body: ""}, "*": {status: 502}}, hosts: {"www.{d}": {}}, want: {status: not_serving}}
- domain: www.listed-with-www.test
  addr: nxdomain
  hosts: {listed-with-www.test: {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [ard_json], host: listed-with-www.test}
- domain: shop.stands-alone.test
  addr: none
  hosts: {"www.{d}": {http: {"*": {never: true}}}, www.stands-alone.test: {http: {"*": {never: true}}}}
  want: {status: no_site, host: ""}
- domain: old.moved-within.test
  about: a listed subdomain is not credited with its parent's paths
  http: {/: {redirect: "https://moved-within.test/"}}
  hosts: {moved-within.test: {http: {/.well-known/ard.json: {body: "{manifest 1}", never: true}}}}
  want: {status: not_serving}
- {domain: www-unseen.test, addr: none, hosts: {"www.{d}": {cert: expired}}, want: {status: unknown, reasons: {ard_json: cert_expired}, host: ""}}
- domain: www-leads-back.test
  cert: expired
  hosts: {"www.{d}": {http: {"*": {redirect: "https://{d}{path}"}}}}
  want: {status: unknown, reasons: {ard_json: cert_expired}}
- domain: bare-recovers.test
  about: www does not take the place of a second try
  http: {/robots.txt: {status: 500, then: {status: 404}}, /.well-known/ard.json: {body: "{manifest 1}"}}
  hosts: {"www.{d}": {}}
  want: {status: serving, found: [ard_json]}
- domain: ordinary.test
  about: www is not asked where the listed name is the site
  port80: {"*": {never: true}}
  hosts: {"www.{d}": {http: {"*": {never: true}}}}
  want: {status: not_serving, host: ""}
- domain: drops-paths.test
  http: {"*": {redirect: "https://en.{d}/start"}}
  hosts: {"en.{d}": {http: {/start: {body: "<p>"}, /robots.txt: {body: "Agentmap: /m"}, /m: {body: "{entry a}"}, /.well-known/ai-catalog.json: {body: "{entry b}"}}}}
  want: {status: serving, found: [ai_catalog_json, agentmap], entries: 2, host: en.drops-paths.test}
- domain: other-host-barred.test
  http: {/: {redirect: "https://www.{d}/"}}
  hosts: {"www.{d}": {http: {/robots.txt: {body: "User-agent: *\nDisallow: /.well-known/"}, /.well-known/ard.json: {never: true}}}}
  want: {status: unknown, reasons: {ard_json: robots_disallow}}
- domain: other-host-busy.test
  http: {/: {redirect: "https://www.{d}/"}}
  hosts: {"www.{d}": {http: {/.well-known/ard.json: {status: 500, then: {body: "{manifest 1}"}}}}}
  want: {status: serving, found: [ard_json]}

- domain: port-80-leads.test
  addr: plain
  http: {"*": {redirect: "https://shop.{d}/"}}
  hosts: {"shop.{d}": {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [ard_json], host: shop.port-80-leads.test}
- domain: port-80-leads-to-unseen.test
  addr: plain
  http: {"*": {redirect: "https://shop.{d}/"}}
  hosts: {"shop.{d}": {cert: untrusted}}
  want: {status: unknown}
- {domain: plain.test, addr: plain, want: {status: not_serving, routes: {ard_json: absent}, reasons: {ard_json: no_https, link: no_https}}}
- {domain: plain-www.test, addr: none, hosts: {"www.{d}": {addr: plain}}, want: {status: not_serving, reasons: {link: no_https}, host: www.plain-www.test}}
- domain: plain-publisher.test
  addr: plain
  http: {/.well-known/ard.json: {body: "{manifest 1}"}}
  want: {status: not_serving, routes: {ard_json: broken, ai_catalog_json: absent}, reasons: {ard_json: no_https}, entries: 0}
- {domain: plain-loop.test, addr: plain, http: {"*": {redirect: "https://{d}{path}"}}, want: {status: no_site}}
- domain: plain-behind-bad-cert.test
  cert: expired
  port80: {/.well-known/ard.json: {body: "{manifest 1}", never: true}}
  want: {status: unknown, reasons: {link: cert_expired}}

- domain: refresh-tag.test
  http: {/: {body: '<META HTTP-EQUIV=Refresh CONTENT="2;URL=''de/''">'}, /de/: {body: "<link rel=ard href=m>"}, /de/m: {body: "{manifest 1}"}}
  want: {status: serving, found: [link]}
- domain: refresh-header.test
  http: {/: {body: "<p>", headers: {Refresh: "0; url=https://www.{d}/"}}}
  hosts: {"www.{d}": {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [ard_json]}
- domain: refresh-with-link.test
  http: {/: {body: '<link rel=ard href=/m><meta http-equiv=refresh content="0;/next">'}, /next: {body: "<p>"}, /m: {body: "{manifest 1}"}}
  want: {status: serving, found: [link]}
- {domain: refresh-late.test, http: {/: {body: '<meta http-equiv=refresh content="6;url=/x">'}, /x: {never: true}}, want: {status: not_serving}}
- {domain: refresh-noscript.test, http: {/: {body: '<noscript><meta http-equiv=refresh content="0;url=/x"></noscript>'}, /x: {never: true}}, want: {status: not_serving}}
- {domain: refresh-itself.test, http: {/: {body: '<meta http-equiv=refresh content="0;url=/#top">', then: {never: true}}}, want: {status: not_serving}}
- domain: refresh-circle.test
  http: {/: {body: '<meta http-equiv=refresh content="0;url=/x">'}, /x: {body: '<meta http-equiv=refresh content="0;url=/">'}}
  want: {status: not_serving}
- domain: header-on-redirect.test
  about: the root's own header counts, although the root leads to another site
  http: {/: {redirect: "https://elsewhere.test/", headers: {Link: "</m>; rel=ard"}}, /m: {body: "{manifest 1}"}}
  hosts: {elsewhere.test: {}}
  want: {status: serving, found: [link]}

- domain: broken-app.test
  about: only the home page gives 5xx, since the web server answers for plain files itself
  http: {/: {status: 500}, /.well-known/ard.json: {body: "{entry a}"}}
  hosts: {"www.{d}": {http: {/.well-known/ai-catalog.json: {body: "{entry b}"}}}}
  want: {status: serving, found: [ard_json, ai_catalog_json], routes: {link: absent}, entries: 2, host: www.broken-app.test}
- domain: broken-zone.test
  about: www is in the same zone, and would fail too
  addr: servfail
  hosts: {"www.{d}": {http: {"*": {never: true}, /: {never: true}}}}
  want: {status: unknown, host: ""}
- domain: through-www.test
  about: the home page of www leads on to another site, and its other paths are its own
  http: {"*": {redirect: "https://www.{d}/"}}
  hosts: {"www.{d}": {http: {/: {redirect: "https://elsewhere.test/"}, /.well-known/ard.json: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [ard_json], host: www.through-www.test}
- domain: www-invites.test
  http: {/: {redirect: "https://www.{d}/"}}
  hosts: {"www.{d}": {http: {/robots.txt: {body: "User-agent: *\nDisallow: /\nAgentmap: /m"}, /m: {body: "{manifest 1}"}, /: {never: true}}}}
  want: {status: serving, found: [agentmap]}
- domain: port-80-leads-to-port-80.test
  about: the forward names no HTTPS, but its target has it
  addr: plain
  http: {"*": {redirect: "http://shop.{d}/"}}
  hosts: {"shop.{d}": {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [ard_json], host: shop.port-80-leads-to-port-80.test}
- {domain: leads-to-plain-www.test, http: {"*": {redirect: "http://www.{d}/"}}, hosts: {"www.{d}": {addr: plain}}, want: {status: not_serving}}
- domain: plain-forward.test
  addr: plain
  http: {"*": {redirect: "http://www.{d}/"}}
  hosts: {"www.{d}": {addr: plain, http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}
  want: {status: not_serving, routes: {ard_json: broken}, host: www.plain-forward.test}
- domain: port-80-leads-to-barred.test
  addr: plain
  http: {"*": {redirect: "https://shop.{d}{path}"}}
  hosts: {"shop.{d}": {http: {/robots.txt: {body: "User-agent: *\nDisallow: /"}, "*": {never: true}}}}
  want: {status: unknown, reasons: {ard_json: robots_disallow}}
- domain: refresh-sooner.test
  http: {/: {headers: {Refresh: "600"}, body: "<meta http-equiv=refresh content='0;url=/a'>"}, /a: {body: "<link rel=ard href=/m>"}, /m: {body: "{manifest 1}"}}
  want: {status: serving, found: [link]}
