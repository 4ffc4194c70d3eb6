package main

import (
	"crypto/rand"
	"errors"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/internal/console"
	"github.com/ardprobe/ardprobe/internal/gctune"
	"github.com/ardprobe/ardprobe/queue/worker"
)

var workerName = regexp.MustCompile(`^[\w.-]{1,64}$`)

func newWorkerCommand() *cobra.Command {
	var (
		flags         workerFlags
		nats          natsFlags
		name, metrics string
	)
	cmd := &cobra.Command{
		Use:   "worker --nats URL",
		Short: "Add this machine to a fleet",
		Long: `Probe for every run on a NATS cluster, until stopped. A worker may start before or after a run,
and leave at any time. It takes the method, timeouts, limits and exclusions from each run; its
resolver, proxy and allowed ranges are its own.`,
		Example: "  ardprobe worker --nats nats://10.0.0.1,nats://10.0.0.2 --resolver 127.0.0.1 --name frankfurt",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !workerName.MatchString(name) {
				return errors.New("--name takes 1 to 64 letters, digits, dots, dashes and underscores")
			}
			// Two workers of one name would be counted as one, and each take its share of the limits.
			config, err := flags.config(name + "-" + strings.ToLower(rand.Text()[:6]))
			if err != nil {
				return err
			}
			config.Log = console.New(cmd.ErrOrStderr()).Log
			var stopMetrics func()
			if config.Metrics, stopMetrics, err = serveMetrics(metrics); err != nil {
				return err
			}
			defer stopMetrics()
			nats.Patient = true
			conn, err := nats.connect(config.Log)
			if err != nil {
				return err
			}
			defer conn.Close()
			w, err := worker.New(cmd.Context(), *config)
			if err != nil {
				return unfinished(err)
			}
			defer gctune.ForProbing(config.Concurrency)()
			config.Log.Info().Str("name", config.Name).Msg("waiting for runs")
			return unfinished(w.Serve(cmd.Context(), conn, ""))
		},
	}
	flags.add(cmd)
	nats.add(cmd)
	addMetricsFlag(cmd, &metrics)
	cmd.Flags().StringVar(&name, "name", "worker", "the `NAME` that this worker's rows carry, with a random suffix")
	_ = cmd.MarkFlagRequired("nats")
	return cmd
}
