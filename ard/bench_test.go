package ard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/ard"
)

const typicalEntry = `
    {
      "identifier": "urn:air:a.test:mcp:forecast-%d",
      "displayName": "Harbour forecast",
      "type": "application/mcp-server-card+json",
      "url": "https://mcp.a.test/forecast/server-card",
      "description": "Tides, wind and swell for any harbour, by the hour and up to ten days ahead.",
      "tags": ["weather", "sailing"],
      "updatedAt": "2026-08-26T12:00:00Z",
      "representativeQueries": ["when is high tide tomorrow", "is it safe to sail this weekend"]
    }`

// filled returns a manifest of about size bytes, whose elements follow a format that may take their index.
func filled(size int, element string) []byte {
	body := []byte(`{"specVersion":"0.9","entries":[` + idOnly)
	for i := 0; len(body) < size; i++ {
		if body = append(body, ','); strings.Contains(element, "%d") {
			body = fmt.Appendf(body, element, i)
		} else {
			body = append(body, element...)
		}
	}
	return append(body, `,{"url":1}]}`...)
}

func BenchmarkManifest(b *testing.B) {
	for _, c := range []struct {
		name, element string
		size          int
	}{
		{"small", typicalEntry, 4 << 10},
		{"large", typicalEntry, ard.MaxBytes},
		{"numbers", "0", ard.MaxBytes},
		{"empty-objects", "{}", ard.MaxBytes},
	} {
		body := filled(c.size, c.element)
		b.Run(c.name+"/parse", func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				ard.Parse(body)
			}
		})
		b.Run(c.name+"/validate", func(b *testing.B) {
			d := ard.Parse(body)
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				ard.Validate(d, ard.Origin{Domain: "a.test"})
			}
		})
	}
}

func BenchmarkSchemaOrgBlock(b *testing.B) {
	block := []byte(`[` + strings.Repeat(`{"@type":"Product","identifier":"sku-1","url":"https://a.test/p","name":"Oilskin jacket"},`, 50) + `{}]`)
	b.SetBytes(int64(len(block)))
	for b.Loop() {
		ard.ParseJSONLD(block)
	}
}
