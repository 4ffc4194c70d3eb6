package health

import "github.com/ardprobe/ardprobe/results/evidence"

// failureSummary holds those failures of a round that a fault on our side could have caused.
type failureSummary struct {
	// failed says that the try met a failure which a fault on our side could explain.
	answered, failed, dnsFailed, connectionFailed bool
	// dialFailure is why the domain's own host, which has an address, gave no answer.
	dialFailure evidence.Reason
}

func summarize(round []evidence.Try) (s failureSummary) {
	for i := range round {
		for _, f := range round[i].Fetches() {
			s.note(f.Failure)
		}
	}
	try := &round[0]
	for _, name := range try.DNS {
		for _, query := range name.Queries {
			if query.Failure != evidence.NXDomain {
				s.note(query.Failure)
			}
		}
	}
	for _, f := range []*evidence.Fetch{try.Robots, try.ARDJSON} {
		// A portal's resolver gives every name a private address.
		if f != nil && !f.Answered() && (f.Last().Address.IsValid() || f.Failure == evidence.ForbiddenAddress) {
			s.dialFailure = f.Failure
		}
		s.answered = s.answered || f != nil && f.Answered()
	}
	return s
}

func (s *failureSummary) note(failure evidence.Reason) {
	switch failure {
	case evidence.NoReason, evidence.BadURL, evidence.Excluded, evidence.RobotsDisallow, evidence.RetryAfter,
		evidence.TooLarge, evidence.TooManyRedirects, evidence.TooManyPointers, evidence.BadEncoding:
	case evidence.DNSServfail, evidence.DNSTimeout, evidence.DNSRefused, evidence.DNSFiltered:
		s.failed, s.dnsFailed = true, true
	default:
		s.failed, s.connectionFailed = true, s.connectionFailed || isConnectionFailure(failure)
	}
}

// isConnectionFailure reports whether a bad link could cause the failure.
func isConnectionFailure(failure evidence.Reason) bool {
	switch failure {
	case evidence.Refused, evidence.Unreachable, evidence.Timeout, evidence.Reset, evidence.CutBody, evidence.TLSFailed:
		return true
	default:
		return false
	}
}
