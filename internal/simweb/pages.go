package simweb

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
)

const usualRobots = "User-agent: *\nDisallow: /admin/\nDisallow: /*?sort=\nAllow: /admin/ajax\n\nUser-agent: BadBot\nDisallow: /\n"

// pageSet is what the sites of the plain mix share.
type pageSet struct {
	home, missing []*Reply
	robots        *Reply
}

// newPageSet makes home pages of 5 to 400 KiB (mean 112) and 404 pages of up to 40 KiB.
func newPageSet() pageSet {
	p := pageSet{robots: &Reply{Body: usualRobots}}
	for i, kib := range []int{5, 15, 30, 45, 60, 80, 110, 150, 225, 400} {
		p.home = append(p.home, page(http.StatusOK, kib, uint64(i)))
	}
	for i, kib := range []int{0, 0, 2, 10, 40} {
		p.missing = append(p.missing, page(http.StatusNotFound, kib, uint64(100+i)))
	}
	return p
}

// page makes markup that is a quarter head, from a small vocabulary.
func page(status, kib int, seed uint64) *Reply {
	rnd := rand.New(rand.NewPCG(seed, 7))
	words := strings.Fields("card standard board forward product price team about service cloud data order account search latest guide help " +
		"contact privacy support market design review report feature customer platform secure simple global north light story value")
	word := func() string { return words[rnd.IntN(len(words))] }
	var s strings.Builder
	s.WriteString(`<!doctype html><html lang="en"><head><meta charset="utf-8"><title>` + word() + `</title>`)
	for s.Len() < kib*1024/4 {
		fmt.Fprintf(&s, `<link rel="preload" as="script" href="/static/%x.js"><meta name="%s" content="%s %s"><style>.%s-%s{margin:%dpx;color:#%06x}</style>`,
			rnd.Uint32(), word(), word(), word(), word(), word(), rnd.IntN(40), rnd.IntN(1<<24))
	}
	if status == http.StatusOK && seed%2 == 0 {
		s.WriteString(`<script type="application/ld+json">{"@context":"https://schema.org","@type":"Organization","identifier":"4711","name":"Shop","url":"/"}</script>`)
	}
	s.WriteString("</head><body>")
	for s.Len() < kib*1024 {
		fmt.Fprintf(&s, `<div class="%s %s" data-id="%d"><a href="/%s/%s">%s %s</a><p>%s %s %s %s %s %s.</p></div>`+"\n",
			word(), word(), rnd.IntN(99999), word(), word(), word(), word(), word(), word(), word(), word(), word(), word())
	}
	s.WriteString("</body></html>")
	return &Reply{Status: status, Body: s.String(), gzipped: gzipped(s.String())}
}
