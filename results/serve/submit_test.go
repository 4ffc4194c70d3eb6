package serve

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func openSubmissions(t *testing.T, path string) *Submissions {
	submissions, err := OpenSubmissions(path)
	storetest.Check(t, err)
	return submissions
}

func TestSubmissions(t *testing.T) {
	t.Parallel()
	db, list := sampleStore(t), filepath.Join(t.TempDir(), "submitted.txt")
	if status, _, _ := serveStore(t, db, Options{}).ask("POST /submit", "domain=a.test"); status != http.StatusNotFound {
		t.Errorf("a server with no list gave %d", status)
	}
	storetest.Check(t, os.WriteFile(list, []byte("# by hand\nold.test"), 0o600))
	s := serveStore(t, db, Options{Submissions: openSubmissions(t, list)})
	for _, c := range []struct {
		body    string
		headers []string
		status  int
		want    string
	}{
		{`{"domain":"https://New.test/page"}`, nil, 202, `{"domain":"new.test","added":true}`},
		{"domain=new.test", []string{"Origin", s.url}, 202, `"added":false`},
		{"domain=b%C3%BCcher.test", []string{"Accept", "text/html"}, 202, "xn--bcher-kva.test is now"},
		{"domain=a.test%0Ab.test", nil, 400, "domain name"}, {"domain=127.0.0.1", nil, 400, "IP address"}, {"domain=localhost", nil, 400, "domain name"},
		{`{"domain":1}`, nil, 400, "send"}, {"", nil, 400, "send"},
		{"domain=<b>", []string{"Accept", "text/html"}, 400, `value="&lt;b&gt;"`},
		{"domain=a.test&x=" + strings.Repeat("x", maxSubmissionBody), nil, 400, "4 KiB"},
		{"domain=a.test", []string{"Origin", "https://other.test"}, 403, "another site"},
		{"domain=a.test", []string{"Sec-Fetch-Site", "same-site"}, 403, "another site"},
		{"domain=a.test", []string{"Host", "rebound.test"}, 421, "loopback"},
	} {
		if status, text, _ := s.ask("POST /submit", c.body, c.headers...); status != c.status || !strings.Contains(text, c.want) {
			t.Errorf("%.40s %v gave %d %.200s", c.body, c.headers, status, text)
		}
	}
	if text, _ := os.ReadFile(list); string(text) != "# by hand\nold.test\nnew.test\nxn--bcher-kva.test\n" {
		t.Errorf("the list is %q", text)
	}
	storetest.Check(t, os.Remove(list))
	if got := s.submissionsAccepted(2*clientBurst, func(i int) (string, int) { return "new.test", i }); got != clientBurst-3 {
		t.Errorf("%d more were accepted from one client, which claimed to be a proxy", got)
	}
	if text, _ := os.ReadFile(list); string(text) != "new.test\n" {
		t.Errorf("after it was taken away, the list is %q", text)
	}
}

// submissionsAccepted submits as a proxy would for numbered clients.
func (s site) submissionsAccepted(n int, submission func(i int) (domain string, client int)) (accepted int) {
	for i := range n {
		domain, client := submission(i)
		status, text, header := s.ask("POST /submit", "domain="+domain, "X-Forwarded-For", fmt.Sprintf("192.0.2.%d, 198.51.100.%d", i, client))
		if status == http.StatusAccepted {
			accepted++
		} else if status != http.StatusTooManyRequests || header.Get("Retry-After") != "60" {
			s.t.Errorf("%s gave %d %s", domain, status, text)
		}
	}
	return accepted
}

func TestSubmissionLimits(t *testing.T) {
	t.Parallel()
	db := sampleStore(t)
	for name, c := range map[string]struct {
		content    string
		submission func(i int) (string, int)
		want       int
	}{
		"one client":   {"", func(int) (string, int) { return "a.test", 1 }, clientBurst},
		"many clients": {"", func(i int) (string, int) { return "a.test", i }, totalBurst},
		"one site":     {"", func(i int) (string, int) { return fmt.Sprint("h", i, ".a.test"), i }, maxSubmittedPerSite},
		"a full file":  {strings.Repeat("\n", maxSubmissionsFile-len("d0.test\n")), func(i int) (string, int) { return fmt.Sprint("d", i, ".test"), 1 }, 1},
	} {
		list := filepath.Join(t.TempDir(), "submitted.txt")
		storetest.Check(t, os.WriteFile(list, []byte(c.content), 0o600))
		submissions := openSubmissions(t, list)
		// However slow the machine, no time passes for the limit.
		submissions.total.SetLimit(1e-9)
		s := serveStore(t, db, Options{Submissions: submissions, URL: &url.URL{Scheme: "https", Host: "registry.test"}})
		if got := s.submissionsAccepted(c.want+2, c.submission); got != c.want {
			t.Errorf("%s: %d were accepted, want %d", name, got, c.want)
		}
	}
	for _, path := range []string{db, t.TempDir(), filepath.Join(t.TempDir(), "no", "folder")} {
		if _, err := OpenSubmissions(path); err == nil {
			t.Errorf("%s was taken for a list", path)
		}
	}
}
