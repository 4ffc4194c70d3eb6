package export

import (
	"context"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/finds"
)

// finds writes the rows beyond the list: by default the finds that the report counts, and otherwise every
// lead with one of the statuses.
func (j job) finds(ctx context.Context) (written int, err error) {
	_, copyOf, err := finds.Count(ctx, j.store, j.run)
	if err != nil {
		return 0, err
	}
	wave := 0
	lead := func(name string, kind kind, read func(*evidence.Lead) string) rowColumn {
		return rowColumn{name, kind, func(r *results.Row) cell { return text(read(r.Lead)) }}
	}
	out, err := j.rowWriter([]rowColumn{
		lead("lead", ownText, func(l *evidence.Lead) string { return l.Kind.String() }),
		lead("lead_from", foreignText, func(l *evidence.Lead) string { return l.From }),
		lead("lead_listed", foreignText, func(l *evidence.Lead) string { return l.Listed }),
		{"wave", integer, func(*results.Row) cell { return number(wave) }},
		{"copy_of", foreignText, func(r *results.Row) cell { return text(copyOf[r.Domain]) }},
	})
	if err != nil {
		return 0, err
	}
	for _, part := range j.run.Waves {
		wave = part.Wave
		for record, err := range j.store.Scan(ctx, &part) {
			if err != nil {
				return written, err
			}
			isFind := record.Status == results.StatusServing && copyOf[record.Domain] == ""
			if len(j.Statuses) == 0 && !isFind || !j.wants(record) {
				continue
			}
			if err := out.Write(&record.Row); err != nil {
				return written, err
			}
			written++
		}
	}
	return written, out.Close()
}
