package fetch

import (
	"crypto/x509"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func isAny(err error, targets []error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

// reasonOf names a failure on the network, and gives otherwise for one in the protocol above it.
func reasonOf(err error, otherwise evidence.Reason) evidence.Reason {
	switch {
	case isTimeout(err):
		return evidence.Timeout
	case errors.Is(err, errRefused):
		return evidence.Refused
	case isAny(err, unreachableErrors):
		return evidence.Unreachable
	case isAny(err, resetErrors), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return evidence.Reset
	default:
		return otherwise
	}
}

// certificateError marks a handshake that failed because we rejected the certificate.
type certificateError struct {
	error
	sent []*x509.Certificate
}

func (e certificateError) Unwrap() error { return e.error }

func handshakeReason(err error) evidence.Reason {
	rejected, ok := errors.AsType[certificateError](err)
	if !ok {
		return reasonOf(err, evidence.TLSFailed)
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](rejected.error); ok && invalid.Reason == x509.Expired {
		return evidence.CertExpired
	}
	if errors.As(rejected.error, new(x509.HostnameError)) {
		return evidence.CertName
	}
	return evidence.CertUntrusted
}

// DNSReason names a resolver's failure as a row does.
func DNSReason(failure resolver.Failure) evidence.Reason {
	return [...]evidence.Reason{
		resolver.NoFailure:     evidence.NoReason,
		resolver.NoSuchName:    evidence.NXDomain,
		resolver.ServerFailure: evidence.DNSServfail,
		resolver.Timeout:       evidence.DNSTimeout,
		resolver.Refused:       evidence.DNSRefused,
		resolver.Filtered:      evidence.DNSFiltered,
		resolver.Malformed:     evidence.DNSMalformed,
	}[failure]
}
