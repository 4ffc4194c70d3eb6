package results_test

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func TestDNSAnswersComeBackAsTheyWereStored(t *testing.T) {
	query := rapid.Custom(func(t *rapid.T) evidence.Query {
		return evidence.Query{
			Type:    rapid.SampledFrom([]string{"SVCB", "TXT"}).Draw(t, "type"),
			Failure: rapid.SampledFrom([]evidence.Reason{evidence.NoReason, evidence.NXDomain, evidence.DNSTimeout}).Draw(t, "failure"),
			Records: rapid.SampledFrom([][]string{nil, nil, nil, {"a"}, {"\xff"}}).Draw(t, "records"),
		}
	})
	name := rapid.Custom(func(t *rapid.T) evidence.DNSName {
		return evidence.DNSName{Label: evidence.LabelIndex, Queries: rapid.SliceOfN(query, 1, 2).Draw(t, "queries")}
	})
	rapid.Check(t, func(t *rapid.T) {
		stored := evidence.Observation{Domain: "a.test", Tries: []evidence.Try{{DNS: rapid.SliceOfN(name, 1, 2).Draw(t, "names")}}}
		data, err := results.Encode(&stored)
		// The second time may find what the first one decoded.
		for range 2 {
			var read evidence.Observation
			if err != nil || results.Decode(data, &read) != nil || !reflect.DeepEqual(read, stored) {
				t.Fatalf("%+v comes back as %+v, %v", stored, read, err)
			}
		}
	})
}
