package results_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func secondLook(try evidence.Try, origin evidence.Origin) evidence.Try {
	try.SecondLook, try.Origin = 1, origin
	return try
}

func TestASecondLookCountsOnlyForWhatItSaw(t *testing.T) {
	refused, denied, servfail := alike(failed(evidence.Refused)), alike(failed(evidence.NXDomain)), alike(failed(evidence.DNSServfail))
	port80 := alike(answered(200))
	port80.Origin, port80.ARDJSON, port80.AICatalog = "http://a.test", nil, nil
	noSite, noHTTPS := []evidence.Try{refused, refused}, []evidence.Try{refused, port80, refused}
	for name, c := range map[string]struct {
		first  []evidence.Try
		later  *evidence.Fetch
		status results.Status
		reason evidence.Reason
	}{
		"refused, then seen":          {noSite, answered(404), results.StatusNotServing, 404},
		"refused, then silent":        {noSite, failed(evidence.Timeout), results.StatusNoSite, evidence.Refused},
		"refused, then not resolved":  {noSite, failed(evidence.DNSServfail), results.StatusNoSite, evidence.Refused},
		"refused, then a server":      {noSite, failed(evidence.CertExpired), results.StatusUnknown, evidence.CertExpired},
		"denied, then seen":           {[]evidence.Try{denied}, answered(404), results.StatusNotServing, 404},
		"denied, then an address":     {[]evidence.Try{denied}, failed(evidence.Refused), results.StatusUnknown, evidence.Refused},
		"denied, then not resolved":   {[]evidence.Try{denied}, failed(evidence.DNSServfail), results.StatusNoSite, evidence.NXDomain},
		"unseen, then denied once":    {[]evidence.Try{servfail}, failed(evidence.NXDomain), results.StatusUnknown, evidence.DNSServfail},
		"no HTTPS, then seen":         {noHTTPS, answered(404), results.StatusNotServing, 404},
		"no HTTPS, then silent":       {noHTTPS, failed(evidence.Timeout), results.StatusNotServing, evidence.NoHTTPS},
		"no HTTPS, then not resolved": {noHTTPS, failed(evidence.DNSServfail), results.StatusNotServing, evidence.NoHTTPS},
	} {
		tries := append(slices.Clone(c.first), secondLook(alike(c.later), evidence.Listed))
		if !c.later.Answered() {
			tries = append(tries, secondLook(servfail, "https://www.a.test"))
		}
		row, err := results.Judge(&evidence.Observation{Domain: "a.test", Tries: tries}, results.Full, nil)
		if err != nil || row.Row.Status != c.status || row.Row.Reasons[evidence.ARDJSON] != c.reason {
			t.Errorf("%s: %s for %s, want %s for %s (%v)", name, row.Row.Status, row.Row.Reasons[evidence.ARDJSON], c.status, c.reason, err)
		}
	}
}

func TestWhoMayBeAskedAgain(t *testing.T) {
	busy := func(seconds int) evidence.Try {
		f := answered(429)
		f.Hops[0].RetryAfter = seconds
		return alike(f)
	}
	throttled, mixed := alike(answered(403)), alike(failed(evidence.Timeout))
	throttled.Throttled, mixed.Home = true, answered(403)
	for name, c := range map[string]struct {
		try    evidence.Try
		reason evidence.Reason
		wait   time.Duration
	}{
		"seen":                  {try: alike(answered(404))},
		"robots.txt":            {try: alike(failed(evidence.RobotsDisallow))},
		"excluded":              {try: alike(failed(evidence.Excluded))},
		"opted out":             {try: evidence.Try{OptedOut: true}},
		"forbidden":             {try: alike(answered(403))},
		"forbidden at one path": {try: mixed},
		"busy for a day":        {try: busy(86400)},
		"busy for a moment":     {busy(30), 429, 30 * time.Second},
		"busy for a minute":     {busy(60), 429, time.Minute},
		"busy for longer":       {try: busy(61)},
		"throttled":             {throttled, 403, 0},
		"denied":                {alike(failed(evidence.NXDomain)), evidence.NXDomain, 0},
	} {
		row := builder{}.judge(t, c.try)
		if doubt, wait := results.SecondLookAt(&row, &evidence.Observation{Tries: []evidence.Try{c.try}}); doubt.Reason != c.reason || wait != c.wait {
			t.Errorf("%s: the doubt %q after %s, want %q after %s", name, doubt.Reason, wait, c.reason, c.wait)
		}
	}
}
