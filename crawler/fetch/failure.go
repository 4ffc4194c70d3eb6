package fetch

import (
	"crypto/x509"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results"
)

func isAny(err error, targets []error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

// reasonOf names a failure on the network, and gives otherwise for one in the protocol above it.
func reasonOf(err error, otherwise results.Reason) results.Reason {
	switch {
	case isTimeout(err):
		return results.Timeout
	case errors.Is(err, errRefused):
		return results.Refused
	case isAny(err, unreachableErrors):
		return results.Unreachable
	case isAny(err, resetErrors), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return results.Reset
	default:
		return otherwise
	}
}

// certificateError marks a handshake that failed because we rejected the certificate.
type certificateError struct{ error }

func handshakeReason(err error) results.Reason {
	rejected, ok := errors.AsType[certificateError](err)
	if !ok {
		return reasonOf(err, results.TLSFailed)
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](rejected.error); ok && invalid.Reason == x509.Expired {
		return results.CertExpired
	}
	if errors.As(rejected.error, new(x509.HostnameError)) {
		return results.CertName
	}
	return results.CertUntrusted
}

// DNSReason names a resolver's failure as a row does.
func DNSReason(failure resolver.Failure) results.Reason {
	return [...]results.Reason{
		resolver.NoFailure:     results.NoReason,
		resolver.NoSuchName:    results.NXDomain,
		resolver.ServerFailure: results.DNSServfail,
		resolver.Timeout:       results.DNSTimeout,
		resolver.Refused:       results.DNSRefused,
		resolver.Filtered:      results.DNSFiltered,
		resolver.Malformed:     results.DNSMalformed,
	}[failure]
}
