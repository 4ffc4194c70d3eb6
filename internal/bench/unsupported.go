//go:build !linux

package main

import (
	"errors"
	"io"
)

func run([]string, io.Writer, io.Writer) error {
	return errors.New("this benchmark runs only on Linux, where a network namespace keeps its traffic on the machine; `make demo` works everywhere")
}
