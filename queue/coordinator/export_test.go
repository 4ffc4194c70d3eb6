package coordinator

import (
	"context"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
)

// List lets a test begin a run without probing it.
type List struct {
	ctx     context.Context
	writer  *store.Writer
	request Request
}

func ReadList(ctx context.Context, writer *store.Writer, sources []domains.Source, options domains.Options) (*List, error) {
	return &List{ctx, writer, Request{Sources: sources, Selection: options, Start: StartNew, HasContact: true}}, nil
}

func (l *List) Begin(settings results.Settings, simulated bool) (*store.Run, error) {
	l.request.Settings, l.request.Simulated = settings, simulated
	return l.request.beginOrResume(l.ctx, l.writer)
}
