package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/check"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

type checkOptions struct {
	machine  machineFlags
	requests requestFlags
	registry string
	json     bool
	out      string
}

func newCheckCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check (DOMAIN | --registry URL)",
		Short: "Explain what one domain publishes and what to fix, or test a registry",
		Long: `Try every route of one domain, validate what it publishes, and check its artifacts,
signatures and sibling documents. With no manifest there, try the usual subdomains.
With --registry, test the search, explore and agents endpoints of an ARD registry.

It needs no store. It never pays, and never calls a tool.
The exit status is 1 if there are errors, a missing manifest among them, and 3 if this
machine has no working resolver or network.`,
		Example: `  ardprobe check example.com
  ardprobe check example.com --json
  ardprobe check --registry http://127.0.0.1:8080 --allow-net 127.0.0.1/32`,
		RunE: o.run,
	}
	cmd.Flags().StringVar(&o.registry, "registry", "", "test the registry whose API is at this base `URL`")
	cmd.Flags().BoolVar(&o.json, "json", false, "print the result as JSON")
	o.machine.add(cmd)
	o.requests.add(cmd)
	addOutFlag(cmd, &o.out)
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, args []string) error {
	target, err := o.target(args)
	if err != nil {
		return err
	}
	settings, err := o.requests.settings()
	if err != nil {
		return err
	}
	network, err := o.machine.open()
	if err != nil {
		return err
	}
	config := crawler.Config{Settings: settings, Politeness: fetch.Politeness{PerAddress: o.requests.perAddress}}
	if o.registry != "" {
		return o.checkRegistry(cmd, config, network, target)
	}
	network.Patience = checkPatience
	if config.Network, err = health.New(cmd.Context(), network); err != nil {
		return unfinished(err)
	}
	config.Pausing = func(pause time.Duration) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Some requests failed; trying them again in %s.\n", pause)
	}
	report, err := check.Domain(cmd.Context(), config, target)
	if err != nil {
		return unfinished(err)
	}
	return o.print(cmd, report, report.Errors)
}

// checkPatience is how long check waits for a network that has failed. Someone is waiting for the answer.
const checkPatience = 5 * time.Second

// target returns the domain, or the registry's base URL.
func (o *checkOptions) target(args []string) (string, error) {
	switch {
	case o.registry == "" && len(args) == 1:
		return domains.Normalize(args[0])
	case o.registry == "" || len(args) > 0:
		return "", errors.New("name one domain, or give --registry URL; for several domains, use 'ardprobe run --deep --siblings'")
	}
	base, err := check.RegistryBase(o.registry)
	if err != nil {
		return "", fmt.Errorf("--registry: %w", err)
	}
	return base, nil
}

func (o *checkOptions) checkRegistry(cmd *cobra.Command, config crawler.Config, network health.Config, base string) (err error) {
	if _, fixed := check.FixedAddress(evidence.Host(base)); !fixed {
		if network.Resolvers, err = resolver.Working(cmd.Context(), network.Resolvers); err != nil {
			return unfinished(err)
		}
	}
	settings := config.Settings
	policy := &fetch.Policy{Resolver: resolver.New(network.Resolvers, settings.Timeout), UserAgent: settings.UserAgent, Timeout: settings.Timeout, ObeyRobots: true}
	defer policy.Resolver.Close()
	policy.SetPoliteness(config.Politeness)
	report, err := check.Registry(cmd.Context(), network.Web, policy, base)
	if errors.As(err, new(check.PrivateError)) {
		return err
	} else if err != nil {
		return unfinished(err)
	}
	return o.print(cmd, report, report.Errors)
}

func (o *checkOptions) print(cmd *cobra.Command, report interface{ WriteText(io.Writer) error }, errorCount int) error {
	err := writeOutput(cmd, o.out, func(w io.Writer) error {
		if !o.json {
			return unfinished(report.WriteText(w))
		}
		return unfinished(writeJSONLine(w, report))
	})
	if err == nil && errorCount > 0 {
		return errFindings
	}
	return err
}
