// Command ardprobe measures who publishes Agentic Resource Discovery manifests.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/domains/remote"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/internal/version"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/results/store"
)

var commands = []func() *cobra.Command{
	newCheckCommand, newDemoCommand, newDiffCommand, newExportCommand, newListCommand, newPruneCommand, newReportCommand,
	newReproduceCommand, newRunCommand, newServeCommand, newShowCommand, newStatusCommand, newValidateCommand, newVerifyCommand, newWorkerCommand,
}

func main() {
	// The NATS server links in the heap profiler, which would sample allocations for nobody.
	runtime.MemProfileRate = 0
	os.Exit(execute())
}

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for a clean stop; a second one ends the process.
	context.AfterFunc(ctx, stop)

	// net/http prints a site's stray bytes through this logger.
	log.SetOutput(io.Discard)

	err := newRoot().ExecuteContext(ctx)
	if err != nil && !errors.Is(err, errFindings) {
		// cobra indents its suggestions with a tab, which would be escaped.
		fmt.Fprintln(os.Stderr, "ardprobe:", plain.Lines(strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n\t", "\n  ")))
	}
	return exitStatus(err)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "ardprobe",
		Short:         "Measure who publishes Agentic Resource Discovery (ARD) manifests",
		Example:       "  ardprobe demo\n  ardprobe run domains.txt --contact https://example.org/crawler",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	for _, newCommand := range commands {
		root.AddCommand(withHelpInErrors(newCommand()))
	}
	addBuiltInCommands(root)
	return root
}

// withHelpInErrors adds advice to errors, and shows what a command takes where cobra would only count
// its arguments.
func withHelpInErrors(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return withAdvice(run(cmd, args)) }
	if count := cmd.Args; count != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if count(cmd, args) != nil {
				return fmt.Errorf("wrong number of arguments for '%s'; see '%s --help'", cmd.UseLine(), cmd.CommandPath())
			}
			return nil
		}
	}
	return cmd
}

const (
	exitDone       = 0
	exitFindings   = 1
	exitBadInput   = 2
	exitUnfinished = 3
	exitUnseen     = 4
)

// errFindings says that the thing checked has errors, which the command has already printed.
var errFindings = errors.New("the thing checked has errors")

// errUnseen says that the only finding is a site that kept us from looking.
var errUnseen = fmt.Errorf("%w: it could not be seen", errFindings)

// unfinishedError marks a failure that is not the fault of the arguments or the input.
type unfinishedError struct{ error }

func (e unfinishedError) Unwrap() error { return e.error }

// unfinished gives err the exit status for "could not finish". It keeps nil as nil.
func unfinished(err error) error {
	if err == nil {
		return nil
	}
	return unfinishedError{err}
}

func exitStatus(err error) int {
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errUnseen):
		return exitUnseen
	case errors.Is(err, errFindings):
		return exitFindings
	case errors.As(err, new(unfinishedError)), errors.Is(err, context.Canceled), errors.Is(err, remote.ErrUnavailable),
		errors.Is(err, store.ErrWrite), errors.Is(err, coordinator.ErrCannotProbe):
		return exitUnfinished
	default:
		return exitBadInput
	}
}
