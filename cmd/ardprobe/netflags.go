package main

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/mail"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results"
)

// machineFlags say how this machine reaches the web. They are never taken from a run.
type machineFlags struct {
	resolvers []string
	allowNet  []string
	proxy     string
}

func (f *machineFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.resolvers, "resolver", nil, "ask the DNS server at `IP[:PORT]`; repeat for several (default the system's)")
	flags.StringSliceVar(&f.allowNet, "allow-net", nil, "allow connections to the private or special range `CIDR`; repeat for several")
	flags.StringVar(&f.proxy, "proxy", "", "tunnel through the http, https or socks5 proxy at `URL`")
}

// open returns the way to the web. Its DNS servers have not been tried yet.
func (f *machineFlags) open() (network health.Config, err error) {
	options, err := f.fetchOptions()
	if err != nil {
		return network, err
	}
	if network.Web, err = fetch.NewClient(options); err != nil {
		return network, fmt.Errorf("--proxy: %w", err)
	}
	for _, text := range f.resolvers {
		server, err := resolver.ParseServer(strings.TrimSpace(text))
		if err != nil {
			return network, fmt.Errorf("--resolver: %w", err)
		}
		network.Resolvers = append(network.Resolvers, server)
	}
	if len(f.resolvers) == 0 {
		network.Resolvers, err = resolver.SystemServers()
	}
	return network, unfinished(err)
}

func (f *machineFlags) fetchOptions() (options fetch.Options, err error) {
	for _, text := range f.allowNet {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return options, fmt.Errorf("--allow-net: %q is no range such as 10.0.0.0/8 or 127.0.0.1/32", text)
		}
		options.AllowNet = append(options.AllowNet, prefix)
	}
	if f.proxy != "" {
		// The parser's error would repeat the password.
		if options.Proxy, err = url.Parse(f.proxy); err != nil {
			return options, errors.New("--proxy: not a URL such as http://proxy.example:3128")
		}
	}
	options.Roots, err = trustedRoots()
	return options, err
}

// trustedRoots honours SSL_CERT_FILE on every system, which Go does only on some.
func trustedRoots() (*x509.CertPool, error) {
	path := os.Getenv("SSL_CERT_FILE")
	if path == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("SSL_CERT_FILE: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("SSL_CERT_FILE: %s holds no PEM certificate", path)
	}
	return roots, nil
}

const longestTimeout = 10 * time.Minute

// requestFlags say how sites are asked.
type requestFlags struct {
	timeout    time.Duration
	contact    string
	userAgent  string
	perAddress float64
}

func (f *requestFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.DurationVar(&f.timeout, "timeout", crawler.DefaultTimeout, "give up on a request after this `DURATION`")
	flags.StringVar(&f.contact, "contact", "", "tell sites the `URL` or e-mail address at which to reach you")
	flags.StringVar(&f.userAgent, "user-agent", "", "send this `TEXT` as the User-Agent instead of ardprobe's")
	flags.Float64Var(&f.perAddress, "per-address", crawler.DefaultPerAddress, "open at most `N` connections a second to one address")
}

// settings returns the timeout and the User-Agent.
func (f *requestFlags) settings() (results.Settings, error) {
	settings := results.Settings{Timeout: f.timeout, UserAgent: strings.TrimSpace(f.userAgent)}
	switch {
	case f.timeout < time.Millisecond || f.timeout > longestTimeout:
		return settings, fmt.Errorf("--timeout must be between 1ms and %s", longestTimeout)
	case !isRate(f.perAddress):
		return settings, fmt.Errorf("--per-address must be between %g and %.0f", slowestRate, fastestRate)
	case f.contact != "" && !isContact(f.contact):
		return settings, fmt.Errorf("--contact: %q is neither an http(s) URL nor an e-mail address", f.contact)
	case settings.UserAgent == "" && f.contact == "":
		settings.UserAgent = crawler.DefaultUserAgent
	case settings.UserAgent == "":
		settings.UserAgent = crawler.Product
	}
	if !strings.Contains(settings.UserAgent, f.contact) {
		settings.UserAgent += " (+" + f.contact + ")"
	}
	if !httpguts.ValidHeaderFieldValue(settings.UserAgent) {
		return settings, errors.New("--user-agent may not hold control characters")
	}
	return settings, nil
}

// These keep the pause between two events within what a duration can hold.
const slowestRate, fastestRate = 0.001, 1e9

func isRate(perSecond float64) bool { return perSecond >= slowestRate && perSecond <= fastestRate }

func isContact(text string) bool {
	if u, err := url.Parse(text); err == nil && (u.Scheme == "https" || u.Scheme == "http") {
		return u.Host != "" && u.User == nil
	}
	_, err := mail.ParseAddress(strings.TrimPrefix(text, "mailto:"))
	return err == nil
}
