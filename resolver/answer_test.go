package resolver

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/miekg/dns"
	"pgregory.net/rapid"
)

var question = Question{"_entries._agents.a.test", TypeSVCB}

// raw returns a record of the question's name whose data is exactly these bytes.
func raw(recordType uint16, data []byte) dns.RR {
	return &dns.RFC3597{Hdr: dns.RR_Header{Name: dns.Fqdn(question.Name), Rrtype: recordType, Class: dns.ClassINET}, Rdata: hex.EncodeToString(data)}
}

func packReply(t rapid.TB, q Question, change func(*dns.Msg)) []byte {
	msg := new(dns.Msg).SetQuestion(dns.Fqdn(q.Name), q.Type)
	msg.Response, msg.RecursionAvailable = true, true
	change(msg)
	packet, err := msg.Pack()
	if err != nil {
		t.Fatal(err)
	}
	return packet
}

func TestReadReply(t *testing.T) {
	const ignored = Failure(255)
	for name, c := range map[string]struct {
		change func(*dns.Msg)
		want   Failure
	}{
		"no data":               {func(*dns.Msg) {}, NoFailure},
		"another letter case":   {func(m *dns.Msg) { m.Question[0].Name = strings.ToUpper(m.Question[0].Name) }, NoFailure},
		"no such name":          {func(m *dns.Msg) { m.Rcode = dns.RcodeNameError }, NoSuchName},
		"a failure":             {func(m *dns.Msg) { m.Rcode = dns.RcodeServerFailure }, ServerFailure},
		"a bare refusal":        {func(m *dns.Msg) { m.Rcode, m.Question = dns.RcodeRefused, nil }, Refused},
		"a referral":            {func(m *dns.Msg) { m.RecursionAvailable = false }, Refused},
		"a block with no code":  {func(m *dns.Msg) { m.Rcode, m.RecursionAvailable = dns.RcodeNameError, false }, Filtered},
		"a bare denial":         {func(m *dns.Msg) { m.Rcode, m.Question = dns.RcodeNameError, nil }, ignored},
		"another name's answer": {func(m *dns.Msg) { m.Question[0].Name = "b.test." }, ignored},
		"another type's answer": {func(m *dns.Msg) { m.Question[0].Qtype = TypeA }, ignored},
		"our own query":         {func(m *dns.Msg) { m.Response = false }, ignored},
		"a blocked name": {func(m *dns.Msg) {
			m.Rcode = dns.RcodeNameError
			m.SetEdns0(ednsSize, false).IsEdns0().Option = []dns.EDNS0{&dns.EDNS0_EDE{InfoCode: dns.ExtendedErrorCodeBlocked}}
		}, Filtered},
	} {
		r, ok := readReply(question, packReply(t, question, c.change))
		if ok != (c.want != ignored) || ok && r.Failure != c.want {
			t.Errorf("%s: got failure %d, taken %v", name, r.Failure, ok)
		}
	}
}

const goodService = "\x00\x01\x01b\x00\x00\x03\x00\x02\x20\xfb" // 1 b. port=8443

func TestMalformedRecordHidesNoOther(t *testing.T) {
	bad := []string{
		"\x00\x01\x00\x00\x03\x00\x01\x20",                          // a port of one byte
		"\x00\x01\x00\x00\x03\x00\x02\x20\xfb\x00\x01\x00\x02\x01h", // keys out of order
		"\x00\x01\x00\x00\x03\x00\xff",                              // a value longer than the record
		"\x00\x01\x3fb",                                             // a label longer than the record
		"\x00",
	}
	rapid.Check(t, func(t *rapid.T) {
		records := rapid.SliceOfN(rapid.SampledFrom(append([]string{goodService, goodService}, bad...)), 1, 5).Draw(t, "records")
		good := 0
		r, _ := readReply(question, packReply(t, question, func(m *dns.Msg) {
			for _, data := range records {
				if m.Answer = append(m.Answer, raw(TypeSVCB, []byte(data))); data == goodService {
					good++
				}
			}
		}))
		if len(r.Records) != good || (r.Failure == Malformed) != (good < len(records)) {
			t.Fatalf("got %v with failure %d, want %d records", r.Records, r.Failure, good)
		}
		for _, record := range r.Records {
			if service, _ := record.Service(); service.Target != "b" || service.Port != 8443 {
				t.Fatalf("got %+v", service)
			}
		}
	})
}

func TestCutReplyIsNeverEmpty(t *testing.T) {
	packet := packReply(t, question, func(m *dns.Msg) { m.Answer = []dns.RR{raw(TypeSVCB, []byte(goodService))} })
	for end := range packet {
		if r, ok := readReply(question, packet[:end]); ok && r.Failure.Conclusive() {
			t.Errorf("the first %d of %d bytes passed for a whole answer", end, len(packet))
		}
	}
}

func TestTextIsWhatWasSent(t *testing.T) {
	q := Question{question.Name, TypeTXT}
	piece := rapid.OneOf(rapid.SliceOfN(rapid.Byte(), 0, 255), rapid.SliceOfN(rapid.SampledFrom([]byte("\\\"019 \xff")), 250, 255))
	rapid.Check(t, func(t *rapid.T) {
		var data, want []byte
		for _, text := range rapid.SliceOfN(piece, 1, 4).Draw(t, "strings") {
			data, want = append(append(data, byte(len(text))), text...), append(want, text...)
		}
		r, _ := readReply(q, packReply(t, q, func(m *dns.Msg) { m.Answer = []dns.RR{raw(TypeTXT, data)} }))
		if len(r.Records) != 1 || r.Records[0].Text() != string(want) {
			t.Fatalf("got %v, want %q", r.Records, want)
		}
	})
}

// FuzzRecords holds that whatever one record is made of, a good one after it is read.
func FuzzRecords(f *testing.F) {
	f.Add([]byte(goodService), uint8(0))
	f.Add([]byte("\x02\\\"\x00"), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, kind uint8) {
		types := []uint16{TypeSVCB, TypeHTTPS, TypeTXT, TypeSRV, TypeA, TypeAAAA, TypePTR}
		recordType := types[int(kind)%len(types)]
		answers := []dns.RR{raw(recordType, data[:min(len(data), 2000)]), raw(TypeSVCB, []byte(goodService))}
		for _, q := range []Question{{question.Name, recordType}, question} {
			r, _ := readReply(q, packReply(t, q, func(m *dns.Msg) { m.Answer = answers }))
			for _, record := range r.Records {
				_, _ = record.Service()
				_, _, _, _ = record.Text(), record.Pointer(), record.Essence(), r.Addresses()
			}
			if got := fmt.Sprint(r.Records); q == question && !strings.HasSuffix(got, `1 b. port="8443"]`) {
				t.Errorf("got %s", got)
			}
		}
	})
}

func FuzzReadReply(f *testing.F) {
	f.Add(packReply(f, question, func(m *dns.Msg) { m.SetEdns0(ednsSize, false).Answer = []dns.RR{raw(TypeSVCB, []byte(goodService))} }))
	f.Fuzz(func(t *testing.T, packet []byte) {
		r, _ := readReply(question, packet)
		for _, record := range r.Records {
			if _, ok := record.Service(); !ok || r.Failure != NoFailure && r.Failure != Malformed {
				t.Errorf("got %v with failure %d", record, r.Failure)
			}
		}
	})
}
