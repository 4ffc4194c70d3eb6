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

// The short cuts must give what a whole decoding gives.
func FuzzPartialDecoding(f *testing.F) {
	home := answered(200)
	home.Hops[0].Platform.Server = "cloudflare"
	row, _ := results.Encode(&results.Row{Status: results.StatusUnknown, Entries: 2})
	observation, _ := results.Encode(&evidence.Observation{Domain: "a.test", Tries: []evidence.Try{{Home: home}, {Robots: answered(404)}}})
	f.Add(row)
	f.Add(observation)
	f.Fuzz(func(t *testing.T, data []byte) {
		var row results.Row
		if results.Decode(data, &row) == nil && row.Status < results.StatusCount {
			encoded, _ := results.Encode(&row)
			if status, ok := results.EncodedStatus(encoded); ok && status != row.Status {
				t.Errorf("the status is %s, not %s", status, row.Status)
			}
		}
		hosting, err := results.DecodeHosting(data)
		var o evidence.Observation
		if results.Decode(data, &o) == nil && (err != nil || hosting != o.Hosting()) {
			t.Errorf("the hosting is %+v, not %+v; error %v", hosting, o.Hosting(), err)
		}
	})
}
