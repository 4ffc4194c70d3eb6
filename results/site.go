package results

import (
	"net/http"
	"slices"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// Site says where a domain's website is.
type Site struct {
	// Origins are those whose routes speak for the domain. There is at least one.
	Origins []evidence.Origin
	// Missing is why there is no website with HTTPS, and NoReason if there may be one.
	Missing evidence.Reason
	// PlainHTTP says that the website is on port 80 alone, at the first of Origins.
	PlainHTTP bool
	// down are the other hosts that were asked over HTTPS, and gave no site.
	down []evidence.Origin
}

// FindSite reads from the evidence where the site is. Only the method Full looks past the listed name.
func FindSite(o *evidence.Observation, method Method) Site {
	all := o.Origins()
	if method != Full || len(all) == 1 {
		return Site{Origins: all[:1], Missing: missingAt(o, evidence.Listed)}
	}
	// A host with no server at all is in neither list.
	var up, down []evidence.Origin
	for _, origin := range all {
		switch {
		case origin.IsPort80(), onlyFailedSecondLooks(o, origin):
		case !o.Down(origin):
			up = append(up, origin)
		case missingAt(o, origin) == evidence.NoReason:
			down = append(down, origin)
		}
	}
	switch {
	case len(up) > 0:
		return Site{Origins: up, down: down}
	case len(down) > 0:
		return Site{Origins: down}
	}
	// Port 80 counts only where port 443 refuses, so it never speaks for a site that we could not see.
	site := Site{Origins: all[:1], Missing: missingAt(o, evidence.Listed)}
	for i, origin := range all {
		if home := servedHome(o, origin); origin.IsPort80() && home != nil {
			site = Site{Origins: all[i : i+1], Missing: evidence.NoHTTPS, PlainHTTP: true}
			// If this host only forwards to www, the site is there.
			if evidence.Host(home.Last().URL) != evidence.Twin(o.HostOf(origin)) {
				break
			}
		}
	}
	return site
}

// RobotsForbidAll reports whether a robots.txt of the site kept us from everything. Such a site gives no leads.
func (s Site) RobotsForbidAll(o *evidence.Observation) bool {
	return slices.ContainsFunc(s.Origins, o.RobotsForbidAll)
}

// onlyFailedSecondLooks reports whether another host was asked only in second looks, and never answered.
func onlyFailedSecondLooks(o *evidence.Observation, origin evidence.Origin) bool {
	for try := range o.TriesAt(origin) {
		if !try.ShowsNothingNew() {
			return false
		}
	}
	return origin != evidence.Listed
}

// servedHome returns the fetch in which the origin's root gave a page, or its robots.txt kept us from one.
func servedHome(o *evidence.Observation, origin evidence.Origin) *evidence.Fetch {
	for try := range o.TriesAt(origin) {
		if home := try.Home; home != nil && (home.Last().Status == http.StatusOK || home.Failure == evidence.RobotsDisallow) {
			return home
		}
	}
	return nil
}

// missingAt returns why there is no server at an origin, or NoReason if there may be one. A refusal
// proves it only if every try was refused.
func missingAt(o *evidence.Observation, origin evidence.Origin) evidence.Reason {
	noHost, refusals, asked := evidence.NoReason, 0, 0
	for try := range o.TriesAt(origin) {
		for _, f := range try.OwnPaths() {
			switch {
			case f == nil:
				continue
			case f.Answered():
				return evidence.NoReason
			case try.SecondLook > 0 && noHost != evidence.NoReason && f.Last().Address.IsValid():
				// The name has an address after all.
				return evidence.NoReason
			case try.ShowsNothingNew():
				continue
			case f.Failure.NamesNoHost():
				noHost = f.Failure
			case f.Failure == evidence.Refused:
				refusals++
			case f.Last().Address.IsValid():
				// The name had an address a moment ago, so its absence now proves nothing.
				return evidence.NoReason
			}
			asked++
		}
	}
	if noHost == evidence.NoReason && asked > 0 && refusals == asked {
		return evidence.Refused
	}
	return noHost
}

// otherHost returns the host that answered for the site, if that is not the listed name alone.
func (s Site) otherHost(o *evidence.Observation) string {
	last := s.Origins[len(s.Origins)-1]
	if host := o.HostOf(last); host != o.Domain && !o.Down(last) {
		return host
	}
	return ""
}
