package main

import (
	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/results/store"
)

const defaultStore = "ardprobe.db"

func addDBFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "db", defaultStore, "the store's `FILE`")
}

// readerFlags name the run that a command reads.
type readerFlags struct {
	db  string
	run uint64
}

func (f *readerFlags) add(cmd *cobra.Command) {
	addDBFlag(cmd, &f.db)
	cmd.Flags().Uint64Var(&f.run, "run", 0, "read the run with this `ID` instead of the latest")
}

func (f *readerFlags) open() (*store.Store, *store.Run, error) {
	s, err := store.Open(f.db)
	if err != nil {
		return nil, nil, err
	}
	run, err := s.Run(f.run)
	return s, run, err
}
