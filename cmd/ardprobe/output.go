package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ardprobe/ardprobe/internal/outfile"
	"github.com/ardprobe/ardprobe/results/store"
)

const outputBuffer = 256 << 10

func addOutFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "out", "", "write to this `PATH` instead of standard output")
}

// writeOutput gives write a buffered writer for --out. A file appears only once it is whole.
func writeOutput(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if isStdout(path) {
		return buffered(write)(cmd.OutOrStdout())
	}
	if err := refuseOverwrite(path); err != nil {
		return err
	}
	return outfile.Replace(path, buffered(write))
}

func buffered(write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		out := bufio.NewWriterSize(w, outputBuffer)
		if err := write(out); err != nil {
			return err
		}
		return unfinished(out.Flush())
	}
}

func isStdout(path string) bool { return path == "" || path == "-" }

func goesToTerminal(cmd *cobra.Command, path string) bool {
	file, ok := cmd.OutOrStdout().(*os.File)
	return ok && isStdout(path) && term.IsTerminal(int(file.Fd()))
}

// refuseOverwrite refuses an output that would replace one of the inputs, or any store.
func refuseOverwrite(out string, inputs ...string) error {
	target, _ := os.Stat(out)
	for _, input := range inputs {
		if source, err := os.Stat(input); err == nil && os.SameFile(target, source) {
			return fmt.Errorf("writing to %s would destroy what is being read: name another file", out)
		}
	}
	if store.IsStore(out) {
		return fmt.Errorf("%s is a store, and writing to it would destroy its runs: name another file", out)
	}
	return nil
}

// writeResult writes a comparison to --out, for a terminal or as JSON.
func writeResult(cmd *cobra.Command, path string, asJSON bool, result interface{ WriteText(io.Writer) error }) error {
	return writeOutput(cmd, path, func(w io.Writer) error {
		if asJSON {
			return unfinished(writeIndented(w, result))
		}
		return unfinished(result.WriteText(w))
	})
}

func writeIndented[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func writeJSONLine[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
