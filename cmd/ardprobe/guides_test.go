//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// TestMain acts as the program when a guide calls this binary by that name. Any command that can
// reach the web is then held to the simulated one.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "ardprobe" {
		if cmd, _, err := newRoot().Find(os.Args[1:]); err == nil && cmd.Flag("resolver") != nil {
			os.Args = append(os.Args, "--resolver", os.Getenv("SIMWEB_RESOLVER"), "--proxy", os.Getenv("SIMWEB_PROXY"), "--allow-net", simweb.Network.String())
		}
		main()
	}
	fleettest.RunTogether()
	m.Run()
}

// guideWeb has stand-ins for the hosts that the guides name.
func guideWeb(t *testing.T) *simweb.Web {
	site := func(domain string, replies map[string]*simweb.Reply) simweb.Case {
		return simweb.Case{Domain: domain, Site: simweb.Host{HTTP: replies}}
	}
	return simtest.StartTest(t, simweb.Options{Cases: []simweb.Case{
		site("tranco-list.eu", map[string]*simweb.Reply{
			"/api/lists/date/latest": {Body: `{"list_id": "AB12C", "available": true}`},
			"/download/AB12C/10000":  {Body: "1,growing.test\n2,github.com\n3,api.mcp.github.com\n"},
		}),
		site("registry.modelcontextprotocol.io", map[string]*simweb.Reply{
			"/v0.1/servers": {Body: `{"servers": [{"server": {"name": "test.tools/a", "remotes": [{"url": "https://tools.test/mcp"}]}}], "metadata": {}}`},
		}),
		site("growing.test", map[string]*simweb.Reply{evidence.ARDPath: {Body: "{manifest 2}", Then: &simweb.Reply{Body: "{manifest 3}"}}}),
		site("tools.test", map[string]*simweb.Reply{evidence.ARDPath: {Body: "{manifest 1}"}}),
		site("api.mcp.github.com", map[string]*simweb.Reply{evidence.AICatalogPath: {Body: "{manifest 4}"}}),
		site("github.com", nil),
		site("mcp.github.com", map[string]*simweb.Reply{evidence.ARDPath: {Body: "{manifest 1}"}}),
	}})
}

// newReader returns a shell in a folder that looks like a built clone. Its PATH has no tool that could
// reach a network, and a go that only says how it was called.
func newReader(ctx context.Context, t *testing.T) *exec.Cmd {
	web, folder := guideWeb(t), t.TempDir()
	bin := filepath.Join(folder, "bin")
	fleettest.Check(t, os.Mkdir(bin, 0o700))
	self, err := os.Executable()
	fleettest.Check(t, err)
	fleettest.Check(t, os.Symlink(self, filepath.Join(bin, "ardprobe")))
	for name, tool := range map[string]string{"mv": "mv", "cat": "cat", "make": "make", "go": "echo"} {
		path, err := exec.LookPath(tool)
		fleettest.Check(t, err)
		fleettest.Check(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	fleettest.Check(t, os.WriteFile(filepath.Join(folder, "Makefile"), []byte(readPage(t, "Makefile")), 0o600))
	fleettest.Check(t, os.WriteFile(filepath.Join(folder, "roots.pem"), web.RootPEM(), 0o600))

	shell := exec.CommandContext(ctx, "sh", "-ex")
	shell.Dir = folder
	shell.Env = []string{
		"PATH=" + bin, "SSL_CERT_FILE=" + filepath.Join(folder, "roots.pem"),
		"SIMWEB_RESOLVER=" + web.Resolver().String(), "SIMWEB_PROXY=" + web.ProxyURL(),
	}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	return shell
}

// announcedFailure is a command whose comment says that it ends with another status than 0.
var announcedFailure = regexp.MustCompile(`(?m) +# exits with (\d).*$`)

func TestTheGuidesWorkAsShown(t *testing.T) {
	t.Parallel()
	for page, phrases := range map[string][]string{
		"README.md":                 {"Simulated: at least", "of 3,000 sites", "At least 1 of 50 sites"},
		"docs/installing.md":        {"ardprobe version", "of 300 sites"},
		"docs/researcher.md":        {"Tranco list AB12C", "At least 2 of 3 sites", "Verified:", "growing.test", "Exploring found 1 more host"},
		"docs/registry-operator.md": {"as of run 1: 8", "from run 1 to run 2: 1 added, 0 changed, 0 removed", "Nothing to delete.", "as of run 3: 9", "imported: 3"},
		"docs/journalist.md":        {"Published: 31 of 50", "api.mcp.github.com is serving", "Verified:", "No difference.", "Exploring found 1 more host"},
	} {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			var script strings.Builder
			for _, block := range codeBlock.FindAllStringSubmatch(readPage(t, page), -1) {
				if block[1] == "sh" {
					script.WriteString(announcedFailure.ReplaceAllString(block[2], ` || [ $$? = $1 ]`))
				}
			}
			fmt.Fprintln(&script, `[ ! -f imported ] || echo "imported: $(cat imported)"`)
			ctx, cancel := context.WithTimeout(t.Context(), fleettest.Patience)
			defer cancel()
			shell := newReader(ctx, t)
			shell.Args = append(shell.Args, "-c", script.String())
			output, err := shell.CombinedOutput()
			if err != nil {
				t.Fatalf("%v:\n%s", err, output)
			}
			fleettest.Mentions(t, string(output), phrases...)
		})
	}
}

func TestTheNightlyScriptSurvivesAnUpgrade(t *testing.T) {
	t.Parallel()
	_, section, _ := strings.Cut(readPage(t, "docs/registry-operator.md"), "## Every night")
	ctx, cancel := context.WithTimeout(t.Context(), fleettest.Patience)
	defer cancel()
	shell := newReader(ctx, t)
	db := filepath.Join(shell.Dir, "ardprobe.db")
	// The released store's last run is unfinished, and here so is a night of another version.
	writeFixture(t, "released.db", db)
	night := results.Run{Rules: results.Rules - 1, List: results.List{Sources: []results.ListSource{{Name: results.PublishersList}}}}
	night.Settings = results.Settings{Timeout: crawler.DefaultTimeout, UserAgent: "ardprobe/0.0 (+https://example.org/crawler)"}
	storetest.WriteSites(t, db, night, storetest.Publisher("tools.test", storetest.Manifest("tools.test", "x")), &storetest.Site{Observation: evidence.Observation{Domain: "b.test"}})
	shell.Args = append(shell.Args, "-c", "echo 2 > imported\n"+codeBlock.FindStringSubmatch(section)[2]+`echo "imported: $(cat imported)"`)
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	fleettest.Mentions(t, string(output), "leaving run 4", "Entries from run 2 to run 5", "imported: 5")
}

func TestARunKeepsItsListsColumns(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), fleettest.Patience)
	defer cancel()
	shell := newReader(ctx, t)
	fleettest.Check(t, os.WriteFile(filepath.Join(shell.Dir, "list.csv"), []byte("Trade;Website\nTools;tools.test\nCode;github.com\nTools;growing.test\n"), 0o600))
	shell.Args = append(shell.Args, "-c", "ardprobe run list.csv; mv list.csv gone; ardprobe run --from 1 --status serving; ardprobe report --by trade")
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	fleettest.Mentions(t, strings.Join(strings.Fields(string(output)), " "), "By Trade", "Tools 2 2 0 0 0 2 of 2", "Code 1 0 0 1 0 0 of 1")
}
