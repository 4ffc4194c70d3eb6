package simweb

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/miekg/dns"
)

// listedCase is what Score needs of a case.
type listedCase struct {
	domain, about string
	want          Want
	neverReplies  []neverReply
}

// neverReply is a reply marked Never.
type neverReply struct {
	where string
	used  *atomic.Bool
}

// install checks a case and gives the web its own copy, with macros expanded.
func (w *Web) install(c Case) error {
	if err := c.Want.validate(); err != nil {
		return err
	}
	listed := listedCase{domain: c.Domain, about: c.About, want: c.Want}
	if err := w.installHost(&listed, c.Domain, &c.Site); err != nil {
		return err
	}
	for name, h := range c.Hosts {
		if err := w.installHost(&listed, expand(name, c.Domain), cmp.Or(h, &Host{})); err != nil {
			return err
		}
	}
	for _, line := range c.DNS {
		rr, err := dns.NewRR(expand(line, c.Domain))
		if err != nil {
			return err
		}
		if rr == nil {
			return fmt.Errorf("DNS line %q holds no record", line)
		}
		name := dns.CanonicalName(rr.Header().Name)
		w.records[name] = append(w.records[name], rr)
	}
	w.listed = append(w.listed, listed)
	return nil
}

func (w *Web) installHost(c *listedCase, name string, h *Host) error {
	if _, ok := dns.IsDomainName(name); !ok || name != strings.ToLower(name) || dns.IsFqdn(name) {
		return fmt.Errorf("host %q is not a lower-case name without a final dot", name)
	}
	if w.host(name) != nil {
		return fmt.Errorf("host %s is defined twice", name)
	}
	err := errors.Join(
		known("addr", h.Addr, AddrNone, AddrNXDomain, AddrServFail, AddrHang, AddrReset, AddrRefused, AddrPlain, AddrCrowd, AddrForbidden),
		known("cert", h.Cert, CertExpired, CertWrongName, CertUntrusted, CertLeafOnly),
		known("quirk", h.Quirk, QuirkHTTP1, QuirkClose, QuirkDropIdle, QuirkTLS12, QuirkSVCBServFail, QuirkTruncate,
			QuirkRSAExchange, QuirkCBC, QuirkP521, QuirkH2Alert, QuirkH2Frames, QuirkH2Silent, QuirkCookieGate))
	if err != nil {
		return fmt.Errorf("host %s: %w", name, err)
	}
	own := *h
	own.IssuerURL, own.Also = expand(h.IssuerURL, c.domain), strings.Fields(expand(strings.Join(h.Also, " "), c.domain))
	for _, replies := range []*map[string]*Reply{&own.HTTP, &own.Port80} {
		*replies = maps.Clone(*replies)
		for path, r := range *replies {
			if (*replies)[path], err = c.copyReply(path+" on "+name, r); err != nil {
				return fmt.Errorf("%s on %s: %w", path, name, err)
			}
		}
	}
	w.hosts[name] = &own
	return nil
}

func (c *listedCase) copyReply(where string, r *Reply) (*Reply, error) {
	own := *cmp.Or(r, &Reply{})
	err := known("fault", own.Fault, FaultGzip, FaultBomb, FaultEndless, FaultDrip, FaultCut, FaultStall, FaultReset,
		FaultIssuer, FaultBrotli, FaultZstd, FaultDeflate, FaultRawDeflate)
	if err != nil {
		return nil, err
	}
	if own.Status != 0 && (own.Status < 100 || own.Status > 999) {
		return nil, fmt.Errorf("status %d does not have three digits", own.Status)
	}
	own.used = new(atomic.Bool)
	if own.Never {
		c.neverReplies = append(c.neverReplies, neverReply{where, own.used})
	}
	own.Body, own.Redirect = expand(own.Body, c.domain), expand(own.Redirect, c.domain)
	own.Headers = maps.Clone(own.Headers)
	for name, value := range own.Headers {
		own.Headers[name] = expand(value, c.domain)
	}
	methods := make(map[string]*Reply, len(own.Methods))
	for method, other := range own.Methods {
		method = strings.ToUpper(method)
		if methods[method], err = c.copyReply(method+" "+where, other); err != nil {
			return nil, err
		}
	}
	own.Methods = methods
	if own.Then != nil {
		own.Then, err = c.copyReply(where+" again", own.Then)
	}
	return &own, err
}

// known rejects a value that is neither empty nor one of choices: a typing
// mistake would otherwise make an ordinary site, and a test that proves nothing.
func known[T ~string](field string, value T, choices ...T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s %q is not one of %v", field, value, choices)
}
