package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"strings"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// RegistryReport is the result of checking a registry.
type RegistryReport struct {
	// Registry is the base URL.
	Registry string `json:"registry"`
	Problems
	Tests []Test `json:"tests"`
	Asked Asked  `json:"asked"`
}

// Test is one thing that a registry should do. One of an endpoint that is not offered is NotMeasured.
type Test struct {
	Name   string        `json:"name"`
	Grade  results.Grade `json:"grade"`
	Detail string        `json:"detail"`
}

// PrivateError says that a registry is at an address which the user must allow first.
type PrivateError struct{ Host string }

func (e PrivateError) Error() string { return e.Host + " is at a private or special address" }

// Network returns the range to allow, or a placeholder for it if the host is a name.
func (e PrivateError) Network() string {
	if address, err := netip.ParseAddr(e.Host); err == nil {
		return netip.PrefixFrom(address, address.BitLen()).String()
	}
	return "CIDR"
}

// RegistryBase reads a registry's URL as a user gives it: its base, or its search endpoint.
func RegistryBase(text string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "":
		return "", errors.New("not a URL such as https://registry.example/api")
	case u.User != nil || u.RawQuery != "":
		return "", errors.New("give the base URL, with no password or query")
	}
	return registry.Base(evidence.Resolve(u.String(), "")), nil
}

// Registry tests the API at a base URL. An error is a PrivateError, or a fault on our side.
func Registry(ctx context.Context, web *fetch.Client, policy *fetch.Policy, base string) (*RegistryReport, error) {
	policy.AllowLoopback(base)
	session := web.Session(ctx, policy)
	defer session.Close()
	t := tester{RegistryReport: &RegistryReport{Registry: base, Asked: Asked{}}, api: &registryClient{Session: session, Base: base}}
	t.run()
	if err := session.Err(); err != nil {
		return nil, err
	}
	first := &t.api.Fetches[0]
	if first.Failure == evidence.ForbiddenAddress && !first.Answered() {
		return nil, PrivateError{evidence.Host(base)}
	}
	if err := unsentByOurFault(first); err != nil {
		return nil, err
	}
	for i := range t.api.Fetches {
		t.Asked.fetch(&t.api.Fetches[i])
	}
	t.finish()
	return t.RegistryReport, nil
}

// WriteText writes the report for a terminal.
func (r *RegistryReport) WriteText(w io.Writer) error {
	var out terminal
	out.line(0, "The registry at %s: %s.", r.Registry, r.summary())
	r.writeFirst(&out)
	out.section("Tests")
	grades := [results.GradeCount]string{"skipped", "passed", "failed", "cannot tell"}
	for _, test := range r.Tests {
		out.labelled(1, fmt.Sprintf("%-16s  %-11s  ", test.Name, grades[test.Grade]), test.Detail)
	}
	r.writeProblems(&out)
	r.Asked.write(&out)
	_, err := out.WriteTo(w)
	return err
}
