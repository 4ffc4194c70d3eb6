package main

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/console"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/queue/worker"
	"github.com/ardprobe/ardprobe/results"
)

func newDemoCommand() *cobra.Command {
	var db string
	sites := simweb.Bulk{Varied: true}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the whole pipeline against a simulated web; needs no network",
		Long: `Probe generated .test sites in a simulated web on loopback, with the real queue, crawler, store
and report. The figures are simulated, and say nothing about the real web.`,
		Example: "  ardprobe demo\n  ardprobe report --db ardprobe-demo/ardprobe.db",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if sites.Size < 1 {
				return fmt.Errorf("--sites must be 1 or more")
			}
			web, err := simweb.Start(simweb.Options{Bulk: sites})
			if err != nil {
				return err
			}
			defer web.Close()
			client, err := fetch.NewClient(fetch.Options{AllowNet: []netip.Prefix{simweb.Network}, Roots: web.Roots(), Dial: web.Dial})
			if err != nil {
				return err
			}
			if err := os.MkdirAll(filepath.Dir(db), 0o777); err != nil {
				return err
			}
			var list strings.Builder
			for i, name := range web.Domains() {
				fmt.Fprintf(&list, "%d,%s\n", i+1, name)
			}
			p := probing{Request: coordinator.Request{
				StorePath: db, Simulated: true, Start: coordinator.StartNew,
				Sources:     []domains.Source{domains.Stream("simulated sites", strings.NewReader(list.String()))},
				Settings:    results.Settings{Timeout: crawler.DefaultTimeout, UserAgent: crawler.Product + " (demo)"},
				LocalWorker: &worker.Config{Name: "local", Config: health.Config{Web: client, Resolvers: []netip.AddrPort{web.Resolver()}}},
			}, console: console.New(cmd.ErrOrStderr())}
			if err := p.probeAndReport(cmd); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "To browse and search it: %s serve --db %s\n", quoteForShell(os.Args[0]), quoteForShell(db))
			return err
		},
	}
	cmd.Flags().StringVar(&db, "db", filepath.Join("ardprobe-demo", "ardprobe.db"), "the store's `FILE`")
	cmd.Flags().IntVar(&sites.Size, "sites", 3000, "simulate `N` sites")
	cmd.Flags().Uint64Var(&sites.Seed, "seed", 1, "generate the sites from this `SEED`")
	return cmd
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// quoteForShell quotes text, if need be, so that a shell takes it as one argument.
func quoteForShell(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(plain.Line(text), "'", `'\''`) + "'"
}
