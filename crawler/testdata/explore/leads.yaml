# "about" gives the leads that exploring must take, in any order, as KIND:TARGET.
- domain: guessed.test
  about: guess:mcp.{d} guess:docs.{d}
  hosts: {"mcp.{d}": {}, "docs.{d}": {}, "api.{d}": {addr: none}}
- domain: wild.test
  dns: ["*.{d}. A 127.16.0.77"]
- domain: wild-alias.test
  dns: ["*.{d}. CNAME {d}."]
- domain: wild-and-own.test
  about: guess:mcp.{d}
  dns: ["*.{d}. A 127.16.0.77", "www.{d}. A 127.16.0.77"]
  hosts: {"mcp.{d}": {}}
- domain: wild-and-named.test
  about: link:forge.{d}
  dns: ["*.{d}. A 127.16.0.77"]
  http: {/: {body: '<a href="//forge.{d}">Forge</a>'}}
- domain: no-website.test
  about: guess:api.{d}
  addr: none
  hosts: {"api.{d}": {}}
- domain: www-apart.test
  about: guess:www.{d}
  dns: ["www.{d}. A 127.16.0.78"]
- domain: www-alike.test
  dns: ["www.{d}. CNAME {d}."]
  also: ["www.{d}"]
- domain: linked.test
  about: link:build.{d} link:upper.{d}
  http:
    /:
      body: >-
        <a href="https://build.{d}/start">For developers</a> <a href="https://stranger.test/api">API of a partner</a>
        <A class=x HREF='https://UPPER.{d}'>x</A> <a href="https://gone.{d}/">Gone</a> <a href="https://cdn2.{d}/x">File</a>
        <a href="https://api.{d}.stranger.test/">Look-alike</a> <a href="mailto:api@post.{d}">Mail</a>
  hosts: {"build.{d}": {}, "upper.{d}": {}, "cdn2.{d}": {}, "post.{d}": {}, stranger.test: {http: {"*": {never: true}}}}
- domain: at-www.test
  about: link:forge.{d} page:www.{d}/dev
  http: {"*": {redirect: "https://www.{d}{path}"}}
  hosts:
    "forge.{d}": {}
    "www.{d}":
      http:
        /: {body: '<a href="https://forge.{d}/">Forge</a> <a href="https://{d}/">Home</a> <a href="dev">More</a>'}
        /dev: {body: "<p>", headers: {Link: '</tools.json>; rel="ard"'}}
- domain: moved-away.test
  http: {/: {redirect: "https://new-owner.test/"}}
  hosts:
    new-owner.test: {http: {/: {body: '<a href="/api">API</a> <a href="https://forge.new-owner.test/">Forge</a>'}, /api: {never: true}}}
    forge.new-owner.test: {}
- domain: certified.test
  about: certificate:gateway7.{d}
  also: ["gateway7.{d}", "*.{d}", "mail.{d}", "old.{d}", neighbour.test, "not-{d}"]
  hosts: {"gateway7.{d}": {}, "mail.{d}": {}, neighbour.test: {}, "not-{d}": {}}
- domain: card.test
  about: sibling:concierge.{d}
  http:
    /.well-known/agent-card.json:
      body: >-
        {"name":"n","description":"d","version":"1","protocolVersion":"0.3.0","capabilities":{},"skills":[],
        "url":"https:\/\/concierge.{d}\/a2a","documentationUrl":"https://stranger.test/"}
  hosts: {"concierge.{d}": {}}
- domain: inner.test
  about: page:{d}/developers/ page:{d}/developers/mcp
  http:
    /robots.txt: {body: "User-agent: *\nDisallow: /private/\n"}
    /:
      body: >-
        <a href="/about">About</a> <a href="/developers/#top">Developers</a> <a href="/private/api">API keys</a>
        <a href="/search?q=api">API</a> <a href="/api.pdf">API</a> <a href="/news/how-ai-will-change-all-of-our-lives">How AI will change all of our lives</a>
    /developers/: {body: '<link rel="ard" href="tools.json"> <a href="mcp">MCP</a> <a href="/developers/">Developers</a>'}
    /developers/mcp: {body: '<script type="application/ld+json">{entry tool}</script> <a href="/developers/mcp/agents">Too deep</a>'}
    /about: {never: true}
    /private/api: {never: true}
    /search: {never: true}
    /api.pdf: {never: true}
    /news/how-ai-will-change-all-of-our-lives: {never: true}
    /developers/mcp/agents: {never: true}
- domain: same-on-every-page.test
  http:
    /: {body: '<link rel="ard" href="/tools.json"> <a href="/docs">Docs</a>'}
    /docs: {body: '<link rel="ard" href="/tools.json">'}
    /tools.json: {body: "{manifest 1}"}
