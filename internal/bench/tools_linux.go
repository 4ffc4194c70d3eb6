package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

type tool string

const (
	ardprobe tool = "ardprobe"
	httpx    tool = "httpx"

	httpxVersion = "v1.9.0"
	// httpxPaths are the four requests that ardprobe makes of every site.
	httpxPaths = "/robots.txt,/.well-known/ard.json,/.well-known/ai-catalog.json,/"
	// shownWrongRows keeps a badly broken run from flooding the terminal.
	shownWrongRows = 20
)

type contender struct {
	Tool   tool
	Binary string // absolute
}

func findContenders(ctx context.Context, s settings, dir string, progress io.Writer) (found []contender, err error) {
	for _, c := range []contender{{ardprobe, s.ardprobe}, {httpx, s.httpx}} {
		switch {
		case s.only != "" && s.only != c.Tool:
			continue
		case c.Binary != "":
			c.Binary, err = exec.LookPath(c.Binary)
		case c.Tool == ardprobe:
			c.Binary, err = goInstall(ctx, "github.com/ardprobe/ardprobe/cmd/ardprobe", filepath.Join(dir, "ardprobe"), progress)
		default:
			c.Binary, err = cachedHTTPX(ctx, progress)
		}
		if err != nil {
			return nil, fmt.Errorf("get %s: %w", c.Tool, err)
		}
		if c.Binary, err = filepath.Abs(c.Binary); err != nil {
			return nil, err
		}
		found = append(found, c)
	}
	return found, nil
}

func cachedHTTPX(ctx context.Context, progress io.Writer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(cache, "ardprobe", "httpx-"+httpxVersion, "httpx")
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	return goInstall(ctx, "github.com/projectdiscovery/httpx/cmd/httpx@"+httpxVersion, binary, progress)
}

func goInstall(ctx context.Context, pkg, binary string, progress io.Writer) (string, error) {
	_, _ = fmt.Fprintln(progress, "building", pkg)
	cmd := exec.CommandContext(ctx, "go", "install", pkg)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOBIN="+filepath.Dir(binary)), progress
	return binary, cmd.Run()
}

// script is the tool's whole job, for a shell in the trial's folder with the binary as $0.
// Only httpx is tuned: ardprobe runs with its defaults.
func (t tool) script(threads int, explore bool) string {
	if t == httpx {
		return `exec "$0" -l ` + listFile + ` -path ` + httpxPaths + ` -fr -nfs -t ` + strconv.Itoa(threads) + ` -rl 1000000 -timeout 12 -r ` + resolverIP +
			` -duc -no-stdin -cdn=false -silent -nc -sc -o ` + outputFile
	}
	return `"$0" run ` + listFile + ` --explore=` + strconv.FormatBool(explore) + ` --db ` + storeFile + ` --allow-net ` + simweb.Network.String() + ` --contact https://bench.test/ &&
		"$0" export --db ` + storeFile + ` --format jsonl --out ` + outputFile
}

// list is the tool's input. Without a scheme, httpx would try plain HTTP as well.
func (t tool) list(domains []string) []byte {
	var list bytes.Buffer
	for _, domain := range domains {
		if t == httpx {
			list.WriteString("https://")
		}
		list.WriteString(domain + "\n")
	}
	return list.Bytes()
}

// lostSites counts the reachable domains for which httpx's output lacks the answer to a path.
func lostSites(reachable []string, output []byte) (lost int) {
	answered := map[string]bool{}
	for line := range strings.Lines(string(output)) {
		url, _, _ := strings.Cut(line, " ")
		answered[url] = true
	}
	for _, domain := range reachable {
		for path := range strings.SplitSeq(httpxPaths, ",") {
			if !answered["https://"+domain+path] {
				lost++
				break
			}
		}
	}
	return lost
}

// check refuses a figure for work that was not done, or was done wrongly.
func (t tool) check(web *simweb.Web, output []byte) error {
	if n := web.Traffic().Forbidden; n > 0 {
		return fmt.Errorf("%d connections went outside %s", n, simweb.Network)
	}
	if t == httpx {
		if len(output) == 0 {
			return errors.New("httpx reached no site")
		}
		return nil
	}
	wrong, err := web.Score(bytes.NewReader(output))
	if len(wrong) > 0 {
		return fmt.Errorf("%d wrong rows, such as:\n%s", len(wrong), strings.Join(wrong[:min(len(wrong), shownWrongRows)], "\n"))
	}
	return err
}
