package diff

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/ardprobe/ardprobe/internal/enum"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

var headings = map[Kind]string{
	Adopted:        "Adopted: newly serving",
	Dropped:        "Dropped: seen, and gone",
	Moved:          "Moved: other paths or routes",
	EntriesChanged: "Entries changed",
	Unseen:         "Blocked or unreachable now: may or may not serve",
	PartlyUnseen:   "Serving, with a route blocked or unreachable now",
	FirstSeen:      "Serving, and not seen before",
	OptedOut:       "Opted out",
	Joined:         "Serving, and new to the list",
	Left:           "Served, and no longer on the list",
	Undetermined:   "Undetermined: one side does not say",
	Found:          "Found now: may have published before",
	NotAsked:       "Not asked now: may still publish",
}

// shownEntries is the number of entries that the text names in each list. JSON has them all.
const shownEntries = 5

// WriteText writes the comparison for a terminal.
func (d *Diff) WriteText(w io.Writer) error { return d.writeText(w, "Old", "New") }

func (d *Diff) writeText(w io.Writer, oldLabel, newLabel string) error {
	var out strings.Builder
	width := max(len(oldLabel), len(newLabel)) + len(":")
	fmt.Fprintf(&out, "%-*s %s\n%-*s %s\n", width, oldLabel+":", d.Old, width, newLabel+":", d.New)
	for _, caution := range d.Cautions {
		fmt.Fprintln(&out, "Note:", plain.Line(caution))
	}
	if d.Overlap != nil {
		out.WriteString("\n" + d.Overlap.String() + "\n")
	}
	if d.Growth != nil && d.Growth.Shared > 0 {
		out.WriteString("\n" + strings.Join(d.Growth.Sentences(), "\n") + "\n")
	}
	onList := ""
	if d.Finds != nil {
		onList = " on the list"
	}
	if len(d.Changes) == 0 && (d.Overlap == nil || d.Overlap.Domains > 0) {
		out.WriteString("\nNo difference" + onList + ".\n")
	}
	writeChanges(&out, d.Changes, d.Totals)
	if f := d.Finds; f != nil {
		fmt.Fprintf(&out, "\nBeyond the list: %s, then %s; %s.\n", plain.Count(f.Old, "find"), plain.Number(f.New), plain.Count(len(f.Changes), "difference"))
		writeChanges(&out, f.Changes, f.Totals)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func writeChanges(out *strings.Builder, changes []Change, totals map[Kind]int) {
	for i, c := range changes {
		if i == 0 || c.Kind != changes[i-1].Kind {
			fmt.Fprintf(out, "\n%s (%d)\n", headings[c.Kind], totals[c.Kind])
		}
		fmt.Fprintf(out, "  %s: %s\n", plain.Line(c.Domain), c.explain())
		if c.Entries != nil {
			writeEntries(out, "added", c.Entries.Added)
			writeEntries(out, "changed", c.Entries.Changed)
			writeEntries(out, "removed", c.Entries.Removed)
		}
	}
}

func (c Count) String() string {
	return plain.Line(fmt.Sprintf("%d of %d serve (ard.json %d, ai-catalog.json %d), %d not seen; %s, %s, method %s",
		c.Serving, c.Domains, c.ARDJSON, c.AICatalogJSON, c.Unknown, c.Name, c.Date, c.Method))
}

func (c *Change) explain() string {
	switch c.Kind {
	case Moved:
		return "was " + routeList(c.Old.Routes) + "; now " + routeList(c.New.Routes)
	case EntriesChanged:
		return fmt.Sprintf("had %d, now %d", c.Old.Entries, c.New.Entries)
	case PartlyUnseen:
		return routeList(c.New.Unseen) + because(c.New.Reason)
	default:
		return "was " + c.Old.String() + "; now " + c.New.String()
	}
}

func (s *State) String() string {
	switch {
	case s == nil:
		return "not named"
	case s.Status == results.StatusServing:
		return "serving " + plain.Count(s.Entries, "entry") + " by " + routeList(s.Routes)
	case s.Status == results.StatusUnknown:
		return "not seen" + because(s.Reason)
	default:
		return strings.ReplaceAll(s.Status.String(), "_", " ")
	}
}

func because(reason evidence.Reason) string {
	if reason == evidence.NoReason {
		return ""
	}
	return " (" + reason.String() + ")"
}

func routeList(routes []evidence.Route) string { return enum.Join(routes, ", ") }

func writeEntries(out *strings.Builder, verb string, entries []Entry) {
	for _, e := range entries[:min(len(entries), shownEntries)] {
		fmt.Fprintf(out, "    %s %s\n", verb, plain.Line(strings.TrimSpace(cmp.Or(e.Identifier, "an entry with no identifier")+" "+e.Version)))
	}
	if more := len(entries) - shownEntries; more > 0 {
		fmt.Fprintf(out, "    %s %d more\n", verb, more)
	}
}
