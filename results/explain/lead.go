package explain

import "github.com/ardprobe/ardprobe/results/evidence"

var leadKindWords = [evidence.LeadKindCount]string{
	evidence.LeadLink: "linked from the site", evidence.LeadCertificate: "named in the site's certificate",
	evidence.LeadSibling: "named in an agent card or the like", evidence.LeadGuess: "a usual subdomain",
	evidence.LeadPage: "an inner page", evidence.LeadManifest: "named in a manifest",
}

// LeadKind says what such a lead is.
func LeadKind(kind evidence.LeadKind) string { return leadKindWords[kind] }

// Lead says in a sentence how exploring came to a host or page. It holds a site's text, not yet escaped.
func Lead(lead *evidence.Lead) string {
	from := ""
	if lead.From != "" {
		from = " (from " + lead.From + ")"
	}
	return "It is not on the list. Exploring " + lead.Listed + " led to it: " + LeadKind(lead.Kind) + from + "."
}
