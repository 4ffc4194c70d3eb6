package fetch

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// maxIssuerURLs bounds the downloads for one chain, and so its depth.
	maxIssuerURLs         = 4
	maxIssuerFile         = 60 << 10
	maxCertificatesInFile = 8
	maxDownloads          = 512
	// A failure that may pass is forgotten before any domain's second try. Any other download that has
	// completed no chain is kept a while, so that a dead URL is not asked for once a site.
	transientFailureLife = 2 * time.Second
	unprovenLife         = 10 * time.Minute
)

// verifyChain verifies what a server sent. If that leads to no root, it adds what the certificates'
// issuer URLs (RFC 5280, 4.2.2.1) give, as browsers do. Those are trusted no more than what was sent.
func (c *Client) verifyChain(host string, sent []*x509.Certificate, get func(url string) []*x509.Certificate, now time.Time) (completed bool, err error) {
	if err = c.verifier.verify(host, sent, now); !lacksIssuer(err) {
		return false, err
	}
	// The leaf's own URL helps where the server sends the wrong intermediate.
	chain, wanted := slices.Clone(sent), slices.Concat(topOf(sent).IssuingCertificateURL, sent[0].IssuingCertificateURL)
	var asked []string
	for len(wanted) > 0 && len(asked) < maxIssuerURLs {
		url := wanted[0]
		wanted = wanted[1:]
		if parseWebURL(url) == nil || slices.Contains(asked, url) {
			continue
		}
		asked = append(asked, url)
		issuers := get(url)
		if len(issuers) == 0 {
			continue
		}
		chain = append(chain, issuers...)
		if c.verifier.verify(host, chain, now) == nil {
			c.issuers.prove(asked)
			return true, nil
		}
		wanted = slices.Concat(topOf(issuers).IssuingCertificateURL, wanted)
	}
	return false, err
}

func lacksIssuer(err error) bool {
	_, unknown := errors.AsType[x509.UnknownAuthorityError](err)
	return unknown
}

// topOf follows the first certificate's issuers by name, as far as they are among the others.
func topOf(certificates []*x509.Certificate) *x509.Certificate {
	top := certificates[0]
	for range min(len(certificates)-1, maxCertificatesInFile) {
		if i := slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, top.RawIssuer) }); i >= 0 {
			top = certificates[i]
		}
	}
	return top
}

// completeChain downloads the issuers that a rejected chain lacks, and reports whether the host is
// worth dialling again. If not, it corrects the attempt's failure.
func (s *Session) completeChain(host string, a *attempt) bool {
	rejected, ok := errors.AsType[certificateError](a.refusal)
	if !ok || !lacksIssuer(rejected.error) || s.forIssuer {
		return false
	}
	_, err := s.client.verifyChain(host, rejected.sent, func(url string) []*x509.Certificate {
		if a.fault != nil {
			return nil
		}
		start := time.Now()
		d, fault := s.client.issuers.get(s.ctx, url, s.downloadIssuer)
		a.took, a.fault = a.took+time.Since(start), fault
		if fault != nil {
			return nil
		}
		if d.failure.Transient() {
			a.failure = evidence.IssuerUnreachable
		}
		return d.certificates
	}, time.Now())
	return err == nil
}

var errIssuerTooSlow = errors.New("the issuer's URL took too long")

// downloadIssuer has a session of its own, since the result serves every site: nothing that this one
// did, such as using up its time, may bear on it.
func (s *Session) downloadIssuer(url string) (certificates []*x509.Certificate, failure evidence.Reason, fault error) {
	ctx, cancel := context.WithTimeoutCause(s.ctx, s.policy.Timeout, errIssuerTooSlow)
	defer cancel()
	own := s.client.Session(ctx, s.policy)
	defer own.Close()
	own.forIssuer, own.dialled, own.Second = true, true, s.Second
	f := own.Do(Request{URL: url, Limit: maxIssuerFile, Read: func(response *Response) {
		if response.Failure == evidence.NoReason {
			certificates = parseIssuers(bytes.Clone(response.Body))
		}
	}})
	switch {
	case certificates != nil:
		return certificates, evidence.NoReason, nil
	case ctx.Err() != nil && s.ctx.Err() == nil:
		return nil, evidence.Timeout, nil
	default:
		return nil, f.Trouble(), own.Err()
	}
}

