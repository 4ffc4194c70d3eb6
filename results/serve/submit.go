package serve

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"golang.org/x/time/rate"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	submitPath = "/submit"

	maxSubmissionBody  = 4 << 10
	maxSubmissionsFile = 1 << 20
	// maxSubmittedPerSite keeps the subdomains of one site from filling the file, and the next run.
	maxSubmittedPerSite = 20

	clientBurst, clientInterval = 10, time.Minute
	totalBurst, totalInterval   = 100, 6 * time.Second
	// ipv6Network is the number of bits that tell IPv6 clients apart, since each has a whole network.
	ipv6Network = 64
)

// Submissions is a list of domains, one a line, to which visitors add. The file is opened for each
// submission, so its owner may move or empty it at any time.
type Submissions struct {
	path    string
	mu      sync.Mutex
	total   *rate.Limiter
	clients map[netip.Prefix]*rate.Limiter
}

// OpenSubmissions creates the file if need be, and refuses one that holds anything but a list of domains.
func OpenSubmissions(path string) (*Submissions, error) {
	s := &Submissions{path: path, total: rate.NewLimiter(rate.Every(totalInterval), totalBurst), clients: map[netip.Prefix]*rate.Limiter{}}
	file, text, err := s.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// The last line of a file that is too large has been cut.
	if len(text) > maxSubmissionsFile {
		text = text[:max(0, strings.LastIndexByte(text, '\n'))]
	}
	for name := range namesIn(text) {
		if _, err := domains.Normalize(name); err != nil {
			return nil, fmt.Errorf("%s is not a list with one domain a line, so nothing will be added to it", path)
		}
	}
	return s, nil
}

// namesIn yields what each line of a list holds before any comment.
func namesIn(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(list) {
			line, _, _ = strings.Cut(line, "#")
			if name := strings.TrimSpace(line); name != "" && !yield(name) {
				return
			}
		}
	}
}

func (s *Submissions) open() (file *os.File, text string, err error) {
	if info, err := os.Stat(s.path); err == nil && !info.Mode().IsRegular() {
		return nil, "", fmt.Errorf("%s is not a regular file", s.path)
	}
	if file, err = os.OpenFile(s.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666); err != nil {
		return nil, "", err
	}
	content, err := io.ReadAll(io.LimitReader(file, maxSubmissionsFile+1))
	if err != nil {
		return nil, "", errors.Join(err, file.Close())
	}
	return file, string(content), nil
}

// allow counts a submission against the limits of rate. Only one that passes is remembered, which bounds the clients.
func (s *Submissions) allow(client netip.Prefix) bool {
	maps.DeleteFunc(s.clients, func(_ netip.Prefix, limiter *rate.Limiter) bool { return limiter.Tokens() >= clientBurst })
	limiter := s.clients[client]
	if limiter == nil {
		limiter = rate.NewLimiter(rate.Every(clientInterval), clientBurst)
	}
	if limiter.Tokens() < 1 || !s.total.Allow() {
		return false
	}
	s.clients[client] = limiter
	return limiter.Allow()
}

// submitted is the answer to a submission.
type submitted struct {
	Domain string `json:"domain"`
	// Added is false if the file had the domain already.
	Added bool `json:"added"`
}

var tooMany = registry.RateLimitExceeded.Errorf

func (s *Submissions) add(client netip.Prefix, text string) (answer submitted, err error) {
	if answer.Domain, err = domains.Normalize(text); err != nil {
		return answer, invalid("domain must be a domain name or a URL: %v", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.allow(client) {
		return answer, tooMany("there have been too many submissions; try again in a minute")
	}
	file, list, err := s.open()
	if err != nil {
		return answer, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	site, ofSite := evidence.RegistrableDomain(answer.Domain), 0
	for name := range namesIn(list) {
		if name == answer.Domain {
			return answer, nil
		} else if strings.HasSuffix(name, site) && evidence.RegistrableDomain(name) == site {
			ofSite++
		}
	}
	line := answer.Domain + "\n"
	if list != "" && !strings.HasSuffix(list, "\n") {
		line = "\n" + line
	}
	switch {
	case len(list)+len(line) > maxSubmissionsFile:
		return answer, tooMany("the list of submissions is full; try again after the next run")
	case ofSite >= maxSubmittedPerSite && answer.Domain != site:
		return answer, tooMany("%d hosts of %s are waiting already; try again after the next run", ofSite, site)
	}
	if _, err = file.WriteString(line); err != nil {
		// A part of a name could be another domain's.
		return answer, errors.Join(err, file.Truncate(int64(len(list))))
	}
	answer.Added = true
	return answer, file.Sync()
}

// client believes X-Forwarded-For only from a proxy that was declared, and is on this machine or its private network.
func (s *server) client(r *http.Request) netip.Prefix {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := peer.Addr().Unmap()
	if s.URL != nil && (address.IsLoopback() || address.IsPrivate()) {
		hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		if last, err := netip.ParseAddr(strings.TrimSpace(hops[strings.LastIndex(hops, ",")+1:])); err == nil {
			address = last.Unmap()
		}
	}
	network, _ := address.Prefix(min(address.BitLen(), ipv6Network))
	return network
}

type submitPage struct {
	layout
	Text, Problem string
	Submitted     *submitted
}

func (s *server) submitForm(w http.ResponseWriter, r *http.Request) error {
	return show(w, http.StatusOK, "submit", submitPage{layout: s.layout("Submit a domain", nil), Text: r.URL.Query().Get("domain")})
}

// submit answers a browser with a page, and any other client in JSON.
func (s *server) submit(w http.ResponseWriter, r *http.Request) {
	text, err := submittedText(http.MaxBytesReader(w, r.Body, maxSubmissionBody))
	var answer submitted
	if err == nil {
		answer, err = s.Submissions.add(s.client(r), text)
	}
	p, status := submitPage{layout: s.layout("Submit a domain", nil), Submitted: &answer}, http.StatusAccepted
	if err != nil {
		refusal := s.publicError(err)
		if refusal.Code == registry.RateLimitExceeded {
			w.Header().Set("Retry-After", fmt.Sprint(clientInterval.Seconds()))
		}
		if !wantsPage(r) {
			writeError(w, refusal)
			return
		}
		p.Text, p.Problem, p.Submitted, status = text, refusal.Message, nil, refusal.Code.Status()
	}
	if !wantsPage(r) {
		writeJSON(w, status, answer)
	} else if err := show(w, status, "submit", p); err != nil {
		s.showError(w, s.publicError(err))
	}
}

// submittedText reads the member or field "domain" of JSON or a form.
func submittedText(body io.Reader) (string, error) {
	content, err := io.ReadAll(body)
	if err != nil {
		return "", invalid("the body must arrive whole, and be at most %d KiB", maxSubmissionBody>>10)
	}
	var request submitted
	if bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
		err = json.Unmarshal(content, &request)
	} else {
		var form url.Values
		form, err = url.ParseQuery(string(content))
		request.Domain = form.Get("domain")
	}
	if err != nil || request.Domain == "" {
		return "", invalid(`send {"domain": "example.com"}, or a form with the field domain`)
	}
	return request.Domain, nil
}
