package fetch

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"

	"github.com/ardprobe/ardprobe/crawler/robots"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// Token is the crawler's name in robots.txt.
	Token      = "ardprobe"
	robotsPath = "/robots.txt"
	// maxRobotsKept bounds the files that a session remembers. Further ones are fetched at each use.
	maxRobotsKept = 4 * robots.MaxBytes
)

// Robots is one origin's robots.txt.
type Robots struct {
	robots.File
	Fetch evidence.Fetch
	// hosts are those whose own robots.txt this is: a redirect makes one file serve several.
	hosts []string
}

// Robots returns the robots.txt that governs a URL, and fetches it once a session.
func (s *Session) Robots(u *url.URL) *Robots {
	if known := s.robots[originOf(u)]; known != nil {
		return known
	}
	r, size := new(Robots), 0
	request := Request{
		URL: u.Scheme + "://" + u.Host + robotsPath, Limit: robots.MaxBytes, forRobots: true,
		Read: func(response *Response) {
			text := response.Body
			if response.Failure == evidence.TooLarge {
				text = text[:bytes.LastIndexAny(text, "\r\n")+1]
			}
			if response.Failure == evidence.NoReason || response.Failure == evidence.TooLarge {
				r.File, size = robots.Parse(string(text), Token), len(text)
			}
			if len(r.Agentmaps) > 0 && isWholePage(text) {
				// A site that answers every path with one page may well show the directive as an example.
				r.Agentmaps = nil
			}
		},
	}
	r.Fetch = s.PastInterstitial(func() evidence.Fetch {
		r.File, size = robots.File{}, 0
		return s.Do(request)
	})
	r.Fetch.Body.Size = size
	if r.Fetch.Failure == evidence.TooLarge {
		r.Fetch.Failure = evidence.NoReason
	}
	keep := s.robotsBytes+size <= maxRobotsKept
	if keep {
		s.robots[originOf(u)], s.robotsBytes = r, s.robotsBytes+size
	}
	for _, hop := range r.Fetch.Hops {
		if u := parseWebURL(hop.URL); u != nil && u.RequestURI() == robotsPath {
			r.hosts = append(r.hosts, originOf(u).host)
			if keep && hop.Status != 0 && s.robots[originOf(u)] == nil {
				s.robots[originOf(u)] = r
			}
		}
	}
	return r
}

// optedOut reports whether the URL's robots.txt, if the session remembers it, is an opt-out.
func (s *Session) optedOut(u *url.URL) bool {
	known := s.robots[originOf(u)]
	return known != nil && known.OptOut
}

// isWholePage tells a page from a robots.txt that begins with a stray tag or comment.
func isWholePage(text []byte) bool {
	return evidence.IsMarkup(text) && bytes.Contains(bytes.ToLower(text), []byte("</html>"))
}

// Invites reports whether an Agentmap line that names the URL is an invitation to fetch it.
func (r *Robots) Invites(url string) bool { return slices.Contains(r.hosts, evidence.Host(url)) }

// forbids returns why the URL may not be fetched, and notes on its hop what led to that.
func (r *Robots) forbids(u *url.URL, hop *evidence.Hop) evidence.Reason {
	last := r.Fetch.Last()
	switch {
	case !r.Fetch.Answered():
		// The host is down, which says more than that its robots.txt is.
		hop.Address = last.Address
		return r.Fetch.Failure
	case r.Fetch.Failure == evidence.TooManyRedirects:
		return evidence.NoReason
	case r.Fetch.Failure != evidence.NoReason || last.Status >= http.StatusInternalServerError || last.Status == http.StatusTooManyRequests:
		hop.RetryAfter = last.RetryAfter
		return evidence.RobotsUnreachable
	case !r.Allows(u.RequestURI()):
		return evidence.RobotsDisallow
	default:
		return evidence.NoReason
	}
}
