package wire

import (
	"bytes"
	"net/netip"
	"testing"

	"github.com/ardprobe/ardprobe/results/store"
)

// FuzzMessages holds that whatever is read can be sent on unchanged, and that no other protocol is accepted.
func FuzzMessages(f *testing.F) {
	f.Add(Encode(Work{{Ordinal: 1, Domain: "a.test", SecondLook: true}}))
	f.Add(Encode(Delivery{[]store.Result{{Ordinal: 1}}, []Return{{[]uint32{2}, netip.IPv6Loopback(), "failed"}}}))
	f.Add(Announce(Plan{Hello: Hello{Protocol: Protocol}, Workers: []string{"a"}}))
	f.Add(Announce(Heartbeat{Hello: Hello{Protocol: "1"}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		survives[Work](t, data)
		survives[Delivery](t, data)
		_, plan, isPlan := Hear[Plan](data)
		_, beat, isBeat := Hear[Heartbeat](data)
		if isPlan && plan.Protocol != Protocol || isBeat && beat.Protocol != Protocol {
			t.Errorf("accepted %+v or %+v", plan, beat)
		}
	})
}

func survives[T Payload](t *testing.T, data []byte) {
	if payload, err := Decode[T](data); err == nil {
		sent := Encode(payload)
		if again, err := Decode[T](sent); err != nil || !bytes.Equal(Encode(again), sent) {
			t.Errorf("%+v became %+v, %v", payload, again, err)
		}
	}
}
