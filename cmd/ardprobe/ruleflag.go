package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/results/report"
)

func addRuleFlag(cmd *cobra.Command, rule *string, usage string) {
	cmd.Flags().StringVar(rule, "as", "", usage+": a built-in name, or a file")
	_ = cmd.RegisterFlagCompletionFunc("as", cobra.FixedCompletions(report.RuleNames(), cobra.ShellCompDirectiveDefault)) // The flag exists.
}

// openRule returns the built-in counting rule of that name, or else the one in that file.
func openRule(name string) (*report.CountingRule, error) {
	if rule := report.BuiltInRule(name); rule != nil {
		return rule, nil
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no file or counting rule is called %q: the built-in rules are %s", name, strings.Join(report.RuleNames(), ", "))
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return report.ReadRule(filepath.Base(name), file)
}
