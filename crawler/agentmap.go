package crawler

import (
	"net/url"
	"strings"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func init() { register("agentmap", onWeb((*round).agentmaps)) }

func (r *round) robots() *fetch.Robots {
	scheme, host, _ := strings.Cut(r.url(""), "://")
	return r.session.Robots(&url.URL{Scheme: scheme, Host: host})
}

// agentmaps follows the Agentmap lines of the domain's robots.txt.
func (r *round) agentmaps() {
	file := r.robots()
	if len(file.Agentmaps) == 0 {
		return
	}
	r.try.Agentmaps = r.follow(func(yield func(unfollowedPointer) bool) {
		for _, line := range file.Agentmaps {
			target := evidence.Resolve(file.Fetch.Last().URL, line)
			if !yield(unfollowedPointer{evidence.Pointer{Via: evidence.ViaAgentmap, Text: line}, target, file.Invites(target)}) {
				return
			}
		}
	})
}
