package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

const repository = "../.."

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	codeSpan  = regexp.MustCompile("`([^`\n]+)`")
	// invocation runs from the program's name to the end of the shell's command.
	invocation = regexp.MustCompile(`(?m)(?:^ *|\$ |\(|bin/)ardprobe ((?:"[^"\n]*"|[^\n#|&<>)\\])+)`)
	shellWord  = regexp.MustCompile(`"[^"]*"|\S+`)
	longFlag   = regexp.MustCompile(`(?:^|\s)--([a-z][a-z-]*)`)
)

func readPage(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// manual returns each page's text, by its path in the repository.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{"README.md": readPage(t, "README.md"), "CHANGELOG.md": readPage(t, "CHANGELOG.md")}
	files, err := os.ReadDir(filepath.Join(repository, "docs"))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if name := "docs/" + file.Name(); filepath.Ext(name) == ".md" {
			pages[name] = readPage(t, name)
		}
	}
	return pages
}

func prose(page string) string { return codeBlock.ReplaceAllString(page, "") }

// invocations returns the arguments of each ardprobe command in a piece of shell.
func invocations(script string) (all [][]string) {
	for _, match := range invocation.FindAllStringSubmatch(strings.ReplaceAll(script, "\\\n", " "), -1) {
		all = append(all, shellWord.FindAllString(match[1], -1))
	}
	return all
}

// checkInvocation does all that cobra does before it runs a command, and holds the values of flags to
// those that shells offer.
func checkInvocation(t *testing.T, args []string) error {
	cmd, rest, err := newRoot().Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	for i, word := range rest {
		if strings.HasPrefix(word, `"$(`) {
			rest[i] = "1"
		}
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	for i, word := range rest {
		if _, closed := cmd.GetFlagCompletionFunc(strings.TrimPrefix(word, "--")); closed && strings.HasPrefix(word, "--") {
			if value := rest[i+1]; !slices.Contains(offers(t, cmd.Name(), word, value), value) {
				return fmt.Errorf("%s does not take %s", word, value)
			}
		}
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

// checkMention checks a command or flag named in running text, where arguments may be left out.
func checkMention(text string) error {
	root := newRoot()
	root.InitDefaultHelpFlag()
	root.InitDefaultVersionFlag()
	text, named := strings.CutPrefix(text, "ardprobe ")
	first, _, _ := strings.Cut(text, " ")
	owners := append(root.Commands(), root)
	if !strings.HasPrefix(first, "--") {
		cmd, _, err := root.Find([]string{first})
		if cmd == root && !named {
			return nil // The text is about something else.
		}
		if err != nil {
			return err
		}
		cmd.InitDefaultHelpFlag()
		owners = []*cobra.Command{cmd}
	}
	for _, flag := range longFlag.FindAllStringSubmatch(text, -1) {
		if !slices.ContainsFunc(owners, func(cmd *cobra.Command) bool { return cmd.Flag(flag[1]) != nil }) {
			return fmt.Errorf("there is no flag --%s", flag[1])
		}
	}
	return nil
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	root := newRoot()
	for _, cmd := range append(root.Commands(), root) {
		examples := invocations(cmd.Example)
		if !slices.ContainsFunc(examples, func(args []string) bool { return cmd == root || args[0] == cmd.Name() }) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for _, args := range examples {
			if err := checkInvocation(t, args); err != nil {
				t.Errorf("%s --help: %q: %v", cmd.CommandPath(), args, err)
			}
		}
	}
}

func TestTheManualNamesOnlyRealCommandsAndFlags(t *testing.T) {
	shown := map[string]bool{}
	for name, page := range manual(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
			for _, args := range invocations(block[2]) {
				shown[args[0]] = true
				if err := checkInvocation(t, args); err != nil {
					t.Errorf("%s: %q: %v", name, args, err)
				}
			}
		}
		for _, span := range codeSpan.FindAllStringSubmatch(prose(page), -1) {
			if err := checkMention(span[1]); err != nil {
				t.Errorf("%s: %s: %v", name, span[0], err)
			}
		}
	}
	for _, newCommand := range commands {
		if name := newCommand().Name(); !shown[name] {
			t.Errorf("no page shows the command %s", name)
		}
	}
}
