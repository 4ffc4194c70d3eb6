package results

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/internal/enum"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Run is the record of one probe of one list.
type Run struct {
	// ID counts the runs of a store from 1.
	ID       uint64   `json:"id"`
	List     List     `json:"list"`
	Settings Settings `json:"settings"`
	// Refresh is nil unless the run probes again some of an earlier run's domains.
	Refresh *Refresh `json:"refresh,omitempty"`
	// Version is that of the program that began the run, and Rules that of its verdicts.
	Version string `json:"version"`
	Rules   int    `json:"rules"`
	// Grades is the version of its grades, or 0 from the time when Rules covered them too.
	Grades int `json:"grades,omitzero"`
	// KnownRoutes leaves out the routes that were added after the run began.
	KnownRoutes evidence.KnownRoutes `json:"known_routes,omitzero"`
	// Resolvers are the DNS servers that the run's workers used.
	Resolvers []string `json:"resolvers"`
	// Simulated says that the run probed the built-in simulated web.
	Simulated bool      `json:"simulated,omitempty"`
	Started   time.Time `json:"started"`
	// Updated is the time of the last write, and Finished is zero until every domain has a row and the second look is over.
	Updated  time.Time `json:"updated"`
	Finished time.Time `json:"finished,omitzero"`
	// Statuses counts the rows stored so far.
	Statuses Tally `json:"statuses"`
	// SecondLooks has one element for each doubt that the run met.
	SecondLooks []SecondLook `json:"second_looks,omitempty"`
	// Wave is 0 but in the record of a wave: the leads that the rows before it gave, probed as a list of
	// their own. A wave has its run's ID.
	Wave int `json:"wave,omitzero"`
	// Exploring keeps the run unfinished while there may be another wave.
	Exploring bool `json:"exploring,omitzero"`
	// LeadsOverLimit counts the leads of these rows that a limit kept from being probed.
	LeadsOverLimit int `json:"leads_over_limit,omitzero"`
}

// Versions say what judged a row: the version of Rules, and that of package quality.
type Versions struct{ Rules, Grades int }

func (v Versions) String() string { return fmt.Sprintf("rules %d and grades %d", v.Rules, v.Grades) }

// Versions returns those under which all of the run's rows were judged.
func (r *Run) Versions() Versions { return Versions{r.Rules, cmp.Or(r.Grades, r.Rules)} }

// Routes returns the routes that the run tried.
func (r *Run) Routes() evidence.RouteSet { return r.Settings.Method.Routes() & r.KnownRoutes.Set() }

// Partial reports whether some listed domain has no row yet, or its row may still change.
func (r *Run) Partial() bool { return r.Finished.IsZero() }

// Refresh says which part of its list a run probed. Its other rows are its parent's.
type Refresh struct {
	Parent   uint64   `json:"parent"`
	Statuses []Status `json:"statuses"`
	Domains  int      `json:"domains"`
}

func (r *Refresh) String() string {
	return fmt.Sprintf("refresh of run %d: %d probed again as %s", r.Parent, r.Domains, enum.Join(r.Statuses, " or "))
}

// ListNote returns what narrowed or widened the run's sources, and "" if nothing did.
func (r *Run) ListNote() string {
	switch {
	case r.Refresh == nil:
		return r.List.Selection
	case r.List.Selection == "":
		return r.Refresh.String()
	default:
		return r.List.Selection + "; " + r.Refresh.String()
	}
}

// Tally counts rows by Status.
type Tally [StatusCount]int

// Total returns the number of rows.
func (t Tally) Total() int {
	total := 0
	for _, n := range t {
		total += n
	}
	return total
}

// List describes the domains that a run was given.
type List struct {
	Name string `json:"name"`
	Size int    `json:"size"`
	// SHA256 covers the list as taken: what AppendListLine gives for each domain.
	SHA256  evidence.Digest `json:"sha256"`
	Sources []ListSource    `json:"sources"`
	// Columns are the headings of the sources' other columns, whose cells the store keeps.
	Columns []string `json:"columns,omitempty"`
	// Selection names the options that narrowed or widened the sources, such as "--top 1000".
	Selection string `json:"selection,omitempty"`
	// Frame is nil unless the list is a sample.
	Frame *Frame `json:"frame,omitempty"`
	// RankBuckets says that a rank is the end of a bucket, as in CrUX.
	RankBuckets bool `json:"rank_buckets,omitzero"`
	// AlsoListed names the stored body with the listed names that stand in the place of a guessed subdomain.
	AlsoListed evidence.Digest `json:"also_listed,omitzero"`
}

// PublishersList is the name of the list that a store's own publishers make.
const PublishersList = "publishers:"

// Revisits reports whether the run's domains were chosen for what earlier runs found. Such a run is
// made unattended, and says nothing about new adoption.
func (r *Run) Revisits() bool { return r.Refresh != nil || r.List.OfPublishers() }

// OfPublishers reports whether PublishersList is among the list's sources.
func (l *List) OfPublishers() bool {
	return slices.ContainsFunc(l.Sources, func(s ListSource) bool { return s.Name == PublishersList })
}

// AppendListLine appends a line with the domain's name, and a comma and its rank if it has one.
func AppendListLine(lines []byte, name string, rank uint32) []byte {
	lines = append(lines, name...)
	if rank != 0 {
		lines = strconv.AppendUint(append(lines, ','), uint64(rank), 10)
	}
	return append(lines, '\n')
}

// AppendLeadLine is AppendListLine for a wave. Its fields, which hold no control character, are divided by tabs.
func AppendLeadLine(lines []byte, lead *evidence.Lead) []byte {
	return fmt.Appendf(lines, "%s\t%s\t%s\t%s\n", lead.Target, lead.Kind, lead.From, lead.Listed)
}

// ParseLeadLine reads such a line, without its end.
func ParseLeadLine(line string) (*evidence.Lead, error) {
	fields := strings.Split(line, "\t")
	if len(fields) != 4 {
		return nil, fmt.Errorf("%q is no lead", line)
	}
	lead := &evidence.Lead{Target: fields[0], From: fields[2], Listed: fields[3]}
	return lead, lead.Kind.UnmarshalText([]byte(fields[1]))
}

// ListSource is one file or service that a list was read from.
type ListSource struct {
	Name   string          `json:"name"`
	SHA256 evidence.Digest `json:"sha256"`
	// ID is the service's own name for what it gave, and Notes say how it was read.
	ID    string   `json:"id,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Claims names the stored body that holds an ARD registry's Claims.
	Claims evidence.Digest `json:"claims,omitzero"`
}

// Settings are the options that can change a verdict. A run has one set, whoever probes for it.
type Settings struct {
	Method    Method        `json:"method"`
	Timeout   time.Duration `json:"timeout_ns"`
	UserAgent string        `json:"user_agent"`
	// Deep adds artifacts, digests and trust for publishers, and Siblings the sibling documents for all.
	Deep     bool `json:"deep,omitempty"`
	Siblings bool `json:"siblings,omitempty"`
	// Explore searches each listed site for leads to publishers that are on no list.
	Explore bool `json:"explore,omitempty"`
}
