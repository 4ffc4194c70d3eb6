package main

import (
	"fmt"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestReportDiffAndVerifyAgreeOnGrowth(t *testing.T) {
	t.Chdir(t.TempDir())
	probe := func(list string, first, size, publishersBelow int) {
		storetest.Write(t, "ardprobe.db", results.Run{List: results.List{Name: list}}, size, func(i int) *storetest.Site {
			name := fmt.Sprintf("s%d.test", first+i)
			if first+i < publishersBelow {
				return storetest.Publisher(name, storetest.Manifest(name, "a"))
			}
			return storetest.Plain(name)
		})
	}
	probe("top", 0, 20, 1)
	probe("top", 0, 20, 3)
	probe("other", 18, 10, 20)
	probe("top", 0, 20, 8)
	probe("apart", 100, 5, 0)
	const grew = "The net change is +7, or +35.0"
	takeSteps(t, []step{
		{"report --run 4", exitDone, []string{"7 adopted"}},
		{"report --runs 4,2", exitDone, []string{"both run 2 (", "+5,"}},
		{"diff 1 4", exitDone, []string{grew, "Adopted: newly serving (7)"}},
		{"diff --run 4", exitDone, []string{"; run 2,", "Adopted: newly serving (5)"}},
		{"diff", exitDone, []string{"so runs 2 and 4 are compared"}},
		{"diff 2 3", exitDone, []string{"Of the 2 domains on both lists, 0 served and 2 serve now."}},
		{"diff 4 5", exitDone, []string{"no domain in common"}},
		{"export --run 4 --runs all --out series.zip", exitDone, []string{"Bundled run 4 and 2 earlier runs"}},
		{"verify series.zip", exitDone, []string{grew, "over its 3 runs"}},
		{"report --runs all", exitBadInput, []string{"needs two finished runs"}},
		{"report --runs 1,x", exitBadInput, []string{`"x" is no run's ID`}},
		{"report --runs 1,9", exitBadInput, []string{"holds no run 9"}},
		{"export --runs 1,2", exitBadInput, []string{"--runs does not go with"}},
	})
}
