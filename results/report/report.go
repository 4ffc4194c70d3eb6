// Package report turns the rows of a run into figures that can be cited, and writes them as JSON,
// text or one HTML page. Apart from its trend, a Report is a pure function of the run's record,
// its rows and their bodies.
package report

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/finds"
)

// MaxNamed is the longest list for which a report names the domains that do not publish.
const MaxNamed = 100_000

// Report is everything that is said of one run. Its first keys are those of the probe that
// agenticresources.dev published, and speak of the two well-known paths only, as that file does.
type Report struct {
	Probe string `json:"probe"`
	// Headline is the sentence to quote.
	Headline  string `json:"headline"`
	Simulated bool   `json:"simulated"`
	// Partial says that some listed domains have no row yet. No figure includes them.
	Partial bool `json:"partial"`
	// Date is the day on which the run began, in UTC.
	Date string `json:"date"`
	// Method describes CountedAs.
	Method    string `json:"method"`
	UserAgent string `json:"user_agent"`
	// UserAgents is set for a refresh, and adds those of the runs whose rows it keeps. Only Build fills it in.
	UserAgents []string `json:"user_agents,omitempty"`
	Totals     Totals   `json:"totals"`
	// Serving has the most entries first, and ties in list order.
	Serving []Serving `json:"serving"`
	// These four and Serving name each row once. They are nil if NamesOmitted.
	NotServing []string `json:"not_serving,omitzero"`
	Unknown    []string `json:"unknown,omitzero"`
	NoSite     []string `json:"no_site,omitzero"`
	OptedOut   []string `json:"opted_out,omitzero"`
	// NamesOmitted says that the list is longer than MaxNamed.
	NamesOmitted bool `json:"names_omitted"`
	// WellKnown counts what the five lists above name.
	WellKnown Statuses `json:"well_known"`

	Run results.Run `json:"run"`
	// CountedAs is the run's own method, unless the report is a recount.
	CountedAs results.Method `json:"counted_as"`
	// RecountRules and RecountGrades are set if a recount used other versions than the run.
	RecountRules  int `json:"recount_rules,omitzero"`
	RecountGrades int `json:"recount_grades,omitzero"`
	// FirstProbe and LastProbe are zero if there is no row.
	FirstProbe evidence.Time `json:"first_probe,omitzero"`
	LastProbe  evidence.Time `json:"last_probe,omitzero"`

	// From here on, everything speaks of all the routes that CountedAs tries.
	AllRoutes AllRoutes        `json:"all_routes"`
	Unseen    Unseen           `json:"unseen"`
	Units     Units            `json:"units"`
	Templates []Template       `json:"templates"`
	Rules     []FixedRuleCount `json:"why_counts_differ"`
	Routes    []RouteFigures   `json:"routes"`
	Overlap   []Overlap        `json:"overlap"`
	Paths     Split            `json:"paths"`
	// Listed is nil unless the run guessed subdomains, FrameEstimate unless its list is a sample, and
	// UnseenBounds if no domain may have a website.
	Listed        *Listed        `json:"listed_domains,omitzero"`
	FrameEstimate *FrameEstimate `json:"frame_estimate,omitzero"`
	UnseenBounds  *Bounds        `json:"unseen_bounds,omitzero"`
	// CountingRules has every built-in rule, and AsRule that of Options.As.
	CountingRules []RuleResult `json:"counting_rules"`
	AsRule        *RuleResult  `json:"as_rule,omitzero"`
	// Relations is nil if the method reads no links.
	Relations *Split  `json:"link_relations,omitzero"`
	Ranks     []Group `json:"rank_bands"`
	TLDs      []Group `json:"tlds"`
	// TLDsByPublishers has the most publishers first, where TLDs has the most domains.
	TLDsByPublishers []Group `json:"tlds_by_publishers"`
	// Breakdowns has one for each of Options.By.
	Breakdowns []Breakdown `json:"by,omitempty"`
	Types      Types       `json:"entry_types"`
	Quality    Quality     `json:"quality"`
	// Siblings is empty unless the run asked for sibling documents.
	Siblings []Sibling `json:"siblings"`
	// Trust is nil unless the run was deep, and Drift unless it asked for sibling documents.
	Trust *Trust `json:"trust,omitzero"`
	Drift *Drift `json:"x402_drift,omitzero"`
	// Finds is nil unless the run looked beyond its list. A recount has none.
	Finds *finds.Summary `json:"finds,omitzero"`
	// Registries is empty unless the list came from an ARD registry.
	Registries []RegistryClaims `json:"registry_claims,omitempty"`
	// Trend rests on other runs, so only Build fills it in. Set it to nil to compare a report
	// with one that an Aggregator made.
	Trend []Step `json:"trend,omitempty"`
	// Growth is like Trend in that, and nil if there is no earlier run to follow.
	Growth *Growth `json:"growth,omitzero"`
	// Publishers is in list order, and Documents in the order in which they first refer to them.
	Publishers []Publisher `json:"publishers"`
	Documents  []Document  `json:"documents"`

	// observations has a chunk for each chunkSize publishers, if Options.Evidence asked for them.
	observations []string
	// others names the sites that do not publish, if Options.Evidence asked for them.
	others otherSites
}

