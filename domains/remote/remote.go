// Package remote fetches lists of domains that are given by name or URL.
package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/domains"
)

var (
	// ErrUnavailable is wrapped by failures that are not the fault of what the user typed.
	ErrUnavailable = errors.New("the list is not available now")
	// ErrTimeout is the ErrUnavailable that a longer Web.Timeout may cure.
	ErrTimeout = fmt.Errorf("%w", ErrUnavailable)
	// ErrPrivateAddress is wrapped when the client's address guard refuses the list's host.
	ErrPrivateAddress = errors.New("the address is private or special")
)

// Web says how to reach the services that hold lists.
type Web struct {
	Client     *fetch.Client
	Resolvers  []netip.AddrPort
	UserAgent  string
	Timeout    time.Duration
	Politeness fetch.Politeness
	// StatePrefix starts the paths of the files in which ct: keeps its names and positions.
	StatePrefix string
	// Log is told how a long download is going.
	Log zerolog.Logger

	// firstPause, if set, replaces the wait before a second attempt.
	firstPause time.Duration
}

var remoteName = regexp.MustCompile(`^(?i:tranco:|ct:|mcp-registry:|registry:|[a-z][a-z0-9+.-]+://)`)

// IsRemote reports whether an argument names a list on the web, and not a file.
func IsRemote(arg string) bool { return remoteName.MatchString(arg) }

// opener fetches a list, and notes what it learns.
type opener func(*client, *domains.Remote) (io.ReadCloser, error)

// List returns the list that a remote argument names. Nothing is sent until it is opened. Neither
// its name nor any error repeats a URL's user, password or query.
func (w *Web) List(ctx context.Context, arg string) (domains.Source, error) {
	name, open, err := parse(arg)
	remote := new(domains.Remote)
	return domains.Source{Name: name, Remote: remote, Open: func() (io.ReadCloser, error) {
		c := w.newClient(ctx)
		list, err := open(c, remote)
		if err != nil {
			c.close()
			return nil, fmt.Errorf("%s: %w", strings.TrimSuffix(name, ":"), err)
		}
		return &opened{list, c}, nil
	}}, err
}

func parse(arg string) (name string, open opener, err error) {
	kind, rest, _ := strings.Cut(arg, ":")
	switch strings.ToLower(kind) {
	case "tranco":
		list, err := parseTranco(rest)
		return "tranco:" + rest, list.open, err
	case "ct":
		list, err := parseCT(rest)
		if err != nil {
			return "", nil, fmt.Errorf("ct: %w", err)
		}
		return list.name, list.open, nil
	case "mcp-registry":
		registry, err := parseMCPRegistry(rest)
		if err != nil || rest == "" {
			return "mcp-registry:", registry.open, err
		}
		return "mcp-registry:" + publicName(registry.servers), registry.open, nil
	case "registry":
		base, err := parseRegistry(rest)
		if err != nil {
			return "", nil, err
		}
		return "registry:" + publicName(base), ardRegistry{base: base}.open, nil
	}
	u, err := url.Parse(arg)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" {
		return "", nil, errors.New("a list's URL must be a well-formed https URL; download any other yourself, and name the file")
	}
	return publicName(u), func(c *client, _ *domains.Remote) (io.ReadCloser, error) { return c.download(u) }, nil
}

// parseService reads the URL of an API. usage is the error for a text that is no URL.
func parseService(text, usage string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" {
		return nil, errors.New(usage)
	}
	if u.Scheme == "http" && (u.User != nil || u.RawQuery != "") {
		return nil, errors.New("a URL with a password or a query must be https, or anyone on the way could read it")
	}
	// No DNS server need know this name.
	if u.Hostname() == "localhost" {
		u.Host = "127.0.0.1" + strings.TrimPrefix(u.Host, "localhost")
	}
	u.Host, u.Fragment = strings.ToLower(u.Host), ""
	return u, nil
}

// publicName leaves out what may be secret. Three bytes of a query's hash tell two lists apart, and
// give no token away.
func publicName(u *url.URL) string {
	name := u.Scheme + "://" + u.Host + u.EscapedPath()
	if u.RawQuery != "" {
		sum := sha256.Sum256([]byte(u.RawQuery))
		name += fmt.Sprintf("?[query-%x]", sum[:3])
	}
	return name
}

// opened is a list that keeps its client until it has been read.
type opened struct {
	io.ReadCloser
	client *client
}

func (o *opened) Read(p []byte) (int, error) {
	n, err := o.ReadCloser.Read(p)
	return n, explain(err)
}

func (o *opened) Close() error {
	defer o.client.close()
	return o.ReadCloser.Close()
}

// hosts is a list that a service's answers are turned into.
type hosts struct {
	lines bytes.Buffer
	seen  map[string]bool
}

// add reports whether the text names a domain.
func (h *hosts) add(text string) bool {
	name, err := domains.Normalize(text)
	if err == nil && !h.seen[name] {
		if h.seen == nil {
			h.seen = map[string]bool{}
		}
		h.seen[name] = true
		h.lines.WriteString(name + "\n")
	}
	return err == nil
}

func (h *hosts) reader() io.ReadCloser { return io.NopCloser(&h.lines) }
