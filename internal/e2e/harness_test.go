//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	exitDone       = 0
	exitBadInput   = 2
	exitUnfinished = 3
	// killed is what a process that a signal ended has for a status.
	killed = -1
)

var binaryFolder string

func TestMain(m *testing.M) {
	if config := os.Getenv(nodeVariable); config != "" {
		serveAsNode(config)
		return
	}
	fleettest.RunTogether()
	var err error
	if binaryFolder, err = os.MkdirTemp("", "ardprobe-e2e"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryFolder)
	m.Run()
}

var binary = sync.OnceValues(func() (string, error) {
	// The test cache knows only the files that this process looks at.
	_ = filepath.WalkDir("../..", func(_ string, entry fs.DirEntry, _ error) error {
		if entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", binaryFolder, "../../cmd/ardprobe").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return filepath.Join(binaryFolder, "ardprobe"), nil
})

// halfHeld stops a process of eight slots in mid-run, with domains yet to start.
var halfHeld = fleettest.Sites{Size: 40, Held: fleettest.From(20)}

// desk is a folder with a list in it, from which a user probes a simulated web.
type desk struct {
	*testing.T
	web    *fleettest.Web
	folder string
	env    []string
}

func newDesk(t *testing.T, sites fleettest.Sites) *desk {
	t.Parallel()
	d := &desk{T: t, web: fleettest.StartWeb(t, sites), folder: t.TempDir()}
	d.write("list.txt", []byte(d.web.List()))
	d.env = []string{"SSL_CERT_FILE=" + d.write("roots.pem", d.web.RootPEM())}
	return d
}

func (d *desk) check(err error) {
	d.Helper()
	fleettest.Check(d, err)
}

func (d *desk) write(name string, data []byte) (path string) {
	path = filepath.Join(d.folder, name)
	d.check(os.WriteFile(path, data, 0o600))
	return path
}

func (d *desk) command(args ...string) *exec.Cmd {
	path, err := binary()
	d.check(err)
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = d.folder, d.env
	return cmd
}

// onWeb adds the flags that keep a command inside the simulated web.
func (d *desk) onWeb(command []string, flags []string) *exec.Cmd {
	return d.command(slices.Concat(command, []string{
		"--resolver", d.web.Resolver().String(), "--proxy", d.web.ProxyURL(), "--allow-net", simweb.Network.String(), "--concurrency", "8",
	}, flags)...)
}

// runCommand has a timeout that lets a site be held for as long as a test likes.
func (d *desk) runCommand(flags ...string) *exec.Cmd {
	return d.onWeb([]string{"run", "list.txt", "--timeout", "10m"}, flags)
}

func (d *desk) run(flags ...string) *process    { return d.start(d.runCommand(flags...)) }
func (d *desk) worker(flags ...string) *process { return d.start(d.onWeb([]string{"worker"}, flags)) }

// ardprobe runs a command that needs no web, and must succeed.
func (d *desk) ardprobe(args ...string) *process {
	d.Helper()
	return d.start(d.command(args...)).exits(exitDone)
}

// limited puts a command under a ulimit.
func limited(cmd *exec.Cmd, limit string) *exec.Cmd {
	cmd.Path, cmd.Args = "/bin/sh", slices.Concat([]string{"sh", "-c", "ulimit " + limit + ` && exec "$@"`, "sh"}, cmd.Args)
	return cmd
}

// process is killed when the test ends.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr *fleettest.Output
	ended          chan struct{}
}

func (d *desk) start(cmd *exec.Cmd) *process {
	p := &process{t: d.T, cmd: cmd, stdout: new(fleettest.Output), stderr: fleettest.NewOutput(d, cmd.String()), ended: make(chan struct{})}
	if cmd.Stdout = p.stdout; cmd.Stderr == nil {
		cmd.Stderr = p.stderr
	}
	d.check(cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	d.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-p.ended
	})
	return p
}

func (p *process) signal(signal os.Signal) *process {
	p.t.Helper()
	fleettest.Check(p.t, p.cmd.Process.Signal(signal))
	return p
}

func (p *process) kill() {
	p.t.Helper()
	p.signal(os.Kill).exits(killed)
}

// exits waits for the status, and for standard error to hold each of the phrases.
func (p *process) exits(status int, phrases ...string) *process {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(fleettest.Patience):
		p.t.Fatalf("gave up waiting for %s", p.cmd)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("exit status %d, want %d: %s", got, status, p.cmd)
	}
	fleettest.Mentions(p.t, p.stderr.String(), phrases...)
	return p
}

func (p *process) prints(phrases ...string) {
	p.t.Helper()
	fleettest.Mentions(p.t, p.stdout.String(), phrases...)
}

func (d *desk) db() string { return filepath.Join(d.folder, "ardprobe.db") }

// record returns that of the latest run, or an empty one.
func (d *desk) record() *store.Run {
	if s, err := store.Open(d.db()); err == nil {
		if record, err := s.Run(0); err == nil {
			return record
		}
	}
	return new(store.Run)
}

func (d *desk) done() int { return d.record().Statuses.Total() }

func (d *desk) awaitRows(count int) {
	d.Helper()
	fleettest.Await(d, fmt.Sprint(count, " rows"), func() bool { return d.done() >= count })
}

func (d *desk) checkReports(want int) {
	d.Helper()
	if files, _ := filepath.Glob(filepath.Join(d.folder, "probe-*")); len(files) != 2*want {
		d.Errorf("report files %v, want %d pairs", files, want)
	}
}

// finishes waits for a run to end well, and checks every row against the web's truth.
func (d *desk) finishes(run *process, phrases ...string) (rows string) {
	d.Helper()
	run.exits(exitDone, phrases...)
	rows = d.ardprobe("export", "--format", "jsonl").stdout.String()
	d.web.CheckRows(d, strings.NewReader(rows))
	if done := d.done(); done != len(d.web.Domains()) {
		d.Errorf("the record counts %d rows", done)
	}
	return rows
}

var (
	// Ports lie below the range that systems hand out unasked, so that none is taken before its use.
	firstPort  = 20000 + rand.IntN(10000)
	portsGiven atomic.Int32
)

func freeAddress() string {
	for {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+int(portsGiven.Add(1)))
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}
