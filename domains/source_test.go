package domains

import (
	"strings"
	"testing"
)

func TestSpooledStreamCanBeReadTwice(t *testing.T) {
	source, err := Stream("pipe", strings.NewReader("a.test\nb.test\n")).Spool(t.TempDir())
	if err != nil || source.Once {
		t.Fatalf("once %v, error %v", source.Once, err)
	}
	for range 2 {
		summary, err := Read(t.Context(), []Source{source}, Options{}, func(Entry) error { return nil })
		if err != nil || summary.Emitted != 2 {
			t.Errorf("%d domains, error %v", summary.Emitted, err)
		}
	}
}
