package entries

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func FuzzSnapshot(f *testing.F) {
	n := newNights(f)
	n.run(results.Run{}, serves("a"))
	l := n.run(results.Run{}, storetest.Plain("a.test"), storetest.Publisher("b.test", storetest.Manifest("b.test", "b")))
	snapshot, err := cbor.Marshal(l.histories.inOrder)
	storetest.Check(f, err)
	f.Add(snapshot)
	for _, forged := range [][]*publisherHistory{{nil}, {{Documents: []*document{nil}}}, {{Documents: []*document{{Source: Source{Route: 99}}}}}} {
		snapshot, err := cbor.Marshal(forged)
		storetest.Check(f, err)
		f.Add(snapshot)
	}
	site := storetest.Plain("a.test")
	judged, err := results.Judge(&site.Observation, results.Full, site.Bodies)
	storetest.Check(f, err)
	f.Fuzz(func(t *testing.T, snapshot []byte) {
		inOrder, err := decodeSnapshot(snapshot)
		if err != nil {
			return
		}
		saved, _ := cbor.Marshal(inOrder)
		again, err := decodeSnapshot(saved)
		if savedAgain, _ := cbor.Marshal(again); err != nil || len(savedAgain) != len(saved) {
			t.Errorf("the snapshot changes when it is saved again; error %v", err)
		}
		for _, h := range inOrder {
			before := len(h.Documents)
			h.update(&probeResult{Observation: &site.Observation, row: &judged.Row, method: results.Full})
			if len(h.Documents) > before {
				t.Error("a probe that found nothing added a document")
			}
		}
		(&histories{inOrder: inOrder}).documents()
	})
}

func FuzzRepairsForStrictClients(f *testing.F) {
	f.Add(`{"identifier":"urn:ai:A.test.:x","url":"/x","type":"a/b","tags":["a",1],"metadata":{"a":[],"b":1},"URL":1,"n":1e999}`)
	f.Add(`{"identifier":"urn:air:a.test:x","displayName":" ","data":{},"updatedAt":"2026-01-01T00:00:00Z","trustManifest":{"identity":"did:web:a.test"}}`)
	f.Add(`{"identifier":"urn:ai:A.test..:x","url":"/x","type":"a/b"}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, published := range ard.Parse([]byte(`{"entries":[` + text + `]}`)).Entries {
			identifier := published.Fields().Identifier
			e := &Entry{Identifier: ard.NormalIdentifier(identifier), Publisher: ard.Publisher(identifier), Normal: normalise(published, "https://a.test/")}
			served, _ := e.ForClients()
			repairs := [][]byte{served}
			if forCatalog, reason := strict(e); reason == "" {
				repairs = append(repairs, forCatalog.encoded)
			}
			for _, repaired := range repairs {
				if repaired == nil {
					continue
				}
				var read struct{ Identifier, DisplayName, Type string }
				err := errors.Join(json.Unmarshal(repaired, new(any)), json.Unmarshal(repaired, &read))
				if err != nil || ard.Publisher(read.Identifier) != strings.TrimSuffix(e.Publisher, ".") || read.DisplayName == "" || read.Type == "" {
					t.Errorf("%s is repaired as %s; error %v", published.Raw, repaired, err)
				}
			}
		}
	})
}

func TestReasonsForRemovalAreBounded(t *testing.T) {
	var h publisherHistory
	for i := range maxGone + 1 {
		h.noteGone(&document{Source: Source{URL: strconv.Itoa(i)}}, Dropped)
	}
	if h.whyGone("0") != "" || h.whyGone("1") != Dropped {
		t.Errorf("%d reasons are remembered, or not the latest", len(h.Gone))
	}
}
