package browsertest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// firefoxPreferences have Marionette choose a free port, and leave Firefox unable to look up any name.
const firefoxPreferences = `user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

// firefox speaks Marionette, Firefox's own form of WebDriver, which needs no driver program. A message
// is its length, a colon and JSON.
type firefox struct {
	t       testing.TB
	conn    net.Conn
	replies *bufio.Reader
	sent    int
}

// parameters are those of every command that is used here.
type parameters struct {
	URL     string     `json:"url,omitempty"`
	Using   string     `json:"using,omitempty"`
	Value   string     `json:"value,omitempty"`
	ID      string     `json:"id,omitempty"`
	Text    string     `json:"text,omitempty"`
	Script  string     `json:"script,omitempty"`
	Width   int64      `json:"width,omitempty"`
	Height  int64      `json:"height,omitempty"`
	Actions []keyboard `json:"actions,omitempty"`
}

type keyboard struct {
	Type    string      `json:"type"`
	ID      string      `json:"id"`
	Actions []keyAction `json:"actions"`
}

type keyAction struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

func openFirefox(t testing.TB) *firefox {
	t.Helper()
	program, profile := findProgram(t, "firefox-esr", "firefox"), t.TempDir()
	f := &firefox{t: t}
	f.must(os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o666))
	browser := exec.CommandContext(t.Context(), program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	// Wait returns only when the processes that share this pipe have ended, and can write to the profile no more.
	browser.Env, browser.Stderr, browser.WaitDelay = append(os.Environ(), "HOME="+profile), io.Discard, 10*time.Second
	f.must(browser.Start())
	t.Cleanup(func() { _ = browser.Wait() })

	deadline := time.Now().Add(patience)
	var port []byte
	for len(port) == 0 {
		time.Sleep(50 * time.Millisecond)
		if time.Now().After(deadline) {
			t.Fatal("Firefox did not start")
		}
		port, _ = os.ReadFile(filepath.Join(profile, "MarionetteActivePort")) // It is missing until then.
	}
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+string(bytes.TrimSpace(port)))
	f.must(err)
	t.Cleanup(func() { _ = conn.Close() })
	f.conn, f.replies = conn, bufio.NewReader(conn)
	f.read() // The greeting.
	f.call("NewSession", parameters{}, nil)
	f.Resize(1280)
	return f
}

func (f *firefox) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal("Firefox: ", err)
	}
}

func (f *firefox) read() []byte {
	f.t.Helper()
	f.must(f.conn.SetDeadline(time.Now().Add(patience)))
	var length int
	_, err := fmt.Fscanf(f.replies, "%d:", &length)
	f.must(err)
	message := make([]byte, length)
	_, err = io.ReadFull(f.replies, message)
	f.must(err)
	return message
}

// call decodes the command's value into value, unless that is nil.
func (f *firefox) call(command string, p parameters, value any) {
	f.t.Helper()
	encoded, err := json.Marshal(p)
	f.must(err)
	f.sent++
	message := fmt.Sprintf(`[0,%d,"WebDriver:%s",%s]`, f.sent, command, encoded)
	_, err = fmt.Fprintf(f.conn, "%d:%s", len(message), message)
	f.must(err)
	var reply [4]json.RawMessage
	f.must(json.Unmarshal(f.read(), &reply))
	if failure := string(reply[2]); failure != "null" {
		f.t.Fatalf("Firefox: %s %s: %s", command, encoded, failure)
	}
	if value != nil {
		f.must(json.Unmarshal(reply[3], &struct{ Value any }{value}))
	}
}

func (f *firefox) find(selector string) string {
	f.t.Helper()
	var element struct {
		ID string `json:"element-6066-11e4-a52e-4f735466cecf"`
	}
	f.call("FindElement", parameters{Using: "css selector", Value: selector}, &element)
	return element.ID
}

func (f *firefox) Load(url string) {
	f.t.Helper()
	f.call("Navigate", parameters{URL: "about:blank"}, nil)
	f.call("Navigate", parameters{URL: url}, nil)
}

func (f *firefox) Click(selector string) {
	f.t.Helper()
	f.call("ElementClick", parameters{ID: f.find(selector)}, nil)
}

func (f *firefox) Type(selector, keys string) {
	f.t.Helper()
	f.call("ElementSendKeys", parameters{ID: f.find(selector), Text: keys}, nil)
}

func (f *firefox) Press(key Key) {
	f.t.Helper()
	f.call("PerformActions", parameters{Actions: []keyboard{{"key", "keyboard", []keyAction{{"keyDown", key.webDriver}, {"keyUp", key.webDriver}}}}}, nil)
}

func (f *firefox) Resize(width int64) {
	f.t.Helper()
	f.call("SetWindowRect", parameters{Width: width, Height: 900}, nil)
}

func (f *firefox) Print() (pdf []byte) {
	f.t.Helper()
	f.call("Print", parameters{}, &pdf)
	return pdf
}

func (f *firefox) JSON(expression string) json.RawMessage {
	f.t.Helper()
	var text string
	f.call("ExecuteScript", parameters{Script: "return " + asJSON(expression)}, &text)
	return json.RawMessage(text)
}
