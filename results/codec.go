package results

import (
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// Text from a site need not be UTF-8, and evidence keeps it as it came.
var decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()

// Encoded is a type that is stored and sent in binary form.
type Encoded interface{ Row | evidence.Observation }

// Encode returns the binary form of a row or an observation.
func Encode[T Encoded](value *T) ([]byte, error) { return cbor.Marshal(value) }

// EncodedStatus returns the status of an encoded row, far faster than Decode. It reports false for any
// bytes that do not begin as Encode's do: with a short map, whose first key is the status.
func EncodedStatus(row []byte) (Status, bool) {
	const shortMap, longMap, statusKey = 0xa0, 0xb8, 1
	if len(row) < 3 || row[0] <= shortMap || row[0] >= longMap || row[1] != statusKey || row[2] >= byte(StatusCount) {
		return 0, false
	}
	return Status(row[2]), true
}

// DecodeHosting returns the Hosting of an encoded observation. The last home page nearly always tells it,
// and decoding only that is much faster.
func DecodeHosting(data []byte) (evidence.Hosting, error) {
	var homes struct {
		Tries []struct {
			Home *evidence.Fetch `cbor:"7,keyasint"`
		} `cbor:"3,keyasint"`
	}
	var o evidence.Observation
	err := decoding.Unmarshal(data, &homes)
	for _, try := range slices.Backward(homes.Tries) {
		if try.Home != nil && try.Home.Answered() {
			return try.Home.Hosting(), err
		}
	}
	err = Decode(data, &o)
	return o.Hosting(), err
}

// Decode reads what Encode wrote into a zero value.
func Decode[T Encoded](data []byte, value *T) error {
	err := decoding.Unmarshal(data, value)
	if row, isRow := any(value).(*Row); isRow {
		row.markLaterRoutes()
	}
	return err
}