- domain: many-pages.test
  about: page:{d}/mcp
  http:
    /: {body: '<a href="/tools">1</a> <a href="/api">2</a> <a href="/docs">3</a> <a href="/developers">4</a> <a href="/x/ai">5</a> <a href="/mcp">6</a>'}
    /mcp: {body: '<link rel="ai-catalog" href="/tools.json">'}
    /tools: {never: true}
    /x/ai: {never: true}
- domain: pages-that-leave.test
  about: link:handbook.{d}
  http:
    /: {body: '<a href="/docs">Docs</a> <a href="/api">API</a>'}
    /docs: {redirect: "https://handbook.{d}/"}
    /api: {redirect: "https://api-vendor.test/us"}
  hosts: {"handbook.{d}": {}, api-vendor.test: {http: {/us: {body: '<link rel="ard" href="/tools.json">'}}}}
- domain: many-hosts.test
  about: link:a.{d} link:b.{d} link:c.{d} link:z.{d} certificate:y.{d}
  also: ["y.{d}"]
  dns: ["*.{d}. A 127.16.0.77"]
  http:
    /:
      body: >-
        <a href="//a.{d}">a</a> <a href="//b.{d}">b</a> <a href="//c.{d}">c</a> <a href="//d.{d}">d</a> <a href="//z.{d}">Developers</a>
- domain: barred.test
  also: ["gateway7.{d}"]
  http: {/robots.txt: {body: "User-agent: *\nDisallow: /\n"}, "*": {never: true}}
  hosts: {"mcp.{d}": {}, "gateway7.{d}": {}}
- domain: barred-at-www.test
  http: {/: {redirect: "https://www.{d}/"}}
  hosts: {"mcp.{d}": {}, "www.{d}": {http: {/robots.txt: {body: "User-agent: ardprobe\nDisallow: /\n"}}}}
- domain: partly-barred.test
  about: guess:mcp.{d}
  http: {/robots.txt: {body: "User-agent: *\nDisallow: /\nAllow: /.well-known/\n"}}
  hosts: {"mcp.{d}": {}}
- domain: excluded-host.test
  hosts: {"mcp.{d}": {}}
- domain: docs.alone.test
  about: link:v2.{d}
  http: {/: {body: '<a href="https://api.alone.test/">API</a> <a href="https://v2.{d}/">Next</a>'}}
  hosts: {api.alone.test: {}, "v2.{d}": {}, "mcp.{d}": {}}
- domain: menus.test
  about: page:{d}/developers page:{d}/kaihatsu page:{d}/build page:{d}/docs link:forge.{d}
  http:
    /:
      body: >-
        <a href="/developers?ref=nav">More</a> <a href="/developers/">More</a> <a href="/kaihatsu">開発者向け</a>
        <a href="/build" aria-label="API"><img></a> <a href="/docs">Docs</a> <a href="https:&#x2F;&#x2F;FORGE.MENUS.TEST">Forge</a>
        <!-- <a href="/mcp">MCP</a> --> <script>menu = "<a href=/agents>"</script>
    /developers: {body: '<link rel="ard" href="/1.json">'}
    /kaihatsu: {body: '<link rel="ard" href="/2.json">'}
    /build: {body: '<link rel="ard" href="/3.json">'}
    /docs: {body: '<link rel="ard" href="/4.json">'}
    /developers/: {never: true}
    /mcp: {never: true}
    /agents: {never: true}
  hosts: {"forge.{d}": {}}
- domain: user-content.test
  http:
    /:
      body: >-
        <a href="/users/eve/mcp">MCP</a> <a href="/~eve/api">API</a> <a href="/eve/agents" rel="ugc">Agents</a>
        <a href="/go/mcp">MCP</a> <a href="/raw/mcp">MCP</a>
    /users/eve/mcp: {never: true}
    /~eve/api: {never: true}
    /eve/agents: {never: true}
    /go/mcp: {redirect: /forum/7}
    /forum/7: {body: '<link rel="ard" href="/1.json">'}
    /raw/mcp: {type: text/plain, body: '<html><link rel="ard" href="/2.json">'}
- domain: stale-certificate.test
  about: certificate:live.{d}
  also: ["a.{d}", "b.{d}", "c.{d}", "live.{d}"]
  hosts: {"live.{d}": {}}
- domain: xn--mnchen-3ya.test
  about: link:bau.{d}
  http: {/: {body: '<a href="https://bau.münchen.test/">Bau</a>'}}
  hosts: {"bau.{d}": {}}
