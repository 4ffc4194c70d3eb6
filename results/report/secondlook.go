package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
)

// secondLookSentences give the error that the run measured, and nothing if it asked nobody again.
func secondLookSentences(r *Report) (sentences []string) {
	var unseen, verdicts, later results.Round
	unsettled := false
	for _, look := range r.Run.SecondLooks {
		for i, round := range look.Rounds {
			sum := &later
			if i == 0 && look.Status == results.StatusUnknown {
				sum = &unseen
			} else if i == 0 {
				sum = &verdicts
			}
			sum.Asked, sum.Recovered, sum.Abandoned = sum.Asked+round.Asked, sum.Recovered+round.Recovered, sum.Abandoned+round.Abandoned
		}
		unsettled = unsettled || len(look.Rounds) > 0 && look.Rounds[len(look.Rounds)-1].ManyRecovered()
	}
	some := func(n int) string {
		if n == 0 {
			return "none"
		}
		return plain.Number(n)
	}
	if unseen.Asked > 0 {
		sentence := fmt.Sprintf("We asked %s of the unseen again, and %s answered", plain.Number(unseen.Asked), some(unseen.Recovered))
		if unseen.Abandoned > 0 {
			sentence += fmt.Sprintf(" (we gave %s of them only a few seconds)", plain.Number(unseen.Abandoned))
		}
		sentences = append(sentences, sentence+".")
	}
	if verdicts.Asked > 0 {
		sentences = append(sentences, fmt.Sprintf("We checked %s resting on a refusal, a denial or an unseen route, and %s changed.",
			plain.Count(verdicts.Asked, "verdict"), some(verdicts.Recovered)))
	}
	if later.Asked > 0 {
		sentences = append(sentences, fmt.Sprintf("Where over 2%% recovered, we asked all of that kind again: %s, of which %s changed a row.",
			plain.Count(later.Asked, "more look"), some(later.Recovered)))
	}
	if unsettled && later.Asked > 0 && !r.Partial {
		sentences = append(sentences, "Some kinds were still recovering in the last round, so more of their rows may be wrong.")
	}
	return sentences
}

// secondLookFigures has no figure for a run that asked nobody again.
func secondLookFigures(r *Report) []figure {
	f := figure{
		ID: "second-look", Title: "Failures asked again", Label: "What we found at first",
		Columns: []string{"Sites", "Recovered later"}, ShareOf: "Recovered, of sample",
	}
	looks := slices.SortedFunc(slices.Values(r.Run.SecondLooks), func(a, b results.SecondLook) int {
		return cmp.Or(b.Domains-a.Domains, cmp.Compare(a.Status, b.Status), cmp.Compare(a.Reason, b.Reason))
	})
	for _, look := range looks {
		if len(look.Rounds) == 0 || look.Rounds[0].Asked == 0 {
			continue
		}
		later := 0
		for _, round := range look.Rounds[1:] {
			later += round.Recovered
		}
		f.Lines = append(f.Lines, line{
			Label: verdictWords(look.Status, look.Reason), Counts: []int{look.Domains, later},
			Share: newShare(look.Rounds[0].Recovered, look.Rounds[0].Asked), Tone: toneUnseen,
		})
	}
	if len(f.Lines) == 0 {
		return nil
	}
	f.Note = strings.Join(append(secondLookSentences(r), "A site has recovered if the new answer changed what we found. Every other figure includes what these looks found."), " ")
	return []figure{f}
}
