// Package browsertest drives pages in headless Chromium and Firefox, for tests.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// patience ends a test that waits for something that never comes.
const patience = 90 * time.Second

// Page is the one tab of a browser. Its methods end the test if they fail.
type Page struct {
	t   testing.TB
	ctx context.Context
}

// Open starts a browser that can reach only loopback, and loads url. The test fails on any error
// in the page's console, which includes a breach of its Content-Security-Policy. Without Chromium
// the test is skipped, unless $CI is set.
func Open(t testing.TB, url string) *Page {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findProgram(t, "chromium", "chromium-browser", "google-chrome")), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)

	messages, drained := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Type == chromedp.ConsoleError {
				t.Errorf("the page's console says: %s", message)
			}
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-drained
	})
	p := &Page{t, ctx}
	p.Do(chromedp.Navigate(url))
	return p
}

func findProgram(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("there is no %s on PATH, and $CI is set", names[0])
	}
	t.Skipf("there is no %s on PATH", names[0])
	return ""
}

// Run returns the value of one action.
func Run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return value
}

// Eval returns the value of a JavaScript expression, or what its promise gives.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return Run(p, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Do runs actions in order.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	Run(p, chromedp.Steps(steps...))
}

// Click clicks the first element that matches a CSS selector.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Text returns the text of the first element that matches a CSS selector, once it is visible.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	p.Do(chromedp.WaitVisible(chromedp.CSS(selector)))
	return Run(p, chromedp.Text(chromedp.CSS(selector)))
}

// Emulate sets the width of the window in CSS pixels, and its colour scheme: "light" or "dark".
func (p *Page) Emulate(width int64, scheme string) {
	p.t.Helper()
	p.Do(chromedp.EmulateViewport(width, 900))
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	if err != nil {
		p.t.Fatal(err)
	}
}

// Keep saves a screenshot or a PDF for people to look at, if the test runs with -artifacts.
func (p *Page) Keep(name string, capture chromedp.Action[[]byte]) {
	p.t.Helper()
	if err := os.WriteFile(filepath.Join(p.t.ArtifactDir(), name), Run(p, capture), 0o666); err != nil {
		p.t.Fatal(err)
	}
}
