package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/crawler/check"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

type showOptions struct {
	reader    readerFlags
	raw, json bool
	out       string
}

func newShowCommand() *cobra.Command {
	var o showOptions
	cmd := &cobra.Command{
		Use:   "show DOMAIN",
		Short: "Explain what a run saw of one domain, or print its manifest",
		Long: `Explain a stored row as 'ardprobe check' explains a live domain. Nothing is probed.
Unless --run names one, the row is that of the latest run which has the domain.

--raw prints the first manifest as it was served, and exits with status 1 if there is none.`,
		Example: `  ardprobe show example.com
  ardprobe show example.com --run 3 --json
  ardprobe show example.com --raw --out ard.json`,
		Args: cobra.ExactArgs(1),
		RunE: o.run,
	}
	o.reader.add(cmd)
	cmd.Flags().BoolVar(&o.raw, "raw", false, "print the stored manifest, and nothing else")
	cmd.Flags().BoolVar(&o.json, "json", false, "print the result as JSON")
	cmd.MarkFlagsMutuallyExclusive("raw", "json")
	addOutFlag(cmd, &o.out)
	return cmd
}

func (o *showOptions) run(cmd *cobra.Command, args []string) error {
	domain, err := domains.Normalize(args[0])
	if err != nil {
		return err
	}
	s, latest, err := o.reader.open()
	if err != nil {
		return err
	}
	runs := store.History{*latest}
	if o.reader.run == 0 {
		if runs, err = s.Runs(); err != nil {
			return err
		}
	}
	// A URL names an inner page if exploring found that one, and otherwise its host.
	_, page := evidence.SplitTarget(strings.TrimPrefix(args[0], "https://"))
	run, record, err := s.Find(cmd.Context(), runs, domain+page)
	if err != nil && page != "" {
		run, record, err = s.Find(cmd.Context(), runs, domain)
	}
	if err != nil {
		return err
	}
	if record.Domain != domain && record.Domain != domain+page {
		cmd.PrintErrf("%s is listed as %s.\n", domain, record.Domain)
	}
	observation, err := record.Observation()
	if err != nil {
		return err
	}
	bodies, err := s.Bodies(observation.Digests())
	if err != nil {
		return err
	}
	if o.raw {
		return o.printManifest(cmd, run, record, bodies)
	}
	explained, err := check.FromEvidence(&run.Run, &record.Row, observation, bodies)
	if err != nil {
		return err
	}
	return writeResult(cmd, o.out, o.json, explained)
}

func (o *showOptions) printManifest(cmd *cobra.Command, run *store.Run, record *store.Record, bodies evidence.Bodies) error {
	var digests []evidence.Digest
	for _, source := range record.Sources {
		if source.Registry || slices.Contains(digests, source.SHA256) {
			continue
		}
		if digests = append(digests, source.SHA256); len(digests) > 1 {
			cmd.PrintErrf("Not printed: another document, from %s. A bundle holds it as bodies/%s.\n", plain.Line(source.URL), source.SHA256)
		}
	}
	if digests == nil {
		cmd.PrintErrf("Run %d found no manifest at %s, whose status is %s. Leave out --raw to see why.\n", run.ID, record.Domain, record.Status)
		return errFindings
	}
	if run.Simulated {
		cmd.PrintErrf("Run %d is simulated: it says nothing of the real web.\n", run.ID)
	}
	body := bodies[digests[0]]
	// A site's bytes must not drive the terminal.
	if goesToTerminal(cmd, o.out) {
		body = fmt.Appendln(nil, plain.Lines(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(string(body))))
	}
	return writeOutput(cmd, o.out, func(w io.Writer) error {
		_, err := w.Write(body)
		return unfinished(err)
	})
}
