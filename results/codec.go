package results

import (
	"github.com/fxamacker/cbor/v2"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// Text from a site need not be UTF-8, and evidence keeps it as it came.
var decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()

// Encoded is a type that is stored and sent in binary form.
type Encoded interface{ Row | evidence.Observation }

// Encode returns the binary form of a row or an observation.
func Encode[T Encoded](value *T) ([]byte, error) { return cbor.Marshal(value) }

// Decode reads what Encode wrote into a zero value.
func Decode[T Encoded](data []byte, value *T) error {
	err := decoding.Unmarshal(data, value)
	if row, isRow := any(value).(*Row); isRow {
		row.markLaterRoutes()
	}
	return err
}
