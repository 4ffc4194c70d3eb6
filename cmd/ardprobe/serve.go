package main

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/internal/console"
	"github.com/ardprobe/ardprobe/results/serve"
	"github.com/ardprobe/ardprobe/results/store"
)

func newServeCommand() *cobra.Command {
	var db, listen, public, submissions string
	var stdio bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Browse a store, and offer it as an ARD registry",
		Long: `Serve the report, a page for each domain, the progress of a run and a validator, and answer
POST /search, POST /explore and GET /agents as an ARD registry. Agents can use MCP at /mcp, or
with --stdio on standard input and output.

The store is only read, and a run may write to it meanwhile. There is no login: with a --listen
address other than loopback, anyone who can reach it can read the store.`,
		Example: `  ardprobe serve --db ardprobe-demo/ardprobe.db
  ardprobe serve --listen :9000 --url https://registry.example.org --submissions submitted.txt
  ardprobe serve --stdio --db /data/ardprobe.db`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			base, err := parsePublicURL(public)
			if err != nil {
				return err
			}
			s, err := store.Open(db)
			if err != nil {
				return err
			}
			options := serve.Options{URL: base, Log: console.New(cmd.ErrOrStderr()).Log}
			if stdio {
				return unfinished(serve.Stdio(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), s, options))
			}
			if cmd.Flags().Changed("submissions") {
				if options.Submissions, err = serve.OpenSubmissions(submissions); err != nil {
					return fmt.Errorf("--submissions: %w", err)
				}
			}
			listener, err := listenOnLoopbackUnlessNamed(listen)
			if err != nil {
				return fmt.Errorf("--listen: %w; name a free address, such as :8081", err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "http://%s\n", listener.Addr())
			return unfinished(serve.Serve(cmd.Context(), listener, s, options))
		},
	}
	addDBFlag(cmd, &db)
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:8080", "listen at `ADDR`; with no host, as in :8080, on loopback")
	cmd.Flags().StringVar(&public, "url", "", "the `URL` at which others reach this server through a proxy")
	cmd.Flags().StringVar(&submissions, "submissions", "", "let visitors add domains to the list in `FILE`, for a later run to take")
	cmd.Flags().BoolVar(&stdio, "stdio", false, "speak MCP on standard input and output, and listen nowhere")
	cmd.MarkFlagsMutuallyExclusive("stdio", "listen")
	cmd.MarkFlagsMutuallyExclusive("stdio", "submissions")
	return cmd
}

func parsePublicURL(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || !strings.EqualFold(strings.TrimSuffix(text, "/"), u.Scheme+"://"+u.Host) {
		return nil, errors.New("--url takes a scheme and a host, such as https://registry.example.org")
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host}, nil
}
