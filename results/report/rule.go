package report

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// CountingRule is one definition of publishing, and what its authors found by it.
type CountingRule struct {
	Name        string `json:"name" yaml:"name"`
	Description string `json:"description" yaml:"description"`
	Source      string `json:"source,omitempty" yaml:"source"`
	// Assumed is what the source leaves open, or our evidence cannot repeat.
	Assumed   []string `json:"assumed,omitempty" yaml:"assumed"`
	Published []Total  `json:"published,omitempty" yaml:"published"`
	Choices   `yaml:",inline"`
}

// Total is a published figure, for a range of ranks or, with both ranks 0, for a whole list.
type Total struct {
	FirstRank uint32 `json:"first_rank,omitzero" yaml:"first_rank"`
	LastRank  uint32 `json:"last_rank,omitzero" yaml:"last_rank"`
	// Domains is 0 if no denominator was published.
	Domains int `json:"domains,omitzero" yaml:"domains"`
	Serving int `json:"serving" yaml:"serving"`
}

// Choices are what a count must decide. One that is left out is made as the report's own count makes it.
type Choices struct {
	Host  HostChoice       `json:"host,omitempty" yaml:"host"`
	Paths []evidence.Route `json:"paths,omitempty" yaml:"paths"`
	// These three narrow the routes link and dns.
	LinkRelation string `json:"link_relation,omitempty" yaml:"link_relation"`
	DNSLabel     string `json:"dns_label,omitempty" yaml:"dns_label"`
	DNSType      string `json:"dns_type,omitempty" yaml:"dns_type"`
	MaxRedirects *int   `json:"max_redirects,omitzero" yaml:"max_redirects"`
	HTTPSOnly    bool   `json:"https_only,omitzero" yaml:"https_only"`
	// ContentType is text that the Content-Type header must contain, in any case.
	ContentType string       `json:"content_type,omitempty" yaml:"content_type"`
	Body        BodyTest     `json:"body,omitempty" yaml:"body"`
	Robots      RobotsChoice `json:"robots,omitempty" yaml:"robots"`
	Unit        Unit         `json:"unit,omitempty" yaml:"unit"`
	Denominator Denominator  `json:"denominator,omitempty" yaml:"denominator"`
}

type (
	// HostChoice says where a rule asks.
	HostChoice string
	// BodyTest says which answers with status 200 count.
	BodyTest string
	// RobotsChoice says whether a rule obeys robots.txt.
	RobotsChoice string
	// Unit says what a rule counts.
	Unit string
	// Denominator says which domains a rule divides by.
	Denominator string
)

// The values of the choices. docs/counting.md explains each.
const (
	HostListed HostChoice = "listed"
	HostSite   HostChoice = "site"

	BodyAnything       BodyTest = "anything"
	BodyEntriesOrEntry BodyTest = "entries_or_entry"
	BodyEntriesArray   BodyTest = "entries_array"
	BodyOneOrMore      BodyTest = "one_or_more_entries"
	BodyManifest       BodyTest = "manifest"
	BodyValid          BodyTest = "valid"

	RobotsObey   RobotsChoice = "obey"
	RobotsIgnore RobotsChoice = "ignore"

	UnitHosts      Unit = "hosts"
	UnitDomains    Unit = "registrable_domains"
	UnitPublishers Unit = "independent_publishers"

	OfList       Denominator = "list"
	OfAnswered   Denominator = "answered"
	OfNotRefused Denominator = "not_refused"
	OfSeen       Denominator = "seen"
)

//go:embed rules.yaml
var rulesYAML []byte

// fixedRules is the number of rules, at the top of rules.yaml, that Report.Rules holds.
const fixedRules = 6

var builtInRules = sync.OnceValue(func() (rules []CountingRule) {
	if err := decodeStrictly(rulesYAML, &rules); err != nil {
		panic(err)
	}
	return rules
})

// RuleNames returns the names of the built-in rules.
func RuleNames() (names []string) {
	for _, rule := range builtInRules() {
		names = append(names, rule.Name)
	}
	return names
}

// BuiltInRule returns the rule of that name, or nil. Case and the kind of punctuation make no difference.
func BuiltInRule(name string) *CountingRule {
	spelling := strings.NewReplacer("_", "-", ".", "-", " ", "-").Replace
	for _, rule := range builtInRules() {
		if strings.EqualFold(spelling(rule.Name), spelling(name)) {
			return &rule
		}
	}
	return nil
}

// maxRuleSize keeps a list or a store that is given by mistake out of memory.
const maxRuleSize = 1 << 20

// ReadRule reads a rule in YAML or JSON. One with no name of its own takes the name given.
func ReadRule(name string, r io.Reader) (*CountingRule, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxRuleSize+1))
	rule := &CountingRule{Name: name}
	switch {
	case err != nil:
	case len(text) > maxRuleSize:
		err = errors.New("it is larger than 1 MiB")
	default:
		if err = decodeStrictly(text, rule); err == nil {
			err = rule.Check()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a counting rule: %w", name, err)
	}
	if rule.Description == "" {
		rule.Description = rule.Name
	}
	return rule, nil
}

