package worker

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	watchEvery = 100 * time.Millisecond
	// A failure waits this long for other domains to show that the network is up, before we ask.
	suspectPatience = time.Second
	// quietPatience is how long tries may go on with no sign of a network before we ask.
	quietPatience = 3 * time.Second
	// sleepGap between two ticks means that the machine slept, or the process was stopped.
	sleepGap = 5 * time.Second
	// With no verified connection to this many hosts, or to all of a list that has fewestHosts, the
	// fault is taken to be ours.
	portalHosts, fewestHosts = 100, 20
)

var errSlept = errors.New("this machine was asleep")

// watch holds back each try that met a failure until the network is seen to work after it, and ends
// the shift if it does not.
type watch struct {
	shift *shift
	// awakeAt is by the wall clock, since the monotonic one may stand still during sleep.
	awakeAt atomic.Int64

	mu       sync.Mutex
	suspects []suspect
	// webProof is the start of the latest try or check that resolved a name and verified a
	// connection. dnsProof is the start of the latest check, which no cache can have answered.
	webProof, dnsProof time.Time
	// unproven counts the failures of the hosts dialled before any connection was verified.
	unproven map[evidence.Reason]int
	// workAt is when the shift last took a message.
	workAt time.Time
}

type suspect struct {
	job     *job
	endedAt time.Time
	dns     bool
}

func newWatch(s *shift) *watch {
	w := &watch{shift: s, unproven: map[evidence.Reason]int{}, webProof: time.Now()}
	w.awakeAt.Store(time.Now().UnixNano())
	return w
}

// trusts reports whether the job's last try can be used at once. If not, the watch takes the job.
func (w *watch) trusts(j *job, start time.Time) bool {
	signs := signsOf(j.lastTry())
	w.mu.Lock()
	defer w.mu.Unlock()
	if signs.answered && start.After(w.webProof) {
		w.webProof = start
	}
	if signs.dialFailure != evidence.NoReason && len(j.visit.Tries) == 1 {
		w.unproven[signs.dialFailure]++
	}
	if signs.doubtful {
		w.suspects = append(w.suspects, suspect{j, time.Now(), signs.dnsFailed})
	}
	return !signs.doubtful
}

// signs are what a try says about our own side.
type signs struct {
	answered, doubtful, dnsFailed bool
	// dialFailure is why the domain's own host, which has an address, gave no answer.
	dialFailure evidence.Reason
}

func signsOf(try *evidence.Try) (s signs) {
	for _, f := range try.Fetches() {
		s.note(f.Failure)
	}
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

func (s *signs) note(failure evidence.Reason) {
	switch failure {
	case evidence.NoReason, evidence.BadURL, evidence.Excluded, evidence.RobotsDisallow, evidence.RetryAfter,
		evidence.TooLarge, evidence.TooManyRedirects, evidence.TooManyPointers, evidence.BadEncoding:
	case evidence.DNSServfail, evidence.DNSTimeout, evidence.DNSRefused, evidence.DNSFiltered:
		s.doubtful, s.dnsFailed = true, true
	default:
		s.doubtful = true
	}
}

func (w *watch) noticeSleep() {
	for pace.Sleep(w.shift.ctx, time.Second) == nil && w.awake() {
		w.awakeAt.Store(time.Now().UnixNano())
	}
}

func (w *watch) awake() bool {
	if time.Since(time.Unix(0, w.awakeAt.Load())) > sleepGap {
		w.shift.end(errSlept)
	}
	return w.shift.ctx.Err() == nil
}

func (w *watch) run() {
	for pace.Sleep(w.shift.ctx, watchEvery) == nil {
		if err := w.look(); err != nil {
			w.shift.end(err)
		}
	}
}

func (w *watch) look() error {
	idle := w.shift.drained.Load() && w.shift.slots.busy.Load() == 0
	proven := w.shift.network.proven()
	if proven {
		w.release()
	} else {
		idle = idle && w.nothingMoreDue()
		if err := w.portal(idle); err != nil {
			return w.unlessWitnessed(err)
		}
	}
	if !w.inDoubt(idle, proven) {
		return nil
	}
	start := time.Now()
	if err := w.shift.network.check(w.shift.ctx); err != nil {
		return err
	}
	w.mu.Lock()
	w.webProof, w.dnsProof = start, start
	w.mu.Unlock()
	// Without any verified connection, only a list too short to judge by is taken at its word.
	if proven || idle {
		w.release()
	}
	return nil
}

func (w *watch) noteWork() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.workAt = time.Now()
}

// nothingMoreDue tells the end of a list from a lull, after which deferred domains come back or other
// workers name witnesses.
func (w *watch) nothingMoreDue() bool {
	plan := w.shift.latest.Load()
	var lull time.Duration
	if len(plan.Workers) > 1 {
		lull = 3 * wire.Beat
	}
	if w.shift.deferred.Load() {
		lull = 3*wire.Beat + time.Duration(2*float64(time.Second)/plan.Share().PerAddress)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Since(w.workAt) > lull
}

// unlessWitnessed drops the verdict if this worker reaches a site that another has: it was then
// merely dealt a stretch of dead ones.
func (w *watch) unlessWitnessed(verdict error) error {
	if network := w.shift.network; network.hasWitnesses() && network.check(w.shift.ctx) == nil && network.proven() {
		return nil
	}
	return verdict
}

func (w *watch) inDoubt(idle, proven bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.suspects) > 0 && (idle || proven && time.Since(w.suspects[0].endedAt) > suspectPatience) {
		return true
	}
	return w.shift.slots.busy.Load() > 0 && time.Since(w.webProof) > quietPatience
}

func (w *watch) release() {
	var cleared []*job
	w.mu.Lock()
	w.suspects = slices.DeleteFunc(w.suspects, func(s suspect) bool {
		proved := w.webProof.After(s.endedAt) && (!s.dns || w.dnsProof.After(s.endedAt))
		if proved {
			cleared = append(cleared, s.job)
		}
		return proved
	})
	w.mu.Unlock()
	for _, j := range cleared {
		if w.awake() {
			w.shift.advance(j)
		}
	}
}

// portal returns an error if every site looks dead.
func (w *watch) portal(listEnded bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	dialled, commonest := 0, evidence.NoReason
	for reason, count := range w.unproven {
		if dialled += count; count > w.unproven[commonest] {
			commonest = reason
		}
	}
	if dialled < portalHosts && (!listEnded || dialled < fewestHosts) {
		return nil
	}
	return fmt.Errorf("%w: none of the first %d hosts gave a verified TLS connection (most: %s), so none of their rows was kept.\n%s",
		ErrNetwork, dialled, commonest, likelyCause(commonest))
}

func likelyCause(failure evidence.Reason) string {
	switch failure {
	case evidence.CertUntrusted, evidence.CertName, evidence.TLSFailed:
		return "Likely cause: a login portal or a firewall that opens TLS, or no root certificates on this machine (SSL_CERT_FILE names a file of them)"
	case evidence.CertExpired:
		return "Likely cause: this machine's clock is wrong"
	case evidence.ForbiddenAddress:
		return "Likely cause: a login portal whose resolver gives private addresses. If the sites really are private, name their range with --allow-net"
	default:
		return "Likely cause: a login portal, a firewall that blocks port 443 (--proxy goes through its proxy), or a proxy that refuses us"
	}
}
