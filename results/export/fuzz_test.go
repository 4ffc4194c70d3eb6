package export

import (
	"bytes"
	"net/netip"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// FuzzParsedRow checks that any line which parses makes a row, and that writing and parsing that row loses no verdict.
func FuzzParsedRow(f *testing.F) {
	s, run := stored(f, results.Run{}, 3)
	var lines bytes.Buffer
	_, err := Rows(f.Context(), &lines, s, run, Options{VerdictsOnly: true})
	storetest.Check(f, err)
	for line := range bytes.Lines(lines.Bytes()) {
		f.Add(line)
	}
	f.Add([]byte(`{"status":"serving","entries_incomplete":true,"routes":{"dns":{"outcome":"found"}},"sources":[{"route":"link"}],"listed_name_alone":{},"siblings":[{}]}`))
	f.Add([]byte(`{"routes":{"":{}},"quality":{"ladder":{"":null}}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		parse := func(line []byte) (row results.Row, err error) {
			var parsed ParsedRow
			if err = json.Unmarshal(line, &parsed); err == nil {
				parsed.CopyVerdict(&row)
				parsed.CopyGrades(&row)
			}
			return row, err
		}
		row, err := parse(line)
		if err != nil {
			return
		}
		written, err := AppendJSON(nil, &row, &run.Run)
		storetest.Check(t, err)
		again, err := parse(written)
		if err != nil || again.Status != row.Status || again.Entries != row.Entries || again.Outcomes != row.Outcomes || len(again.Sources) != len(row.Sources) {
			t.Errorf("%s gives %+v, and then %+v: %v", line, row, again, err)
		}
	})
}

// FuzzRedaction checks that no text around a secret hides it from the redactor.
func FuzzRedaction(f *testing.F) {
	const userAgent, contact = "ardprobe/1 (+https://me.example/bot)", "https://me.example/bot"
	r := newRedactor(store.History{{Run: results.Run{Settings: results.Settings{UserAgent: userAgent}}}}, nil)
	f.Add("https://a.test/blocked/", "/x", []byte{203, 0, 113, 9})
	f.Add("[", "]:443\n", netip.MustParseAddr("2001:db8::7").AsSlice())
	f.Add("1.2.", "::", netip.MustParseAddr("2001:db8:1:2:3:4:5:6").AsSlice())
	f.Fuzz(func(t *testing.T, before, after string, ip []byte) {
		secrets := []string{userAgent, contact, "jo.doe@mail.example"}
		if address, ok := netip.AddrFromSlice(ip); ok && !address.IsUnspecified() {
			secrets = append(secrets, address.String())
		}
		for _, secret := range secrets {
			in, err := json.Marshal(struct {
				URLs []string `json:"url"`
			}{[]string{before + secret + after}}, bugReportCoding)
			storetest.Check(t, err)
			var out bytes.Buffer
			storetest.Check(t, r.copyJSON(jsontext.NewEncoder(&out), jsontext.NewDecoder(bytes.NewBuffer(in))))
			if !jsontext.Value(out.Bytes()).IsValid() || strings.Contains(out.String(), secret) {
				t.Errorf("%s gives %s", in, &out)
			}
		}
	})
}
