package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/internal/validation"
)

type validateOptions struct {
	origin ard.Origin
	kind   string
	json   bool
	strict bool
	out    string
}

// fileResult is the result for one file, and a line of --json.
type fileResult struct {
	File string `json:"file"`
	validation.Result
}

func newValidateCommand() *cobra.Command {
	var o validateOptions
	cmd := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check manifests and sibling documents, offline",
		Long: `Check ARD manifests, A2A agent cards, MCP Server Cards, x402 lists, OpenAPI files and
ERC-8004 registrations. A file's kind is told from its content; - is standard input.

A manifest gets three verdicts: spec (the ARD v0.91 text), tool (the official conformance
tool, with its schema check on) and ai_catalog (the AI Catalog format).
The exit status is 1 if any spec verdict fails or --strict meets a warning,
and 2 if a file cannot be read.`,
		Example: `  ardprobe validate ard.json agent-card.json
  ardprobe validate --strict --domain example.com --json - < ard.json`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.json, "json", false, "print one line of JSON for each file")
	flags.StringVar(&o.kind, "kind", "", "check every file as this `KIND`: "+strings.Join(validation.Kinds, ", "))
	completeWith(cmd, "kind", validation.Kinds)
	flags.StringVar(&o.origin.Domain, "domain", "", "warn of entries whose publisher is not this serving `DOMAIN`")
	flags.BoolVar(&o.origin.LegacyPathOnly, "legacy-path", false, "the manifest is served only at /.well-known/ai-catalog.json")
	addStrictFlag(cmd, &o.strict)
	addOutFlag(cmd, &o.out)
	return cmd
}

func (o *validateOptions) run(cmd *cobra.Command, files []string) error {
	if err := o.check(files); err != nil {
		return err
	}
	var unread []error
	errorCount, warnings := 0, 0
	// One buffer serves every file and never grows. The system backs only the part that is used.
	buffer := bytes.NewBuffer(make([]byte, 0, ard.MaxBytes+1+bytes.MinRead))
	err := writeOutput(cmd, o.out, func(w io.Writer) error {
		for _, file := range files {
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			result, err := o.validate(file, cmd.InOrStdin(), buffer)
			if err != nil {
				unread = append(unread, err)
				continue
			}
			errorCount, warnings = errorCount+result.Errors, warnings+result.Warnings
			if err := o.print(w, result); err != nil {
				return unfinished(err)
			}
		}
		return nil
	})
	if err = errors.Join(append(unread, err)...); err != nil {
		return err
	}
	return judgeFindings(cmd, errorCount, warnings, o.strict)
}

func addStrictFlag(cmd *cobra.Command, strict *bool) {
	cmd.Flags().BoolVar(strict, "strict", false, "fail on warnings too")
}

// judgeFindings returns errFindings if what was printed should fail the command.
func judgeFindings(cmd *cobra.Command, errorCount, warnings int, strict bool) error {
	switch {
	case errorCount > 0:
		return errFindings
	case warnings > 0 && strict:
		// The verdicts above say "pass", so a CI log needs the reason.
		fmt.Fprintf(cmd.ErrOrStderr(), "Failed: %s, and --strict allows none.\n", plain.Count(warnings, "warning"))
		return errFindings
	default:
		return nil
	}
}

func (o *validateOptions) check(files []string) error {
	if len(files) == 0 {
		return errors.New("name a file to validate, or - for standard input")
	}
	if i := slices.Index(files, "-"); i >= 0 && slices.Contains(files[i+1:], "-") {
		return errors.New("standard input can be read only once; give - once")
	}
	if o.kind != "" && !slices.Contains(validation.Kinds, o.kind) {
		return fmt.Errorf("unknown --kind %q; use one of %s", o.kind, strings.Join(validation.Kinds, ", "))
	}
	if err := refuseOverwrite(o.out, files...); err != nil {
		return err
	}
	if o.origin.Domain == "" {
		return nil
	}
	domain, err := domains.Normalize(o.origin.Domain)
	if err != nil {
		return fmt.Errorf("--domain: %w", err)
	}
	o.origin.Domain = domain
	return nil
}

func (o *validateOptions) validate(file string, stdin io.Reader, buffer *bytes.Buffer) (fileResult, error) {
	body, err := readDocument(file, stdin, buffer)
	if err != nil {
		return fileResult{}, err
	}
	result, err := validation.Check(body, o.kind, o.origin)
	if err != nil {
		return fileResult{}, fmt.Errorf("%s: %w", file, err)
	}
	return fileResult{file, result}, nil
}

func readDocument(file string, in io.Reader, buffer *bytes.Buffer) ([]byte, error) {
	if file != "-" {
		f, err := os.Open(file)
		if err != nil && strings.Contains(file, "://") {
			return nil, fmt.Errorf("%s: validate reads files; for a URL, use 'ardprobe check URL'", file)
		} else if err != nil {
			return nil, err
		}
		defer f.Close()
		in = f
	}
	buffer.Reset()
	size, err := buffer.ReadFrom(io.LimitReader(in, ard.MaxBytes+1))
	if size > ard.MaxBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", file, ard.MaxBytes>>20)
	}
	return buffer.Bytes(), err
}

func (o *validateOptions) print(w io.Writer, v fileResult) error {
	if o.json {
		return writeJSONLine(w, v)
	}
	return v.WriteText(w, v.File)
}
