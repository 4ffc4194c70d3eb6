package report

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// WriteJSON writes the report in a form that encoding/json reads back into a Report. Equal reports
// give equal bytes.
func WriteJSON(w io.Writer, r *Report) error {
	// An Encoder streams, where encoding/json would hold a large report twice over.
	out := jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(out, r, jsonv1.FormatDurationAsNano(true))
}