// Totals counts domains by what the two well-known paths gave.
type Totals struct {
	Domains              int `json:"domains"`
	ServingAnyPath       int `json:"serving_any_path"`
	ServingARDJSON       int `json:"serving_ard_json"`
	ServingAICatalogJSON int `json:"serving_ai_catalog_json"`
}

// Serving is a domain with a manifest at a well-known path.
type Serving struct {
	Domain        string `json:"domain"`
	Entries       int    `json:"entries"`
	ARDJSON       bool   `json:"ard_json"`
	AICatalogJSON bool   `json:"ai_catalog_json"`
}

// Statuses counts rows by status.
type Statuses struct {
	Serving    int `json:"serving"`
	NotServing int `json:"not_serving"`
	Unknown    int `json:"unknown"`
	NoSite     int `json:"no_site"`
	OptedOut   int `json:"opted_out"`
}

func statusesOf(t results.Tally) Statuses {
	return Statuses{
		Serving: t[results.StatusServing], NotServing: t[results.StatusNotServing], Unknown: t[results.StatusUnknown],
		NoSite: t[results.StatusNoSite], OptedOut: t[results.StatusOptedOut],
	}
}

// AllRoutes is the count over every route that the method tries.
type AllRoutes struct {
	Statuses Statuses `json:"statuses"`
	// Adoption is taken over the domains on which every route was conclusive.
	Adoption Share `json:"adoption"`
	// Unknown names the domains with that status. It is nil if NamesOmitted.
	Unknown []string `json:"unknown,omitzero"`
}

// Unseen breaks down the domains whose status is unknown. Its shares are of all domains probed:
// in the run, in that hour, or by that worker.
type Unseen struct {
	Share    Share   `json:"share"`
	ByReason []Named `json:"by_reason"`
	// ByHour is named by the start of each hour, in RFC 3339 form.
	ByHour   []Named `json:"by_hour"`
	ByWorker []Named `json:"by_worker"`
}

// Named is a share with a label.
type Named struct {
	Name  string `json:"name"`
	Share Share  `json:"share"`
}

// FixedRuleCount is the count under one definition of publishing.
type FixedRuleCount struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Lacks names the evidence that the rule needs and the report does not have. Such a rule has no Count.
	Lacks string     `json:"lacks,omitempty"`
	Count *RuleCount `json:"count,omitzero"`
}

// RuleCount holds all the hosts that meet a rule, and their share where the rule was conclusive.
type RuleCount struct {
	Hosts int   `json:"hosts"`
	Share Share `json:"share"`
}

// RouteFigures counts the outcomes of one route. Share is of the conclusive ones.
type RouteFigures struct {
	Route   evidence.Route `json:"route"`
	Found   int            `json:"found"`
	Absent  int            `json:"absent"`
	Broken  int            `json:"broken"`
	Unknown int            `json:"unknown"`
	Skipped int            `json:"skipped"`
	Share   Share          `json:"share"`
}

// Overlap is the share of fully seen publishers that use exactly these routes.
type Overlap struct {
	Routes []evidence.Route `json:"routes"`
	Share  Share            `json:"share"`
}

// Split divides publishers between the name "ard" and the older "ai-catalog".
type Split struct {
	NewOnly Share `json:"new_only"`
	Both    Share `json:"both"`
	OldOnly Share `json:"old_only"`
}

// Group is adoption within a part of the list.
type Group struct {
	Name     string `json:"name"`
	Domains  int    `json:"domains"`
	Serving  int    `json:"serving"`
	Unknown  int    `json:"unknown"`
	Adoption Share  `json:"adoption"`
}

// Types counts distinct entries by media type, commonest first.
type Types struct {
	Raw        []Count `json:"raw"`
	Normalised []Count `json:"normalised"`
}

// Count is a number with a label.
type Count struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// Quality sums up the judgement of what publishers serve.
type Quality struct {
	Ladder []RungFigures `json:"ladder"`
	// Validated is the number of publishers whose documents were validated.
	Validated int       `json:"validated"`
	Findings  []Finding `json:"findings"`
}

// RungFigures counts publishers by their grade on one rung. Share is of those that passed or failed.
type RungFigures struct {
	Rung         results.Rung `json:"rung"`
	Passed       int          `json:"passed"`
	Failed       int          `json:"failed"`
	Unverifiable int          `json:"unverifiable"`
	NotMeasured  int          `json:"not_measured"`
	Share        Share        `json:"share"`
}

// Finding is how common one of the validator's findings is among validated publishers.
type Finding struct {
	Code        string `json:"code"`
	Occurrences int    `json:"occurrences"`
	Publishers  Share  `json:"publishers"`
}

// Sibling is how common one kind of sibling document is, where looking for it was conclusive.
type Sibling struct {
	Kind            string `json:"kind"`
	Share           Share  `json:"share"`
	AmongPublishers Share  `json:"among_publishers"`
}

// WriteJSON writes the report in a form that encoding/json reads back into a Report. Equal reports
// give equal bytes.
func WriteJSON(w io.Writer, r *Report) error {
	// An Encoder streams, where encoding/json would hold a large report twice over.
	out := jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(out, r, jsonv1.FormatDurationAsNano(true))
}
