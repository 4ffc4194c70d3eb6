package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// completeWith has shells offer the values for a flag.
func completeWith(cmd *cobra.Command, flag string, values []string) {
	isList := cmd.Flag(flag).Value.Type() == "stringSlice"
	// This fails only for a flag that is missing or has values already.
	_ = cmd.RegisterFlagCompletionFunc(flag, func(_ *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		var earlier string
		if isList {
			earlier = typed[:strings.LastIndex(typed, ",")+1]
		}
		for _, value := range values {
			if strings.HasPrefix(earlier+value, typed) && !slices.Contains(strings.Split(earlier, ","), value) {
				offers = append(offers, earlier+value)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	})
}

// addBuiltInCommands adds cobra's own commands, which come without examples.
func addBuiltInCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  ardprobe help run"
		case "completion":
			cmd.Example = "  source <(ardprobe completion bash)"
		}
	}
}
