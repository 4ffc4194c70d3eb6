package results_test

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/results"
)

func TestDNSAnswersComeBackAsTheyWereStored(t *testing.T) {
	query := rapid.Custom(func(t *rapid.T) results.Query {
		return results.Query{
			Type:    rapid.SampledFrom([]string{"SVCB", "TXT"}).Draw(t, "type"),
			Failure: rapid.SampledFrom([]results.Reason{results.NoReason, results.NXDomain, results.DNSTimeout}).Draw(t, "failure"),
			Records: rapid.SampledFrom([][]string{nil, nil, nil, {"a"}, {"\xff"}}).Draw(t, "records"),
		}
	})
	name := rapid.Custom(func(t *rapid.T) results.DNSName {
		return results.DNSName{Label: results.LabelIndex, Queries: rapid.SliceOfN(query, 1, 2).Draw(t, "queries")}
	})
	rapid.Check(t, func(t *rapid.T) {
		stored := results.Observation{Domain: "a.test", Tries: []results.Try{{DNS: rapid.SliceOfN(name, 1, 2).Draw(t, "names")}}}
		data, err := results.Encode(&stored)
		// The second time may find what the first one decoded.
		for range 2 {
			var read results.Observation
			if err != nil || results.Decode(data, &read) != nil || !reflect.DeepEqual(read, stored) {
				t.Fatalf("%+v comes back as %+v, %v", stored, read, err)
			}
		}
	})
}
