package browsertest

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// Tab is what a test can do alike in each browser. Its methods end the test if they fail.
type Tab interface {
	// Load opens a URL afresh, as a reader who was sent it would.
	Load(url string)
	Click(selector string)
	// Type sends keys to the first element that matches a CSS selector.
	Type(selector, keys string)
	// Press sends one key to whatever has the focus.
	Press(key Key)
	// Resize sets the width of the window in CSS pixels. Firefox may keep it wider than a phone's.
	Resize(width int64)
	// Print returns a PDF.
	Print() []byte
	// JSON returns the value of a JavaScript expression, or what its promise gives.
	JSON(expression string) json.RawMessage
}

// Key is a key that types no text.
type Key struct{ chromium, webDriver string }

// The keys.
var (
	Enter  = Key{kb.Enter, "\ue007"}
	Escape = Key{kb.Escape, "\ue00c"}
)

// InEach runs a subtest in Chromium and one in Firefox. A browser that is missing is skipped, unless $CI is set.
func InEach(t *testing.T, test func(*testing.T, Tab)) {
	t.Helper()
	t.Run("chromium", func(t *testing.T) { test(t, Open(t, "about:blank")) })
	t.Run("firefox", func(t *testing.T) { test(t, openFirefox(t)) })
}

// TextOf returns the words of a PDF, as they are laid out. It needs pdftotext, as Open needs Chromium.
func TextOf(t *testing.T, pdf []byte) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), findProgram(t, "pdftotext"), "-layout", "-", "-")
	command.Stdin = bytes.NewReader(pdf)
	text, err := command.Output()
	if err != nil {
		t.Fatal("pdftotext: ", err)
	}
	return string(text)
}

// Load implements Tab.
func (p *Page) Load(url string) {
	p.t.Helper()
	p.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

// Type implements Tab.
func (p *Page) Type(selector, keys string) {
	p.t.Helper()
	p.Do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// Press implements Tab.
func (p *Page) Press(key Key) {
	p.t.Helper()
	p.Do(chromedp.KeyEvent(key.chromium))
}

// Resize implements Tab.
func (p *Page) Resize(width int64) {
	p.t.Helper()
	p.Emulate(width, "light")
}

// Print implements Tab.
func (p *Page) Print() []byte {
	p.t.Helper()
	return Run(p, chromedp.PrintToPDF())
}

// JSON implements Tab.
func (p *Page) JSON(expression string) json.RawMessage {
	p.t.Helper()
	return json.RawMessage(Eval[string](p, asJSON(expression)))
}

func asJSON(expression string) string {
	return "(async () => JSON.stringify((await (" + expression + ")) ?? null))()"
}
