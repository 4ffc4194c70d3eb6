package health

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/internal/pace"
)

const (
	// A failure waits for one control for each failure that is waiting, up to calmControls. Once a control
	// has failed, it waits for a whole window of them.
	calmControls, window = 8, 16
	calmSpacing          = 125 * time.Millisecond
	// historySize controls tell how often a request fails through our fault. Fewer than fewestFailed
	// failures among them can be the canaries' own.
	historySize, fewestFailed = 64, 3
	// Tries are slowed when more controls of a window fail than chance explains, given a loss of at least
	// bearableLoss. The new rate is slowDown times the rate that got through.
	bearableLoss, slowDown = 0.08, 0.7
	// A loss that is still there after futileCuts cuts does not come from our pace.
	futileCuts   = 3
	longestBlock = 8 * time.Second
	// Failures that a repeat cures are trouble at the first of these shares of the successes, and overload
	// at the second. They show what controls miss, as when only bursts fail.
	fewestCured, commonlyCured, mostlyCured = 8, 0.05, 0.3
	// After trouble, every failure has at least troubledChance of being ours, for troubledFor.
	troubledFor, troubledChance = time.Minute, 0.05
	// chanceBeforeCut is for a failure in a try that began before a cut. It and maxChance are below 1, so that a
	// site that always fails is believed in the end, however bad the network.
	chanceBeforeCut, maxChance = 0.4, 0.7
)

// outcome is what came of a control.
type outcome uint8

const (
	// notMade says nothing of the scope, as when the canary's name did not resolve.
	notMade outcome = iota
	passed
	// late shows a queue or a lost packet. It calls for a lower pace, but a few do not make a timeout ours.
	late
	failed
)

type controlResult struct {
	outcome
	retryAfter time.Duration
}

type outcomes []outcome

// count returns how many are at least that bad.
func (o outcomes) count(least outcome) (n int) {
	for _, one := range o {
		if one >= least {
			n++
		}
	}
	return n
}

// share is that of the controls which did not pass.
func (o outcomes) share() float64 { return float64(o.count(late)) / float64(max(1, len(o))) }

func (o outcomes) last(n int) outcomes { return o[max(0, len(o)-n):] }

// faultScope is something that many tries share, and that can fail them all: our link, or one provider. While
// tries fail there, it sends controls, which are similar requests to sites known to work. From those it
// tells the chance that a failure was ours, and slows the tries down if their pace is the cause.
type faultScope struct {
	*limiter
	life    context.Context
	control func(context.Context) controlResult
	// slowed is told of each new limit. shortestPause comes before it.
	slowed        func(rate float64, pause time.Duration)
	shortestPause time.Duration

	mu       sync.Mutex
	pending  []*pendingFailure
	sending  bool
	inFlight int
	sentAt   time.Time
	// history holds the controls since the last cut.
	history           outcomes
	failures, cured   meter
	cutAt, troubledAt time.Time
	// blockedAt is set while no control passes. Then no try starts, and controls go one by one, a pause apart.
	blockedAt, pausedUntil time.Time
	pause                  time.Duration
	// afterCuts holds the first controls after each of the latest cuts, unless one of those helped.
	afterCuts      outcomes
	cuts           int
	paceBeforeCuts float64
	// background is the share of controls that fail at any pace.
	background float64
}

// pendingFailure is a failure that waits for controls.
type pendingFailure struct {
	at       time.Time
	controls int
	// chance is given the chance that the failure was our own.
	chance chan float64
}

// suspect takes note of a failure in a try that began at start.
func (s *faultScope) suspect(start time.Time) <-chan float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures.add()
	x := &pendingFailure{at: time.Now(), chance: make(chan float64, 1)}
	if start.Before(s.cutAt) || !s.blockedAt.IsZero() {
		x.chance <- chanceBeforeCut
		return x.chance
	}
	s.pending = append(s.pending, x)
	// Failures set controls off, so that those meet the same bursts.
	s.sendControl(1)
	if !s.sending {
		s.sending = true
		go s.keepSending()
	}
	return x.chance
}

// suspectUnlessBusy has a control sent for a sign of trouble that is no failure.
func (s *faultScope) suspectUnlessBusy() {
	s.mu.Lock()
	busy := len(s.pending) >= calmControls
	s.mu.Unlock()
	if !busy {
		s.suspect(time.Now())
	}
}

// keepSending sends the controls that no new failure sets off.
func (s *faultScope) keepSending() {
	for more := true; more && pace.Sleep(s.life, calmSpacing/8) == nil; {
		s.mu.Lock()
		s.sendControl(1.5)
		s.sending = len(s.pending) > 0 || !s.blockedAt.IsZero()
		more = s.sending
		s.mu.Unlock()
	}
}

// sendControl sends one if it is needed, and that many spacings have passed since the last.
func (s *faultScope) sendControl(spacings float64) {
	needed, spacing := s.controlsNeeded(), calmSpacing
	if needed == window || time.Since(s.troubledAt) < troubledFor {
		// Controls must not be what overloads a slow scope.
		spacing = max(calmSpacing/2, min(4*calmSpacing, time.Duration(float64(4*time.Second)/s.limit())))
	}
	if !s.blockedAt.IsZero() {
		needed = min(1, int(s.waiting.Load()))
	}
	if now := time.Now(); s.inFlight < needed && now.After(s.pausedUntil) && now.Sub(s.sentAt).Seconds() >= spacings*spacing.Seconds() {
		s.inFlight, s.sentAt = s.inFlight+1, now
		go func() { s.note(now, s.control(s.life)) }()
	}
}

