package check

import (
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

// latest returns the last look at a route.
func latest(o *evidence.Observation, route evidence.Route) (look evidence.Look) {
	for i := len(o.Tries) - 1; i >= 0 && !look.Made(); i-- {
		look = o.Tries[i].Look(route)
	}
	return look
}

func (r *Report) addRoutes(o *evidence.Observation, row *results.Row, bodies evidence.Bodies) {
	var steps [evidence.NoRoute + 1][]string
	round := 0
	for i, try := range explain.Tries(o, results.Full) {
		if o.Tries[i].Origin == evidence.Listed {
			round++
		}
		for _, asked := range try.Rows {
			for _, step := range asked.Steps {
				earlier := &steps[asked.Route]
				if round == 1 {
					*earlier = append(*earlier, step.Text)
				} else if !slices.Contains(*earlier, step.Text) {
					*earlier = append(*earlier, "second try: "+step.Text)
				}
			}
		}
	}
	r.Routes = map[evidence.Route]Route{}
	for route := range evidence.RouteCount {
		source, n := row.RouteSource(route)
		view := Route{Outcome: row.Outcomes[route], Reason: row.Reasons[route], URL: source.URL, Entries: n}
		if view.Outcome != results.Skipped {
			view.Steps = steps[route]
		}
		r.Routes[route] = view
	}
	r.addMalformed(o, bodies)
	r.addDeadPointers(o, row)
	r.addSite(o, row)
	r.addStatus(row)
	r.addObstacles(o)
}
