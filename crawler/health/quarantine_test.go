package health

import (
	"context"
	"errors"
	"net/netip"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

var errDown = errors.New("down")

// fakeControls pass until told otherwise.
type fakeControls struct {
	down, falseDenials, unproven, listEnded atomic.Bool
	checks                                  atomic.Int32
}

func failsIf(flag *atomic.Bool) error {
	if flag.Load() {
		return errDown
	}
	return nil
}

func (f *fakeControls) Check(context.Context) error { f.checks.Add(1); return failsIf(&f.down) }
func (f *fakeControls) audit(context.Context) error { return failsIf(&f.falseDenials) }
func (f *fakeControls) Proven() bool                { return !f.unproven.Load() }

func inQuarantine(t *testing.T, test func(*testing.T, *fakeControls, func(evidence.Reason) <-chan error)) {
	synctest.Test(t, func(t *testing.T) {
		controls := new(fakeControls)
		ctx, end := context.WithCancelCause(t.Context())
		q := newQuarantine(ctx, end, controls, func() activity {
			return activity{busy: !controls.listEnded.Load(), listEnded: controls.listEnded.Load()}
		})
		test(t, controls, func(failure evidence.Reason) <-chan error {
			f := &evidence.Fetch{Hops: []evidence.Hop{{Address: netip.MustParseAddr("192.0.2.1")}}, Failure: failure}
			if failure == evidence.NoReason {
				f.Hops[0].Status = 404
			}
			verdict, start := make(chan error, 1), time.Now()
			go func() {
				verdict <- q.hold(t.Context(), summarize([]evidence.Try{{Robots: f}}), true, start)
			}()
			return verdict
		})
	})
}

func TestALaterSuccessClearsAFailureWithoutACheck(t *testing.T) {
	inQuarantine(t, func(t *testing.T, controls *fakeControls, confirm func(evidence.Reason) <-chan error) {
		refused := confirm(evidence.Refused)
		if time.Sleep(failurePatience / 2); len(refused) > 0 {
			t.Fatal("a failure was believed with no sign of the network after it")
		}
		if err := errors.Join(<-confirm(evidence.NoReason), <-refused); err != nil || controls.checks.Load() > 0 {
			t.Errorf("%v, after %d checks", err, controls.checks.Load())
		}
	})
}

func TestAFailureOfDNSNeedsACheckThatNoCacheCanPass(t *testing.T) {
	inQuarantine(t, func(t *testing.T, controls *fakeControls, confirm func(evidence.Reason) <-chan error) {
		controls.down.Store(true)
		failed := confirm(evidence.DNSServfail)
		time.Sleep(time.Millisecond)
		if fine, err := <-confirm(evidence.NoReason), <-failed; fine != nil || !errors.Is(err, errDown) {
			t.Errorf("the site that answered gave %v, and the failure %v", fine, err)
		}
	})
}

func TestAFailedAuditVoidsEvenATryWithoutAFailure(t *testing.T) {
	inQuarantine(t, func(t *testing.T, controls *fakeControls, confirm func(evidence.Reason) <-chan error) {
		controls.falseDenials.Store(true)
		if err := <-confirm(evidence.NoReason); !errors.Is(err, errDown) {
			t.Errorf("got %v", err)
		}
	})
}

func TestWithoutAnyConnectionOnlyAShortListIsBelieved(t *testing.T) {
	for hosts, portal := range map[int]bool{fewestHosts - 1: false, fewestHosts: true} {
		inQuarantine(t, func(t *testing.T, controls *fakeControls, confirm func(evidence.Reason) <-chan error) {
			controls.unproven.Store(true)
			var last <-chan error
			for range hosts {
				last = confirm(evidence.CertUntrusted)
			}
			if time.Sleep(time.Minute); len(last) > 0 {
				t.Fatal("judged before the list had ended")
			}
			controls.listEnded.Store(true)
			if err := <-last; errors.Is(err, ErrNetwork) != portal || !portal && err != nil {
				t.Errorf("%d hosts gave %v", hosts, err)
			}
		})
	}
}
