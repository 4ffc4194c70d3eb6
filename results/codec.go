package results

import (
	"slices"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// Text from a site need not be UTF-8, and evidence keeps it as it came.
var decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()

// Encoded is a type that is stored and sent in binary form.
type Encoded interface{ Row | Observation }

// Encode returns the binary form of a row or an observation.
func Encode[T Encoded](value *T) ([]byte, error) { return cbor.Marshal(value) }

// Decode reads what Encode wrote into a zero value.
func Decode[T Encoded](data []byte, value *T) error { return decoding.Unmarshal(data, value) }

// silentDNS holds, by their encoding, answers with no record in them. Nearly every domain gives one
// of a few, and decoding it each time would take a quarter of a recount.
var silentDNS = struct {
	sync.RWMutex
	decoded map[string]DNSNames
}{decoded: map[string]DNSNames{}}

const maxSilentDNS = 256

// UnmarshalCBOR is for Decode.
func (names *DNSNames) UnmarshalCBOR(data []byte) error {
	silentDNS.RLock()
	*names = silentDNS.decoded[string(data)]
	silentDNS.RUnlock()
	if *names != nil {
		return nil
	}
	err := decoding.Unmarshal(data, (*[]DNSName)(names))
	if err == nil && !slices.ContainsFunc(*names, DNSName.hasRecords) {
		silentDNS.Lock()
		defer silentDNS.Unlock()
		if len(silentDNS.decoded) < maxSilentDNS {
			silentDNS.decoded[string(data)] = slices.Clip(*names)
		}
	}
	return err
}

func (n DNSName) hasRecords() bool {
	return slices.ContainsFunc(n.Queries, func(q Query) bool { return len(q.Records) > 0 })
}
