package evidence

// Place narrows a probe to a URL that a user named, such as a staging server's. The zero Place is the
// whole domain, which is all that a run ever probes.
type Place struct {
	// Base is the scheme, host and port that stand in for the listed name's port 443.
	Base string
	// Manifest, if set, is the URL that stands in for ard.json.
	Manifest string
}

// Named reports whether the place is narrower than the domain.
func (p Place) Named() bool { return p.Base != "" }

// Routes returns those that start at the place. DNS records belong to the whole domain, and would lead
// from a staging server to production.
func (p Place) Routes() RouteSet {
	switch {
	case p.Manifest != "":
		return RouteSet(0).With(ARDJSON)
	case p.Named():
		return WebRoutes
	default:
		return AllRoutes
	}
}
