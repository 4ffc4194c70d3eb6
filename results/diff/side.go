package diff

import (
	"context"
	"fmt"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/finds"
	"github.com/ardprobe/ardprobe/results/report"
)

// Side is one of the two counts: what OfRun or ReadReport returns.
type Side interface {
	about() about
	// read offers each domain that the side names to wanted, with its status over the method's
	// routes, and puts the state of those that are wanted into states.
	read(ctx context.Context, method results.Method, wanted func(string, results.Status) bool, states map[string]*State) error
	// entries returns those of a source, and whether they are all.
	entries(results.Source) (entries []report.Entry, whole bool, err error)
	// finds returns the publishers beyond the side's list, and readWithFinds is read with all the leads too.
	finds(context.Context) ([]finds.Find, error)
	readWithFinds(ctx context.Context, wanted func(string, results.Status) bool, states map[string]*State) error
}

type about struct {
	Count
	// run is nil for a file that is not ours.
	run       *results.Run
	userAgent string
	// caution says what is not known of the method of a file that is not ours.
	caution  string
	partial  bool
	rejudged bool
	// namesAll says that a domain which the side does not name is not on its list.
	namesAll bool
	// unnamed counts the unknown domains that a long report does not name, by all routes and by the paths.
	unnamed, unnamedByPaths int
}

func (a *about) unnamedUnknown(method results.Method) int {
	if method == results.Full {
		return a.unnamed
	}
	return a.unnamedByPaths
}

func cautions(old, now about, options Options) []string {
	all := []string{}
	add := func(applies bool, format string, args ...any) {
		if applies {
			all = append(all, fmt.Sprintf(format, args...))
		}
	}
	for _, side := range []about{old, now} {
		add(side.Simulated, "%s is simulated: it says nothing of the real web.", side.Name)
		add(side.caution != "", "%s", side.caution)
		add(side.partial, "%s is partial: a domain that it has not probed is undetermined.", side.Name)
		add(!side.partial && !side.namesAll, "%s names only its publishers, so it cannot say whether another domain was seen.", side.Name)
	}
	add(old.Method != now.Method, "The methods differ: %s, then %s. Only the two well-known paths are compared, each side by its own rule.", old.Method, now.Method)
	add(old.Date > now.Date, "The old count is dated after the new one.")
	ours := old.run != nil && now.run != nil
	otherList := old.Domains != now.Domains || ours && old.run.List.SHA256 != now.run.List.SHA256
	add(otherList && !options.Repeat, "The lists differ in names, order or ranks: %d domains, then %d. The totals cannot be compared, only the domains on both.", old.Domains, now.Domains)
	if ours {
		a, b := old.run.Settings, now.run.Settings
		add(old.run.Rules != now.run.Rules, "The rules differ: version %d, then %d.", old.run.Rules, now.run.Rules)
		add(old.rejudged, "Both runs are compared as version %d judges their evidence.", results.Rules)
		add(old.run.KnownRoutes.Set() != now.run.KnownRoutes.Set(), "Only one side knew every route. What it found by the others is not counted as a change.")
		add(a.Timeout != b.Timeout, "The timeouts differ: %s, then %s.", a.Timeout, b.Timeout)
	}
	add(old.userAgent != now.userAgent, "The User-Agents differ, and sites may treat them differently: %q, then %q.", old.userAgent, now.userAgent)
	return all
}
