package main

import (
	"bufio"
	"io"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/internal/outfile"
)

const outputBuffer = 256 << 10

func addOutFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "out", "", "write to this `PATH` instead of standard output")
}

// writeOutput gives write a buffered writer for --out. A file appears only once it is whole.
func writeOutput(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return buffered(write)(cmd.OutOrStdout())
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
