package results

import (
	"slices"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// This file holds the rules that compare a site's answers at several paths.

// isAlias reports whether the origin forwards each path, unchanged, all the way to the site of a URL. A
// forwarding service on the way may keep the path although the next step drops it.
func (j *judge) isAlias(origin evidence.Origin, url string) bool {
	target := evidence.RegistrableDomain(evidence.Host(url))
	atTarget := func(hop evidence.Hop) bool {
		return !j.OwnsURL(hop.URL) && evidence.RegistrableDomain(evidence.Host(hop.URL)) == target
	}
	forwarded := map[string]bool{}
	for try := range j.TriesAt(origin) {
		for _, f := range try.OwnPaths() {
			if f == nil || !f.Answered() {
				continue
			}
			switch arrival := slices.IndexFunc(f.Hops, atTarget); {
			case arrival > 0 && evidence.Path(f.Hops[arrival].URL) == evidence.Path(f.URL()):
				forwarded[f.URL()] = true
			case arrival > 0 || !f.Transient():
				return false
			}
		}
	}
	// One path proves nothing: any forward of the home page leads from "/" to "/".
	return len(forwarded) > 1
}

// atGate reports whether a fetch ended on the interstitial that the home page and a well-known path both
// end on. Such a page stands before the whole site.
func (j *judge) atGate(origin evidence.Origin, f *evidence.Fetch) bool {
	gate := f.Interstitial()
	if gate == "" {
		return false
	}
	home, other := false, false
	for try := range j.TriesAt(origin) {
		home = home || try.Home.Interstitial() == gate
		other = other || try.ARDJSON.Interstitial() == gate || try.AICatalog.Interstitial() == gate
	}
	return home && other
}

// deniedAsMissing reports whether a 401 or 403 is what the site gives for any file that it lacks, as an
// object store does, or a rule against dot files.
func (j *judge) deniedAsMissing(try *evidence.Try, f *evidence.Fetch) bool {
	return f.Control != nil && deniedAlike(f, f.Control) && HomeServedBy(try.Home, f) && !j.atGate(try.Origin, try.Home)
}

// DeniedLikeOwnPath reports whether a pointer's target was denied just as one of the site's own paths was
// before the home page. The target is asked after the home page, so its denial alone could be a ban.
func DeniedLikeOwnPath(try *evidence.Try, target *evidence.Fetch) bool {
	paths := try.OwnPaths()
	return slices.ContainsFunc(paths[:], func(own *evidence.Fetch) bool { return own != nil && own.Control != nil && deniedAlike(own, target) })
}

func deniedAlike(a, b *evidence.Fetch) bool {
	x, y := a.Last(), b.Last()
	return a.Denied() && b.Denied() && x.Status == y.Status && x.ContentType == y.ContentType && evidence.Host(x.URL) == evidence.Host(y.URL)
}

// HomeServedBy reports whether the home page was served, by or through the host that denied another fetch.
func HomeServedBy(home, denied *evidence.Fetch) bool {
	host := evidence.Host(denied.Last().URL)
	return home != nil && home.Trouble() == evidence.NoReason &&
		slices.ContainsFunc(home.Hops, func(hop evidence.Hop) bool { return evidence.Host(hop.URL) == host })
}
