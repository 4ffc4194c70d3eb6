package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/internal/version"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/bundle"
)

func init() { commands = append(commands, newVerifyCommand) }

func newVerifyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify BUNDLE",
		Short: "Recompute a report from its evidence, offline",
		Long: `Check every byte of a bundle, judge its evidence again, and compare each row and each
number of the report with the bundle's own. It needs no store and no network.

Exit status: 0 verified, 1 something was changed, 3 the bundle is whole but was judged under
another version of the rules.`,
		Example: "  ardprobe export --format bundle --out evidence.zip\n  ardprobe verify evidence.zip",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			info, err := file.Stat()
			if err != nil {
				return err
			}
			r, err := bundle.Verify(cmd.Context(), file, info.Size())
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			if asJSON {
				err = writeIndented(cmd.OutOrStdout(), r)
			} else {
				_, err = io.WriteString(cmd.OutOrStdout(), explainVerdict(r))
			}
			switch {
			case err != nil || r.Verdict == bundle.Verified:
				return unfinished(err)
			case r.Verdict == bundle.OtherRules:
				return unfinished(fmt.Errorf("to recompute this bundle, use ardprobe %s", r.Record.Run.Version))
			default:
				return errFindings
			}
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func explainVerdict(r *bundle.Result) string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, plain.Line(fmt.Sprintf(format, args...))) }
	switch r.Verdict {
	case bundle.Verified:
		say("Verified: every checksum holds, and the evidence gives every row and the whole report.")
		say("%s", r.Headline)
		say("This proves that the numbers follow from the evidence in the bundle. It does not prove that the")
		say("evidence is what the sites sent, or who made it: compare the SHA-256 with one that its author")
		say("published, and probe again with 'ardprobe reproduce'.")
	case bundle.OtherRules:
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
