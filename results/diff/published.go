package diff

import (
	"context"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/report"
)

// Published returns the count that agenticresources.dev made of the built-in fifty domains on
// 2026-09-04. The figures are theirs.
func Published(ctx context.Context) (*File, error) {
	// The number of entries at each domain that served. None served ard.json alone.
	atBothPaths := map[string]int{
		"bird.com": 4, "desvela.dev": 5, "eodly.io": 7, "neuronto.com": 3, "publica.la": 6, "railway.com": 8,
	}
	atOldPath := map[string]int{
		"2s.io": 114, "airtable.com": 10, "amplitude.com": 6, "api.mcp.github.com": 251, "apify.com": 13,
		"clickhouse.com": 12, "developers.cloudflare.com": 4, "fly.io": 3, "getlago.com": 3, "gtmetrix.com": 2,
		"hostinger.com": 12, "huggingface.co": 2, "img.ly": 2, "loops.so": 2, "neon.com": 9, "nextjs.org": 5,
		"padlet.com": 6, "quicknode.com": 5, "roboflow.com": 3, "rudderstack.com": 1, "speakeasy.com": 6,
		"surrealdb.com": 10, "telnyx.com": 4, "vercel.com": 4, "zapier.com": 14,
	}
	f := &File{name: "agenticresources.dev", builtIn: true, report: report.Report{
		Date: "2026-09-04", CountedAs: results.Published, UserAgent: "agenticresources.dev-probe/0.1 (+https://agenticresources.dev)",
	}}
	r := &f.report
	_, err := domains.Read(ctx, []domains.Source{domains.BuiltIn()}, domains.Options{}, func(domain domains.Entry) error {
		r.Totals.Domains++
		if entries := atBothPaths[domain.Name] + atOldPath[domain.Name]; entries > 0 {
			r.Serving = append(r.Serving, report.Serving{Domain: domain.Name, Entries: entries, ARDJSON: atBothPaths[domain.Name] > 0, AICatalogJSON: true})
		} else {
			r.NotServing = append(r.NotServing, domain.Name)
		}
		return nil
	})
	return f, err
}
