package simweb

import "strings"

// site is a generated host's replies, by path.
type site map[string]*Reply

const svcbPrefix = "_entries._agents."

// svcbLine is the record that goes with publishing by routeDNS.
func svcbLine(domain string) string {
	return svcbPrefix + domain + ". SVCB 1 " + domain + `. alpn=h2 key65409="entries.json"`
}

// publish offers entries by one route, on a site that has a home page and a
// robots.txt. It replaces replies and never changes them, as sites share them.
func (s site) publish(route, host, relation string, entries []string) {
	const pointedAt = "/agents/entries.json"
	document := &Reply{Body: manifest(entries)}
	switch route {
	case routeARD:
		s["/.well-known/ard.json"] = document
	case routeCatalog:
		s["/.well-known/ai-catalog.json"] = document
	case routeLink:
		s[pointedAt] = document
		s.addToHome("</head>", `<link rel="`+relation+`" href="`+pointedAt+`">`)
	case routeJSONLD:
		s.addToHome("</body>", `<script type="application/ld+json">{"@context":"https://agenticresourcediscovery.org/context/v1",`+
			`"@graph":[`+strings.Join(entries, ",")+`]}</script>`)
	case routeAgentmap:
		s[pointedAt] = document
		s["/robots.txt"] = &Reply{Body: s["/robots.txt"].Body + "Agentmap: https://" + host + pointedAt + "\n"}
	case routeDNS:
		s["/.well-known/entries.json"] = document
	}
}

func (s site) addToHome(before, markup string) {
	s["/"] = &Reply{Body: strings.Replace(s["/"].Body, before, markup+before, 1)}
}
