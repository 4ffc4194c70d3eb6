package main

import (
	"context"
	"errors"

	"github.com/ardprobe/ardprobe/domains/remote"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	exitDone       = 0
	exitFindings   = 1
	exitBadInput   = 2
	exitUnfinished = 3
)

// errFindings says that the thing checked has errors, which the command has already printed.
var errFindings = errors.New("the thing checked has errors")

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
	case errors.Is(err, errFindings):
		return exitFindings
	case errors.As(err, new(unfinishedError)), errors.Is(err, context.Canceled), errors.Is(err, remote.ErrUnavailable),
		errors.Is(err, store.ErrWrite), errors.Is(err, coordinator.ErrCannotProbe):
		return exitUnfinished
	default:
		return exitBadInput
	}
}
