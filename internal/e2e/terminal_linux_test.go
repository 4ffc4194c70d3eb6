package e2e

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ardprobe/ardprobe/internal/fleettest"
)

// openTerminal returns the two ends of a pseudo-terminal.
func (d *desk) openTerminal() (screen, terminal *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		d.Skip("no pseudo-terminal:", err)
	}
	d.Cleanup(func() { _ = screen.Close() })
	fd := int(screen.Fd())
	d.check(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	d.check(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	d.check(err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	d.check(err)
	return screen, terminal
}

func TestATerminalGetsABarWithLogLinesAboveIt(t *testing.T) {
	d := newDesk(t, halfHeld)
	screen, terminal := d.openTerminal()
	cmd := d.runCommand("--exclude", d.write("opt-outs.txt", nil))
	cmd.Stderr = terminal
	run := d.start(cmd)
	d.check(terminal.Close())
	shown, closed := fleettest.NewOutput(t, "terminal"), make(chan struct{})
	go func() {
		_, _ = io.Copy(shown, screen)
		close(closed)
	}()

	shown.Await(t, "] 20/40, ")
	d.write("opt-outs.txt", []byte("nobody.test\n"))
	shown.Await(t, "read the changed exclusions")
	d.web.Release()
	d.finishes(run)
	<-closed
	const erase = "\x1b[1A\x1b[J"
	if text := shown.String(); !strings.HasSuffix(text, erase) {
		t.Errorf("the bar was not taken away: %q", text[max(0, len(text)-200):])
	}
	if strings.Contains(run.stdout.String(), "\x1b") {
		t.Errorf("standard output holds escapes: %q", run.stdout)
	}
}
