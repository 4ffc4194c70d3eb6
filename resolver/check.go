package resolver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/miekg/dns"
)

// checkTimeout is short, so that a missing network is reported within seconds.
const checkTimeout = 4 * time.Second

// Working returns the servers that can resolve names just now. If there is none, the error says why.
func Working(ctx context.Context, servers []netip.AddrPort) ([]netip.AddrPort, error) {
	checks := make([]chan error, len(servers))
	for i, server := range servers {
		checks[i] = make(chan error, 1)
		go func() { checks[i] <- check(ctx, server) }()
	}
	var working []netip.AddrPort
	var faults []error
	for i, server := range servers {
		if err := <-checks[i]; err != nil {
			faults = append(faults, fmt.Errorf("the resolver %s %w", server, err))
		} else {
			working = append(working, server)
		}
	}
	if len(working) > 0 {
		return working, nil
	}
	return nil, fmt.Errorf("%w: %w", ErrNoServer, errors.Join(faults...))
}

func check(ctx context.Context, server netip.AddrPort) error {
	r := New([]netip.AddrPort{server}, checkTimeout)
	defer r.Close()
	// Some servers that are cut off say that no name exists, so one that surely does must be answered too.
	answers, err := r.Ask(ctx, Uncached(), Question{".", dns.TypeNS})
	madeUp, root := answers[0], answers[1]
	if err == nil && madeUp.Failure.Conclusive() && len(root.Records) == 0 {
		// Some home routers refuse NS queries.
		answers, err = r.Ask(ctx, Question{"a.root-servers.net", dns.TypeA})
		root = answers[0]
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot be asked: %w", err)
	case madeUp.Failure == Timeout:
		return errors.New("does not answer")
	case !madeUp.Failure.Conclusive():
		return errors.New("answers with errors")
	case len(root.Records) == 0:
		return errors.New("does not know the root servers")
	default:
		return r.audit(ctx, r.servers[0])
	}
}

const uncachedZone = "com"

// Uncached returns a question that only a server which reaches the internet can answer.
func Uncached() Question { return Question{MadeUpLabel() + "." + uncachedZone, dns.TypeA} }

// MadeUpLabel returns a label that nobody has published and no cache holds.
func MadeUpLabel() string { return "ardprobe-" + strings.ToLower(rand.Text()[:16]) }
