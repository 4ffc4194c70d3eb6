package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Listed counts the domains that the list itself names, in a run that also guessed subdomains. A
// domain publishes if it does, or a name guessed below it.
type Listed struct {
	Statuses Statuses `json:"statuses"`
	Adoption Share    `json:"adoption"`
	// Guessed counts the other names probed, and GuessedServing those that publish.
	Guessed        int `json:"guessed"`
	GuessedServing int `json:"guessed_serving"`
}

// listRole says why a name is on a run's list.
type listRole uint8

const (
	roleListed listRole = iota
	// roleGuess was guessed below the last name of roleListed.
	roleGuess
	// roleAlsoListed is listed, and stands among the guesses below an earlier name.
	roleAlsoListed
	// roleOrphan is a guess whose listed name a partial run has not probed.
	roleOrphan
)

func (r listRole) guessed() bool { return r == roleGuess || r == roleOrphan }

// listedTally counts the listed domains by rank band.
type listedTally struct {
	guesses    domains.Guesses
	alsoListed map[string]bool
	// parent is the name below which the next guesses stand, and next the ordinal after the last row's.
	parent string
	next   uint32

	bands                   [domains.BandCount]bandCounts
	guessed, guessedServing int
	// last is the latest listed domain, which a guess may yet make a publisher.
	last struct {
		band   *bandCounts
		status results.Status
		seen   visibility
	}
}

type bandCounts struct {
	statuses results.Tally
	adoption ratio
}

func (t *listedTally) load(list *results.List, bodies BodySource) (err error) {
	if t.guesses, err = domains.ParseGuesses(list.Subdomains()); err != nil || list.AlsoListed.IsZero() {
		return err
	}
	found, err := bodies(slices.Values([]evidence.Digest{list.AlsoListed}))
	if err == nil && found[list.AlsoListed] == nil {
		err = fmt.Errorf("the list lacks the body %s", list.AlsoListed)
	}
	t.alsoListed = map[string]bool{}
	for name := range strings.FieldsSeq(string(found[list.AlsoListed])) {
		t.alsoListed[name] = true
	}
	return err
}

func (t *listedTally) roleOf(row *results.Row) listRole {
	if len(t.guesses) == 0 {
		return roleListed
	}
	afterGap := row.Ordinal != t.next
	t.next = row.Ordinal + 1
	switch parent := t.guesses.Parent(row.Domain); {
	case t.alsoListed[row.Domain]:
		return roleAlsoListed
	case t.parent != "" && t.guesses.Below(t.parent, row.Domain) && t.last.band != nil:
		return roleGuess
	case t.guesses.Below(parent, row.Domain) && (afterGap || parent == t.parent):
		t.parent, t.last.band = parent, nil
		return roleOrphan
	default:
		t.parent = parent
		return roleListed
	}
}

func (t *listedTally) add(row *results.Row, seen visibility) listRole {
	role := t.roleOf(row)
	if !role.guessed() {
		band := &t.bands[domains.BandOf(row.Rank)]
		band.statuses[row.Status]++
		band.adoption.see(seen)
		if role == roleListed {
			t.last.band, t.last.status, t.last.seen = band, row.Status, seen
		}
		return role
	}
	t.guessed++
	if row.Status != results.StatusServing {
		return role
	}
	t.guessedServing++
	if last := &t.last; role == roleGuess && last.status != results.StatusServing {
		last.band.statuses[last.status]--
		last.status = results.StatusServing
		last.band.statuses[last.status]++
		if last.seen == absent {
			last.band.adoption.count++
		}
	}
	return role
}

func (t *listedTally) fill(r *Report) {
	var all bandCounts
	for _, band := range t.bands {
		for status, n := range band.statuses {
			all.statuses[status] += n
		}
		all.adoption.count, all.adoption.of = all.adoption.count+band.adoption.count, all.adoption.of+band.adoption.of
	}
	if len(t.guesses) > 0 {
		r.Listed = &Listed{statusesOf(all.statuses), all.adoption.share(), t.guessed, t.guessedServing}
	}
	if r.Run.List.Frame != nil && all.statuses.Total() > 0 {
		r.FrameEstimate = estimateFrame(r.Run.List.Frame, &t.bands, &all)
	}
	r.UnseenBounds = unseenBounds(&r.Run.List, &t.bands, &all)
}

// counted returns the statuses and the share that the headline speaks of.
func (r *Report) counted() (Statuses, Share) {
	if r.Listed != nil {
		return r.Listed.Statuses, r.Listed.Adoption
	}
	return r.AllRoutes.Statuses, r.AllRoutes.Adoption
}

func (s Statuses) total() int { return s.Serving + s.NotServing + s.Unknown + s.NoSite + s.OptedOut }
