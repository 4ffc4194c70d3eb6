package domains

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLimits(t *testing.T) {
	pad := func(start, filler, end string, size int) string {
		return start + strings.Repeat(filler, size-len(start)-len(end)) + end
	}
	for _, c := range []struct {
		name    string
		limit   int
		list    func(n int) string
		refusal string
	}{
		{"line", maxLine, func(n int) string { return pad("#", "x", "", n) + "\r\na.test" }, "limit of 1 MiB"},
		{"last line", maxLine, func(n int) string { return "a.test\n" + pad("#", "x", "", n) }, "limit of 1 MiB"},
		{"JSON line", maxLine, func(n int) string { return `{"domain":"a.test"}` + "\n" + pad(`{"domain":"a.test"`, " ", "}", n) }, "limit of 1 MiB"},
		{"CSV row of two lines", maxLine, func(n int) string { return "site,note\n\n" + pad("a.test,\"x\n", "x", `"`, n) }, "from line 3 is longer"},
		{"zone record", maxLine, func(n int) string {
			return "; a note\na.test. NS ns.test.\n" + pad("a.test. NS (\n", "\t", "ns.test. )", n)
		}, "from line 3 is longer"},
		{"columns", maxColumns, func(n int) string { return "a.test" + strings.Repeat(",", n-1) }, "the limit is 16384"},
		{"JSON array", maxJSON, func(n int) string { return pad(`["a.test"`, " ", "]", n) }, "limit of 64 MiB"},
		{"files in a zip", maxZipMembers, func(n int) string { return zipped(t, strings.Fields(numbered("%d.txt a.test", n))...) }, "the limit is 1000"},
		{"layers", maxWrappers, func(n int) string {
			list := "a.test"
			for range n {
				list = gzipped(t, list)
			}
			return list
		}, "more than 3 times"},
		// The byte after the frame's flags gives the window: 0x88 is 128 MiB.
		{"zstd window", 0x88, func(n int) string { return fmt.Sprintf("\x28\xb5\x2f\xfd\x00%s\x31\x00\x00a.test", []byte{byte(n)}) }, "limit of 128 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantEntries(t, "a.test", Options{}, c.list(c.limit))
			wantError(t, c.refusal, Options{}, c.list(c.limit+1))
		})
	}
}

func TestLongFirstJSONLine(t *testing.T) {
	wantEntries(t, "a.test b.test", Options{}, `{"domain":"a.test"`+strings.Repeat(" ", maxLine-20)+"}\n"+`{"domain":"b.test"}`)
}

func TestCommentsDoNotCountTowardsTheNextRecord(t *testing.T) {
	wantEntries(t, "a.test b.test", Options{}, "a.test. NS ns.test.\n"+numbered("; old%d.test. NS ns.test.", maxLine/20)+"b.test. NS ns.test.")
}

func TestLargeZipIsRefusedBeforeItIsCopied(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.zip")
	must(t, os.WriteFile(path, []byte(zipped(t, "a.txt", "a.test")), 0o600))
	must(t, os.Truncate(path, maxZip+1))
	t.Setenv("TMPDIR", filepath.Join(path, "no such folder"))
	if _, err := Read(t.Context(), []Source{File(path)}, Options{}, nil); !strings.Contains(fmt.Sprint(err), "limit of 2 GiB") {
		t.Errorf("error %v", err)
	}
}
