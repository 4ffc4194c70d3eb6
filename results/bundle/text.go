package bundle

import (
	"fmt"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/quality"
)

// Explain says what the verdict proves, for a terminal.
func (r *Result) Explain() string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, plain.Line(fmt.Sprintf(format, args...))) }
	list := func(items []string, more int) {
		for _, item := range items {
			say("  %s", item)
		}
		if more > 0 {
			say("  and %d more", more)
		}
	}
	switch {
	case r.Verdict == Verified:
		say("Verified: every checksum holds, the evidence gives every row, and the rows give the report's figures.")
		say("%s", r.Headline)
		if then := r.Record.Run.Versions(); then != quality.Versions() {
			say("Note: the run was judged under %s, and this program has %s. Every status,", then, quality.Versions())
			say("outcome and count of entries is the same. Rows with other reasons, grades or details: %d.", r.OtherDetails)
		}
		say("This proves that the numbers follow from the evidence in the bundle. It does not prove that the")
		say("evidence is what the sites sent, or who made it: compare the SHA-256 with one that its author")
		say("published, and probe again with 'ardprobe reproduce'.")
	case r.Verdict == OtherRules && r.Rejudged > 0:
		say("Judged differently: every checksum holds and the rows give the report's figures, but the run was")
		say("judged under %s, and this program has %s. Rows with another verdict: %d.", r.Record.Run.Versions(), quality.Versions(), r.Rejudged)
		list(r.JudgedDifferently, r.Rejudged-len(r.JudgedDifferently))
	case r.Verdict == OtherRules:
		say("Not recomputed: every checksum holds, but a later ardprobe judged the run, with rules, grades or")
		say("routes that this one lacks. That is no sign of tampering.")
	default:
		say("Failed: the bundle is not as it was written, or its numbers do not follow from its evidence.")
		list(r.Problems, r.More)
	}
	say("SHA-256: %s", r.SHA256)
	return strings.Join(lines, "\n") + "\n"
}
