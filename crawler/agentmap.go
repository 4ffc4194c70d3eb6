package crawler

import (
	"net/url"
	"strings"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func init() { register("agentmap", onWeb((*probe).agentmaps)) }

func (p *probe) robots() *fetch.Robots {
	scheme, host, _ := strings.Cut(p.url(""), "://")
	return p.session.Robots(&url.URL{Scheme: scheme, Host: host})
}

// agentmaps follows the Agentmap lines of the domain's robots.txt.
func (p *probe) agentmaps() {
	file := p.robots()
	if len(file.Agentmaps) == 0 {
		return
	}
	p.try.Agentmaps = p.follow(func(yield func(unfollowedPointer) bool) {
		for _, line := range file.Agentmaps {
			target := evidence.Resolve(file.Fetch.Last().URL, line)
			if !yield(unfollowedPointer{evidence.Pointer{Via: evidence.ViaAgentmap, Text: line}, target, file.Invites(target)}) {
				return
			}
		}
	})
}
