package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/results/bundle"
)

func newVerifyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify BUNDLE",
		Short: "Recompute a report from its evidence, offline",
		Long: `Check every byte of a bundle, judge its evidence again, and compare each row and the
report's figures with the bundle's own. It needs no store and no network.

Exit status: 0 verified, 1 something was changed, 3 the bundle is whole but a later version
judged it, or an earlier one that gave some row another status, outcome or count of entries.`,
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
				_, err = io.WriteString(cmd.OutOrStdout(), r.Explain())
			}
			switch {
			case err != nil || r.Verdict == bundle.Verified:
				return unfinished(err)
			case r.Verdict == bundle.OtherRules:
				return unfinished(fmt.Errorf("to judge this bundle as it was judged, use ardprobe %s", r.Record.Run.Version))
			default:
				return errFindings
			}
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}
