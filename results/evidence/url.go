package evidence

import whatwg "github.com/nlnwa/whatwg-url/url"

// MaxURL bounds the evidence that a site can make us keep.
const MaxURL = 4096

var urlParser = whatwg.NewParser(whatwg.WithPercentEncodeSinglePercentSign())

// Resolve reads a reference as a browser would, and drops its fragment and any password. What is no
// URL comes back as it is, and fails when it is fetched.
func Resolve(base, reference string) string {
	if len(reference) > MaxURL {
		return reference
	}
	u, err := urlParser.ParseRef(base, reference)
	if err != nil {
		return reference
	}
	u.SetUsername("")
	u.SetPassword("")
	return u.Href(true)
}
