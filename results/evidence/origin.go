package evidence

import (
	"iter"
	"net/http"
	"slices"
	"strings"
)

// Origin is the scheme and host at which a try asked for the routes, such as "https://www.example.com".
type Origin string

// Listed stands for the listed name, over HTTPS.
const Listed Origin = ""

// HTTPS returns the origin of a host's port 443.
func (o *Observation) HTTPS(host string) Origin {
	if host == o.Domain {
		return Listed
	}
	return Origin("https://" + host)
}

// Port80 returns the origin of a host's port 80.
func Port80(host string) Origin { return Origin("http://" + host) }

// IsPort80 reports whether the origin has no TLS.
func (origin Origin) IsPort80() bool { return strings.HasPrefix(string(origin), "http:") }

// URL returns the URL of a path at an origin.
func (o *Observation) URL(origin Origin, path string) string {
	switch {
	case origin != Listed:
		return string(origin) + path
	case o.Place.Manifest != "" && path == ARDPath:
		return o.Place.Manifest
	case o.Place.Named():
		return o.Place.Base + path
	default:
		return "https://" + o.Domain + path
	}
}

// HostOf returns an origin's host.
func (o *Observation) HostOf(origin Origin) string {
	if _, host, other := strings.Cut(string(origin), "://"); other {
		return host
	}
	return o.Domain
}

var listedOnly = []Origin{Listed}

// Origins returns the origins that were asked, the listed name first. The caller must not change it.
func (o *Observation) Origins() []Origin {
	origins := listedOnly
	for i := range o.Tries {
		if origin := o.Tries[i].Origin; !slices.Contains(origins, origin) {
			origins = append(slices.Clip(origins), origin)
		}
	}
	return origins
}

// TriesAt yields the tries at one origin, in order.
func (o *Observation) TriesAt(origin Origin) iter.Seq[*Try] {
	return func(yield func(*Try) bool) {
		for i := range o.Tries {
			if o.Tries[i].Origin == origin && !yield(&o.Tries[i]) {
				return
			}
		}
	}
}

// SecondLooks returns how often the domain was asked again after its first probe.
func (o *Observation) SecondLooks() (looks int) {
	for try := range o.TriesAt(Listed) {
		looks += min(try.SecondLook, 1)
	}
	return looks
}

// ShowsNothingNew reports whether the try is a second look that met no server. Its failure may be ours as
// much as the first one's, so it has no say in where the site is.
func (t *Try) ShowsNothingNew() bool {
	if t.SecondLook == 0 {
		return false
	}
	for _, f := range t.OwnPaths() {
		if f != nil && (f.Answered() || slices.Contains([]Reason{Reset, CertExpired, CertName, CertUntrusted, TLSFailed, BadResponse}, f.Failure)) {
			return false
		}
	}
	return true
}

// OwnPaths returns the try's requests for the four paths that every site is asked for. Some may be nil.
func (t *Try) OwnPaths() [4]*Fetch { return [...]*Fetch{t.Robots, t.ARDJSON, t.AICatalog, t.Home} }

// Down reports whether the origin gave no site at any try, so that a visitor would look for it elsewhere.
func (o *Observation) Down(origin Origin) (down bool) {
	for try := range o.TriesAt(origin) {
		switch paths := try.OwnPaths(); {
		case try.ShowsNothingNew():
			continue
		case slices.ContainsFunc(paths[:], (*Fetch).turnedAway):
			return false
		case try.Home != nil && try.Home.first().Status >= http.StatusInternalServerError:
			// The web server in front of a broken application still answers for plain files.
		case try.ARDJSON.showsSite(), try.AICatalog.showsSite(), try.Home.showsSite():
			return false
		}
		down = down || try.Home != nil
	}
	return down
}

// turnedAway reports whether the host challenged us or told us to wait, as only a working site does.
func (f *Fetch) turnedAway() bool {
	return f != nil && (f.first().Challenge != "" || f.first().RetryAfter > 0 || f.Last().Status == http.StatusTooManyRequests)
}

// showsSite reports whether the fetch met a working site, or at least no sign that there is none.
func (f *Fetch) showsSite() bool {
	if f == nil {
		return false
	}
	if f.Answered() {
		return f.first().Status < http.StatusInternalServerError
	}
	switch f.Failure {
	case NXDomain, NoAddress, ForbiddenAddress, Refused, Unreachable, Timeout, Reset,
		CertExpired, CertName, CertUntrusted, IssuerUnreachable, TLSFailed, RobotsUnreachable:
		return false
	default:
		return true
	}
}

// Denied reports whether the fetch ended in a plain 401 or 403, which may only mean that there is no such file.
func (f *Fetch) Denied() bool {
	trouble := f.Trouble()
	return trouble == http.StatusUnauthorized || trouble == http.StatusForbidden
}

func (f *Fetch) first() Hop {
	if len(f.Hops) == 0 {
		return Hop{}
	}
	return f.Hops[0]
}
