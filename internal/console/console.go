// Package console writes log lines and a run's progress to standard error.
package console

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/ardprobe/ardprobe/results/store"
)

const logEvery = 10 * time.Second

// Console keeps log lines from breaking the progress bar. It is safe for concurrent use.
type Console struct {
	Log zerolog.Logger

	out      io.Writer
	terminal bool
	text     atomic.Pointer[string]

	mu       sync.Mutex
	bars     *mpb.Progress
	bar      *mpb.Bar
	loggedAt time.Time
}

// New returns a console that draws a bar if out is a terminal.
func New(out io.Writer) *Console {
	file, isFile := out.(*os.File)
	c := &Console{out: out, terminal: isFile && term.IsTerminal(int(file.Fd())), loggedAt: time.Now()}
	format := zerolog.ConsoleWriter{Out: c, NoColor: !c.terminal || os.Getenv("NO_COLOR") != "", TimeFormat: time.RFC3339}
	if c.terminal {
		format.TimeFormat = time.TimeOnly
	}
	c.Log = zerolog.New(format).Level(zerolog.InfoLevel).With().Timestamp().Logger()
	return c
}

// Write puts text above the bar, if there is one.
func (c *Console) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bars != nil {
		return c.bars.Write(text)
	}
	return c.out.Write(text)
}

// Show draws the state of a run under way or, with no terminal, logs it now and then.
func (c *Console) Show(run store.Run) {
	if run.Live == nil {
		return
	}
	text := run.Progress()
	c.text.Store(&text)
	c.mu.Lock()
	due := !c.terminal && time.Since(c.loggedAt) >= logEvery
	if due {
		c.loggedAt = time.Now()
	}
	if c.terminal && c.bar == nil {
		c.bars = mpb.New(mpb.WithOutput(c.out))
		c.bar = c.bars.AddBar(0, mpb.BarRemoveOnComplete(), mpb.BarWidth(20),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *c.text.Load() })))
	}
	if c.bar != nil {
		c.bar.SetTotal(int64(run.List.Size), false)
		c.bar.SetCurrent(int64(run.Statuses.Total()))
	}
	c.mu.Unlock()
	if due {
		c.Log.Info().Msg(text)
	}
}

// Clear takes the bar away.
func (c *Console) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bars != nil {
		c.bar.Abort(true)
		c.bars.Wait()
		c.bars, c.bar = nil, nil
	}
}