// decodeStrictly refuses an unknown field, since a misspelt choice would silently become ours.
func decodeStrictly[T any](text []byte, into *T) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(into)
	var wrong *yaml.TypeError
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("it is empty")
	case errors.As(err, &wrong):
		return errors.New(strings.ReplaceAll(wrong.Errors[0], "not found in type report.CountingRule", "is unknown"))
	case err == nil && !errors.Is(decoder.Decode(new(T)), io.EOF):
		return errors.New("something follows the rule")
	}
	return err
}

func oneOf[T ~string](field string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %.80q: use one of %s", field, value, strings.Trim(strings.ReplaceAll(fmt.Sprint(allowed), " ", ", "), "[]"))
}

// maxRuleItems bounds each list in a rule. Every row is tested against all of its paths and totals, and
// YAML aliases can repeat a long assumption many times in a small file.
const maxRuleItems = 100

// Check refuses a rule that cannot be counted by.
func (r *CountingRule) Check() error {
	if max(len(r.Paths), len(r.Published), len(r.Assumed)) > maxRuleItems {
		return fmt.Errorf("paths, published and assumed may each have %d items at most", maxRuleItems)
	}
	for _, t := range r.Published {
		if t.Serving < 0 || t.Domains < 0 || t.Domains > 0 && t.Serving > t.Domains {
			return fmt.Errorf("a published total cannot be %d of %d", t.Serving, t.Domains)
		}
		if t.FirstRank > t.LastRank {
			return fmt.Errorf("a published total has the ranks %d to %d", t.FirstRank, t.LastRank)
		}
	}
	switch {
	case r.MaxRedirects != nil && *r.MaxRedirects < 0:
		return errors.New("max_redirects may not be negative")
	case r.Paths != nil && len(r.Paths) == 0:
		return errors.New("paths is empty: name a route, or leave it out")
	}
	return errors.Join(
		oneOf("host", r.Host, HostListed, HostSite),
		oneOf("link_relation", r.LinkRelation, evidence.RelARD, evidence.RelAICatalog),
		oneOf("dns_label", r.DNSLabel, evidence.DNS.Labels()...),
		oneOf("dns_type", r.DNSType, "SVCB", "HTTPS", "TXT", "SRV"),
		oneOf("body", r.Body, BodyAnything, BodyEntriesOrEntry, BodyEntriesArray, BodyOneOrMore, BodyManifest, BodyValid),
		oneOf("robots", r.Robots, RobotsObey, RobotsIgnore),
		oneOf("unit", r.Unit, UnitHosts, UnitDomains, UnitPublishers),
		oneOf("denominator", r.Denominator, OfList, OfAnswered, OfNotRefused, OfSeen),
	)
}

// Method returns the narrowest method that collects the evidence for the choices.
func (c *Choices) Method() results.Method {
	switch {
	case c.Host != HostListed || !c.pathsOnly():
		return results.Full
	case c.Robots == RobotsIgnore && c.laxBody():
		return results.Published
	default:
		return results.WellKnown
	}
}

// Unstated reports whether no choice is made.
func (c *Choices) Unstated() bool { return reflect.ValueOf(*c).IsZero() }

// routes is empty if the rule asks what the run asked.
func (c *Choices) routes() (set evidence.RouteSet) {
	for _, route := range c.Paths {
		set = set.With(route)
	}
	return set
}

func (c *Choices) pathsOnly() bool {
	return c.Paths != nil && c.routes()&^results.WellKnown.Routes() == 0
}

// laxBody reports whether the test can pass a body that is no manifest.
func (c *Choices) laxBody() bool {
	return c.Body != "" && c.Body != BodyManifest && c.Body != BodyValid
}

// lacks names the evidence that the choices need, and a run counted under method does not have.
func (c *Choices) lacks(run *results.Run, method results.Method) string {
	prefix := "the method " + method.String()
	switch untried := c.routes() &^ run.KnownRoutes.Set(); {
	case method != results.Full && (c.Host == HostSite || c.routes()&^method.Routes() != 0):
		return prefix + " tries only the two well-known paths"
	case untried != 0:
		return "the run is older than the route " + slices.Collect(untried.All())[0].Label()
	case c.Body == BodyManifest && method == results.Published:
		return prefix + " makes no check for catch-all servers"
	case c.Robots == RobotsObey && !run.Settings.Method.ObeysRobots():
		return prefix + " reads no robots.txt"
	case c.Unit == UnitPublishers && c.laxBody():
		return "who is behind a document is known only for manifests, so this unit needs the body test manifest or valid"
	default:
		return ""
	}
}