// parseIssuers reads the forms that authorities serve: DER or PKCS #7, either of them perhaps in PEM.
func parseIssuers(file []byte) (certificates []*x509.Certificate) {
	block, rest := pem.Decode(file)
	if block == nil {
		certificates = parseDER(file)
	}
	for ; block != nil; block, rest = pem.Decode(rest) {
		certificates = append(certificates, parseDER(block.Bytes)...)
	}
	if len(certificates) > maxCertificatesInFile {
		return slices.Clone(certificates[:maxCertificatesInFile])
	}
	return certificates
}

func parseDER(der []byte) []*x509.Certificate {
	var pkcs7 struct {
		Type   asn1.ObjectIdentifier
		Signed struct {
			Version          int
			Digests, Content asn1.RawValue
			Certificates     asn1.RawValue `asn1:"tag:0"`
		} `asn1:"explicit,tag:0"`
	}
	if _, err := asn1.Unmarshal(der, &pkcs7); err == nil {
		der = pkcs7.Signed.Certificates.Bytes
	}
	certificates, _ := x509.ParseCertificates(der)
	return certificates
}

// issuerCache holds what issuer URLs gave. A chain sees only the URLs that it names itself, so no
// site can change what another gets.
type issuerCache struct {
	mu    sync.Mutex
	byURL map[string]*download
}

// download may be read once done is closed.
type download struct {
	done         chan struct{}
	certificates []*x509.Certificate
	failure      evidence.Reason
	// expires is zero if the download came to no result.
	expires time.Time
	// proven says that it has completed a chain, and does not expire. The cache's lock guards it.
	proven bool
}

func (d *download) ended() bool {
	select {
	case <-d.done:
		return true
	default:
		return false
	}
}

// known returns what the URL has given, without waiting.
func (c *issuerCache) known(url string) []*x509.Certificate {
	c.mu.Lock()
	defer c.mu.Unlock()
	if d := c.byURL[url]; d != nil && d.ended() {
		return d.certificates
	}
	return nil
}

func (c *issuerCache) prove(urls []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, url := range urls {
		if d := c.byURL[url]; d != nil && d.ended() && len(d.certificates) > 0 {
			d.proven = true
		}
	}
}

type downloader func(url string) (certificates []*x509.Certificate, failure evidence.Reason, fault error)

// get downloads the URL, unless that has been done or is being done.
func (c *issuerCache) get(ctx context.Context, url string, fetch downloader) (*download, error) {
	for {
		d, ours := c.claim(url)
		if ours {
			return d, d.run(url, fetch)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-d.done:
		}
		if !d.expires.IsZero() {
			return d, nil
		}
	}
}

func (c *issuerCache) claim(url string) (d *download, ours bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if d = c.byURL[url]; d != nil && (!d.ended() || d.proven || time.Now().Before(d.expires)) {
		return d, false
	}
	if len(c.byURL) >= maxDownloads {
		// Made-up URLs go first, so that they cannot push out the authorities' own.
		maps.DeleteFunc(c.byURL, func(_ string, d *download) bool { return d.ended() && !d.proven })
	}
	if c.byURL == nil || len(c.byURL) >= maxDownloads {
		c.byURL = map[string]*download{}
	}
	d = &download{done: make(chan struct{})}
	c.byURL[url] = d
	return d, true
}

func (d *download) run(url string, fetch downloader) (fault error) {
	defer close(d.done)
	d.certificates, d.failure, fault = fetch(url)
	switch {
	case fault != nil, d.failure == evidence.Excluded:
		// Neither holds for another run.
	case d.failure.Transient():
		d.expires = time.Now().Add(transientFailureLife)
	default:
		d.expires = time.Now().Add(unprovenLife)
	}
	return fault
}
