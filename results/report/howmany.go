package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
)

// isPurposive reports whether the list is a purposive sample: its domains were chosen for what they publish.
// A share then has no sampling error, so a confidence interval would mislead.
func isPurposive(r *Report) bool {
	list := &r.Run.List
	chosen := func(s results.ListSource) bool {
		return s.Name == domains.BuiltIn().Name || s.Name == results.PublishersList || strings.HasPrefix(s.Name, "ct:") || !s.Claims.IsZero()
	}
	_, share := r.counted()
	return list.Frame == nil && (slices.ContainsFunc(list.Sources, chosen) || share.Of > 0 && share.Count == share.Of)
}

// hideMeaninglessIntervals marks the figures whose intervals mean nothing. In a sample of each band, those are
// the ones that pool the bands.
func hideMeaninglessIntervals(r *Report, all []section) []section {
	for _, s := range all {
		for i := range s.Figures {
			f := &s.Figures[i]
			f.NoInterval = isPurposive(r) || r.Run.List.Stratified() && !f.AllowsForBands
		}
	}
	return all
}

func (e *FrameEstimate) share() Share {
	of := float64(max(1, e.Of))
	return Share{e.Count, e.Of, &Estimate{float64(e.Count) / of, float64(e.Low) / of, float64(e.High) / of}}
}

func (e *FrameEstimate) interval() string {
	if e.Low == e.High {
		return ""
	}
	return fmt.Sprintf("; 95%% interval %s to %s", plain.Number(e.Low), plain.Number(e.High))
}

// stratifiedHeadline leads with the estimate, since the sample's own share leans towards the top ranks.
func stratifiedHeadline(r *Report) string {
	e := r.FrameEstimate
	n, _ := r.counted()
	return fmt.Sprintf("An estimated %s of %s on the list “%s” (%s%s) published %s when probed %s, going by a sample of %s (%s), of which %s.",
		plain.Number(e.Count), plain.Count(e.Of, "site"), r.Run.List.Name, e.share().percent(), e.interval(), published(r), dates(r),
		plain.Number(n.total()), r.Run.ListNote(), notLookedAt(n))
}

// adoption is the sentence that follows the headline.
func adoption(r *Report) string {
	n, share := r.counted()
	switch {
	case r.Run.List.Stratified() && r.FrameEstimate != nil:
		return fmt.Sprintf("The sample has %s, and favours the top ranks: the estimate weights each rank band by its size.",
			plain.Count(n.Serving, "publishing site"))
	case share.Estimate == nil:
		return "No site was seen in full, so there is no share to report."
	}
	figure := share.percent()
	if !isPurposive(r) && share.Count < share.Of {
		figure += " (95% interval " + share.interval() + ")"
	}
	if partly := n.Serving - share.Count; partly > 0 {
		return fmt.Sprintf("Of the %s, we saw %s only in part and %s in full. A fair share counts only the sites seen in full, publishers or not: %s, or %s.",
			plain.Count(n.Serving, "publisher"), plain.Number(partly), plain.Number(share.Count), share.fraction(), figure)
	}
	return fmt.Sprintf("Of the %s seen in full, %s published: %s.", plain.Count(share.Of, "site"), plain.Number(share.Count), figure)
}

// underHeadline are the sentences that say how sure the count is, and what it is a count of.
func underHeadline(r *Report) []string {
	all := []string{adoption(r)}
	n, _ := r.counted()
	stratified := r.Run.List.Stratified()
	if e := r.FrameEstimate; e != nil && !stratified {
		all = append(all, fmt.Sprintf("On the whole list of %s, an estimated %s publish (%s%s).",
			plain.Count(e.Of, "site"), plain.Number(e.Count), e.share().percent(), e.interval()))
	}
	if b, hidden := r.UnseenBounds, n.Unknown+n.OptedOut; b != nil && hidden > 0 {
		of, why := "the "+plain.Count(n.total()-n.NoSite, "site")+" that may have a website", "could not be seen"
		if stratified {
			of = "the whole list"
		}
		if n.OptedOut > 0 {
			why += " or opted out"
		}
		sentence := fmt.Sprintf("If none of the %s that %s publish, the share of %s is %s; if all do, %s.", plain.Number(hidden), why, of, percent(b.Low), percent(b.High))
		if hidden == 1 {
			sentence = fmt.Sprintf("If the one site that %s does not publish, the share of %s is %s; if it does, %s.", why, of, percent(b.Low), percent(b.High))
		}
		all = append(all, sentence)
	}
	if u := r.Units; u.Hosts > 0 {
		all = append(all, fmt.Sprintf("The %s found to publish %s %s, once a site's several names, redirects, copies and each platform's template count as one.",
			plain.Count(u.Hosts, hostWord(r)), english.PluralWord(u.Hosts, "is", "come to"), plain.Count(u.Independent, "independent publisher")))
	}
	if l := r.Listed; l != nil {
		all = append(all, fmt.Sprintf("Of %s, %s published; each counts for its listed site. Tables of domains probed include the guesses.",
			plain.Count(l.Guessed, "guessed subdomain"), plain.Number(l.GuessedServing)))
	}
	if r.AsRule != nil {
		all = append(all, r.AsRule.Sentence())
	}
	return all
}

// hostWord is "site", unless a site may have several names in the run.
func hostWord(r *Report) string {
	if r.Listed != nil {
		return "name"
	}
	return "site"
}

// shareTile is the share that the page shows in large type.
type shareTile struct{ Title, Share, Note string }

func tileOf(r *Report) shareTile {
	_, share := r.counted()
	tile := shareTile{Title: "Share that publish", Note: plain.Number(share.Count) + " of the " + plain.Count(share.Of, "site") + " seen in full"}
	if r.Run.List.Stratified() && r.FrameEstimate != nil {
		share, tile.Note = r.FrameEstimate.share(), "estimated for the whole list"
	}
	tile.Share = share.percent()
	switch {
	case share.Estimate == nil:
		tile.Note = "no site was seen in full"
	case !isPurposive(r) && share.interval() != noNumber:
		tile.Note += "; 95% interval " + share.interval()
	}
	return tile
}

func howManySection(r *Report) section {
	n := r.AllRoutes.Statuses
	_, share := r.counted()
	s := section{ID: "how-many", Title: "How many publish, and how sure is that?",
		Lead: "A site can publish in several ways, called routes, such as a file at a fixed address or a link in its home page. " +
			"It was seen in full if every route that we tried gave a clear yes or no. A site that refused us or did not answer could not be seen: " +
			"it may or may not publish, so the number found is a minimum. A manifest counts even if it is empty or has errors."}
	if !isPurposive(r) && share.Of > 0 {
		s.Lead += " A 95% interval is the margin that chance alone leaves; it does not cover the unseen."
	}
	s.Lead += " The figures describe this list, and not the whole web."
	status := figure{ID: "status", Title: "Every site probed", Label: "What we found", Columns: []string{"Sites"}, Empty: noneProbed,
		Note: "These add up to the " + plain.Count(n.total(), hostWord(r)) + " probed."}
	if r.Listed != nil {
		status.Note += " They include " + plain.Count(r.Listed.Guessed, "guessed subdomain") + ", which the headline counts under their listed sites."
	}
	if n.total() > 0 {
		status.Lines = []line{
			countLine("Publish", n.Serving), countLine("Do not publish", n.NotServing).in(toneQuiet), countLine("Could not be seen", n.Unknown).in(toneUnseen),
			countLine("No website", n.NoSite).in(toneQuiet), countLine("Opted out (asked not to be probed)", n.OptedOut).in(toneQuiet),
		}
	}
	s.Figures = []figure{status}
	return s
}
