package bundle

import (
	"fmt"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/internal/version"
	"github.com/ardprobe/ardprobe/results"
)

// Explain says what the verdict proves, for a terminal.
func (r *Result) Explain() string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, plain.Line(fmt.Sprintf(format, args...))) }
	switch r.Verdict {
	case Verified:
		say("Verified: every checksum holds, and the evidence gives every row and the whole report.")
		say("%s", r.Headline)
		say("This proves that the numbers follow from the evidence in the bundle. It does not prove that the")
		say("evidence is what the sites sent, or who made it: compare the SHA-256 with one that its author")
		say("published, and probe again with 'ardprobe reproduce'.")
	case OtherRules:
		say("Not recomputed: every checksum holds, but the run was judged under version %d of the rules,", r.Record.Run.Rules)
		say("and this program has version %d. That is no sign of tampering.", results.Rules)
	default:
		say("Failed: the bundle is not as it was written, or its numbers do not follow from its evidence.")
		for _, problem := range r.Problems {
			say("  %s", problem)
		}
		if r.More > 0 {
			say("  and %d more", r.More)
		}
		if r.Record != nil && r.Record.WrittenBy != version.String() {
			say("It says that ardprobe %s wrote it, and this is %s. If only the report's wording differs, use that version.", r.Record.WrittenBy, version.String())
		}
	}
	say("SHA-256: %s", r.SHA256)
	return strings.Join(lines, "\n") + "\n"
}
