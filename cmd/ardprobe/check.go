package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/check"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

type checkOptions struct {
	machine  machineFlags
	requests requestFlags
	registry string
	json     bool
	strict   bool
	out      string
}

func newCheckCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check (DOMAIN | URL | --registry URL)",
		Short: "Explain what one site publishes and what to fix, or test a registry",
		Long: `Try every route of one domain, validate what it publishes, and check its artifacts,
signatures and sibling documents. With no manifest there, try the usual subdomains.
A URL that ends in .json names the one manifest to check. Any other URL names the site at its
scheme, host and port, which may be localhost.
With --registry, test the search, explore and agents endpoints of an ARD registry.

It needs no store. It never pays, and never calls a tool.
The exit status is 1 if there are errors, a missing manifest among them; 3 if this machine
has no working resolver or network; and 4 if the site kept us from looking.`,
		Example: `  ardprobe check example.com
  ardprobe check https://staging.example.com:8443 --json
  ardprobe check http://localhost:5173/ard.json --strict
  ardprobe check --registry http://localhost:8080`,
		RunE: o.run,
	}
	cmd.Flags().StringVar(&o.registry, "registry", "", "test the registry whose API is at this base `URL`")
	cmd.Flags().BoolVar(&o.json, "json", false, "print the result as JSON")
	addStrictFlag(cmd, &o.strict)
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
		return o.checkRegistry(cmd, config, network, target.Base)
	}
	network.Patience, network.Unwatched = checkPatience, target.Loopback()
	if config.Network, err = health.New(cmd.Context(), network); err != nil {
		return unfinished(err)
	}
	config.Pausing = func(pause time.Duration) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Some requests failed; trying them again in %s.\n", pause)
	}
	report, err := check.Site(cmd.Context(), config, target)
	if err != nil {
		return unfinished(err)
	}
	return o.print(cmd, report, &report.Problems)
}

// checkPatience is how long check waits for a network that has failed. Someone is waiting for the answer.
const checkPatience = 5 * time.Second

// target returns what to check. A registry's has only its base URL.
func (o *checkOptions) target(args []string) (target check.Target, err error) {
	switch {
	case o.registry == "" && len(args) == 1:
		return check.ParseTarget(args[0])
	case o.registry == "" || len(args) > 0:
		return target, errors.New("name one domain or URL, or give --registry URL; for several domains, use 'ardprobe run --deep --siblings'")
	}
	if target.Base, err = check.RegistryBase(o.registry); err != nil {
		return target, fmt.Errorf("--registry: %w", err)
	}
	return target, nil
}

func (o *checkOptions) checkRegistry(cmd *cobra.Command, config crawler.Config, network health.Config, base string) (err error) {
	host := evidence.Host(base)
	if needsDNS := net.ParseIP(host) == nil && fetch.Loopback(host) == nil; needsDNS {
		if network.Resolvers, err = resolver.Working(cmd.Context(), network.Resolvers); err != nil {
			return unfinished(err)
		}
	}
	settings := config.Settings
	policy := &fetch.Policy{Resolver: resolver.New(network.Resolvers, settings.Timeout), UserAgent: settings.UserAgent, Timeout: settings.Timeout, ObeyRobots: true}
	defer policy.Resolver.Close()
	policy.SetPoliteness(config.Politeness)
	report, err := check.Registry(cmd.Context(), network.Web, policy, base)
	if private, ok := errors.AsType[check.PrivateError](err); ok {
		return fmt.Errorf("%w; to check a registry of your own there, add --allow-net %s", err, private.Network())
	} else if err != nil {
		return unfinished(err)
	}
	return o.print(cmd, report, &report.Problems)
}

func (o *checkOptions) print(cmd *cobra.Command, report interface{ WriteText(io.Writer) error }, problems *check.Problems) error {
	err := writeOutput(cmd, o.out, func(w io.Writer) error {
		if !o.json {
			return unfinished(report.WriteText(w))
		}
		return unfinished(writeJSONLine(w, report))
	})
	switch {
	case err != nil:
		return err
	case problems.OnlyUnseen(o.strict):
		return errUnseen
	default:
		return judgeFindings(cmd, problems.Errors, problems.Warnings, o.strict)
	}
}
