package crawler

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/resolver"
)

func TestAnAttributeIsTheFirstOfItsKeyAsItWasSent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line, want, present := "a. TXT", "", false
		for range rapid.IntRange(1, 4).Draw(t, "strings") {
			key := rapid.SampledFrom([]string{"path=", "PATH=", "paths=", " path=", "="}).Draw(t, "key")
			value := rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "value")
			line += ` "` + key
			for _, b := range value {
				line += fmt.Sprintf(`\%03d`, b)
			}
			line += `"`
			if strings.ToLower(key) == "path=" && !present {
				want, present = string(value), true
			}
		}
		record, err := resolver.ParseRecord(line)
		if err != nil {
			t.Fatal(err)
		}
		if got, found := attribute([]resolver.Record{record}, "path"); got != want || found != present {
			t.Fatalf("%s gave %q, %t", line, got, found)
		}
	})
}