func (s *faultScope) controlsNeeded() int {
	if len(s.pending) > 0 && s.background == 0 && s.history.last(window).count(late) > 0 {
		return window
	}
	return min(calmControls, len(s.pending))
}

func (s *faultScope) note(sentAt time.Time, result controlResult) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight--
	switch {
	case sentAt.Before(s.cutAt):
		// It says nothing of the new pace.
	case !s.blockedAt.IsZero() && result.outcome == failed:
		s.pause = min(2*s.pause, longestBlock)
		s.cutRate(math.Inf(1), max(s.pause, result.retryAfter))
	case !s.blockedAt.IsZero():
		s.unblock()
	default:
		if result.outcome != notMade {
			s.history = append(s.history.last(historySize-1), result.outcome)
			s.learnBackground(result.outcome)
			s.cutIfOverloaded(result.retryAfter)
		}
		s.resolve(sentAt)
	}
}

// learnBackground measures the loss that cuts of the rate do not cure, and undoes those cuts.
func (s *faultScope) learnBackground(latest outcome) {
	switch {
	case len(s.history) == historySize && s.history.share() < s.background/3:
		s.background = 0
	case len(s.history) == historySize && s.background > 0:
		s.background += (min(s.history.share(), chanceBeforeCut) - s.background) / window
	case s.cuts == 0 || len(s.history) > calmControls:
	case len(s.history) == calmControls && s.history.count(late) == 0:
		s.cuts, s.afterCuts = 0, nil
	default:
		s.afterCuts = append(s.afterCuts.last(futileCuts*calmControls), latest)
		if s.cuts >= futileCuts && len(s.history) == calmControls {
			s.background, s.cuts, s.afterCuts = s.afterCuts.share(), 0, nil
			s.restore(s.paceBeforeCuts)
		}
	}
}

// cutIfOverloaded slows the tries down if the latest controls call for it.
func (s *faultScope) cutIfOverloaded(retryAfter time.Duration) {
	if s.history.count(failed) >= fewestFailed {
		s.troubledAt = time.Now()
	}
	latest := s.history.last(window)
	n, loss := float64(len(latest)), max(s.background, bearableLoss)
	byChance := max(fewestFailed, min(window-1, n*loss+3*math.Sqrt(n*loss*(1-loss))+0.5))
	if float64(latest.count(late)) <= byChance {
		return
	}
	if s.cuts++; s.cuts == 1 {
		s.paceBeforeCuts = s.pace()
	}
	// A queue has built up, which says that the pace is too high but not by how much.
	if latest.count(failed) == 0 {
		s.cutRate(s.pace()*slowDown*slowDown, 0)
		return
	}
	if latest.share() == 1 {
		s.blockedAt, s.pause, s.cuts, s.afterCuts, s.background = time.Now(), time.Second, 0, nil, 0
		s.setClosed(true)
	}
	s.cutRate(s.pace()*max(1-latest.share(), 0.3)*slowDown, max(s.shortestPause, retryAfter))
}

// noteCured counts a failure, in a try that began at start, which the next try did not meet.
func (s *faultScope) noteCured(start time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if start.Before(s.cutAt) {
		return
	}
	s.cured.add()
	switch share := s.curedShare(); {
	case share > mostlyCured && s.background == 0 && s.history.share() < bearableLoss:
		s.cutRate(s.successRate()*slowDown, s.shortestPause)
	case share > commonlyCured:
		s.troubledAt = time.Now()
	}
}

func (s *faultScope) successRate() float64 {
	return max(s.pace()-s.failures.count()/rateMemory.Seconds(), s.cured.count()/rateMemory.Seconds())
}

func (s *faultScope) curedShare() float64 {
	if s.cured.count() < fewestCured {
		return 0
	}
	return s.cured.count() / rateMemory.Seconds() / s.successRate()
}

func (s *faultScope) cutRate(rate float64, pause time.Duration) {
	s.slowed(s.slowTo(rate, pause), pause)
}

// slowTo lowers the limit and returns it. Any failure of a try begun before now may then be ours.
func (s *faultScope) slowTo(rate float64, pause time.Duration) float64 {
	s.cutAt, s.history, s.cured = time.Now(), nil, meter{}
	s.troubledAt = s.cutAt
	if s.cutAt.Add(pause).After(s.pausedUntil) {
		s.pausedUntil = s.cutAt.Add(pause)
	}
	for _, x := range s.pending {
		x.chance <- chanceBeforeCut
	}
	s.pending = nil
	return s.lower(rate, pause)
}

func (s *faultScope) unblock() {
	s.blockedAt = time.Time{}
	s.setClosed(false)
}

// resolve counts a control for the failures that came before it, and answers those that have had enough.
func (s *faultScope) resolve(sentAt time.Time) {
	chance, needed := 0.0, s.controlsNeeded()
	if time.Since(s.troubledAt) < troubledFor {
		chance = min(maxChance, max(troubledChance, s.curedShare(), s.history.share()))
	}
	s.pending = slices.DeleteFunc(s.pending, func(x *pendingFailure) bool {
		if !sentAt.Before(x.at) {
			x.controls++
		}
		if x.controls < needed {
			return false
		}
		x.chance <- chance
		return true
	})
}
