package serve

import (
	"net/http"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/validation"
)

// maxForm bounds a pasted document as the browser sends it, which takes up to three times its size.
const maxForm = 8 << 20

type validatePage struct {
	layout
	Document, Domain string
	// Problem says why there is no Result.
	Problem string
	Result  *validation.Result
}

func (s *server) validateForm(w http.ResponseWriter, _ *http.Request) error {
	return show(w, http.StatusOK, "validate", validatePage{layout: s.layout("Validator", nil)})
}

func (s *server) validate(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	if r.ParseForm() != nil {
		return invalid("the form must arrive whole, and be at most %d MiB; 'ardprobe validate FILE' takes larger files", maxForm>>20)
	}
	p := validatePage{layout: s.layout("Validator", nil), Document: r.PostForm.Get("document"), Domain: strings.TrimSpace(r.PostForm.Get("domain"))}
	status := http.StatusOK
	if p.Problem = p.check(); p.Problem != "" {
		status = http.StatusBadRequest
	}
	return show(w, status, "validate", p)
}

func (p *validatePage) check() (problem string) {
	if text := strings.TrimSpace(p.Document); text == "" || strings.HasPrefix(text, "http") {
		return "Paste the document itself. This server fetches nothing; for a site, run 'ardprobe check DOMAIN'."
	}
	var origin ard.Origin
	if p.Domain != "" {
		var err error
		if origin.Domain, err = domains.Normalize(p.Domain); err != nil {
			return "The serving domain is no domain name: " + err.Error() + "."
		}
	}
	result, err := validation.Check([]byte(p.Document), "", origin)
	if err != nil {
		return "The document cannot be read: " + err.Error() + "."
	}
	p.Result = &result
	return ""
}
