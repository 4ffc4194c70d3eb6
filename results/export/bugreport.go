package export

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/netip"
	"runtime"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/internal/version"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// A bug report must be small enough to attach. Past the first domains it takes only those with a rare reason.
const (
	bugReportDomains = 5000
	bugReportRare    = 100
)

// bugReportHead is the first line. It names what it takes from the run's record, so that nothing which is
// added to the record can leak.
type bugReportHead struct {
	WrittenBy   string               `json:"written_by"`
	System      string               `json:"system"`
	RunVersion  string               `json:"run_version"`
	Rules       int                  `json:"rules"`
	Grades      int                  `json:"grades"`
	Method      results.Method       `json:"method"`
	Timeout     string               `json:"timeout"`
	Deep        bool                 `json:"deep"`
	Siblings    bool                 `json:"siblings"`
	Simulated   bool                 `json:"simulated"`
	Refresh     bool                 `json:"refresh"`
	Started     time.Time            `json:"started"`
	Finished    time.Time            `json:"finished,omitzero"`
	Domains     int                  `json:"domains"`
	Statuses    map[string]int       `json:"statuses"`
	Resolvers   []string             `json:"resolvers"`
	SecondLooks []results.SecondLook `json:"second_looks"`
}

type bugReportLine struct {
	Row      jsontext.Value        `json:"row"`
	Evidence *evidence.Observation `json:"evidence"`
}

var bugReportCoding = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsonv1.OmitEmptyWithLegacySemantics(true), json.Deterministic(true))

// BugReport writes JSON lines that are safe to show to strangers: one about the run, then the row and the
// evidence of each domain with a route that is unseen or broken. own are this machine's addresses.
// It returns the number of such domains that it wrote, and of those that it left out.
func BugReport(ctx context.Context, w io.Writer, s *store.Store, run *store.Run, own []netip.Addr) (written, leftOut int, err error) {
	// A refresh holds rows that other runs probed, under other settings.
	runs, err := s.Runs()
	if err != nil {
		return 0, 0, err
	}
	if err := json.MarshalEncode(jsontext.NewEncoder(w), headOf(&run.Run), bugReportCoding); err != nil {
		return 0, 0, err
	}
	redactor, byReason := newRedactor(runs, own), map[evidence.Reason]int{}
	for record, err := range s.Scan(ctx, run) {
		if err != nil {
			return written, leftOut, err
		}
		route := slices.IndexFunc(record.Outcomes[:], func(o results.Outcome) bool { return o == results.Unknown || o == results.Broken })
		if route < 0 && record.PartlySeen == nil {
			continue
		}
		reason := record.Reasons[max(route, 0)]
		byReason[reason]++
		if written >= bugReportDomains && byReason[reason] > bugReportRare {
			leftOut++
			continue
		}
		if err := writeBugReportLine(w, record, &run.Run, redactor); err != nil {
			return written, leftOut, err
		}
		written++
	}
	return written, leftOut, nil
}

func headOf(run *results.Run) *bugReportHead {
	head := &bugReportHead{
		WrittenBy: version.String(), System: fmt.Sprintf("%s/%s %s", runtime.GOOS, runtime.GOARCH, runtime.Version()),
		RunVersion: run.Version, Rules: run.Rules, Grades: run.Versions().Grades,
		Method: run.Settings.Method, Timeout: run.Settings.Timeout.String(), Deep: run.Settings.Deep, Siblings: run.Settings.Siblings,
		Simulated: run.Simulated, Refresh: run.Refresh != nil, Started: run.Started.UTC(), Finished: run.Finished.UTC(),
		Domains: run.List.Size, Statuses: map[string]int{}, SecondLooks: run.SecondLooks,
	}
	for status := range results.StatusCount {
		head.Statuses[status.String()] = run.Statuses[status]
	}
	for _, resolver := range run.Resolvers {
		server, _ := netip.ParseAddrPort(resolver)
		head.Resolvers = append(head.Resolvers, kindOfAddress(server.Addr()))
	}
	return head
}

func writeBugReportLine(w io.Writer, record *store.Record, run *results.Run, r *redactor) error {
	observation, err := record.Observation()
	row, rowErr := AppendJSON(nil, &record.Row, run)
	line, lineErr := json.Marshal(bugReportLine{row, observation}, bugReportCoding)
	if err := cmp.Or(err, rowErr, lineErr); err != nil {
		return err
	}
	return r.copyJSON(jsontext.NewEncoder(w), jsontext.NewDecoder(bytes.NewBuffer(line)))
}
