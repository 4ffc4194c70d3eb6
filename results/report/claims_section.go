package report

import (
	"fmt"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
)

// claimSentences says what became of the claims of each registry that the user named.
func claimSentences(r *Report) (sentences []string) {
	for _, c := range r.Registries {
		if !c.Referred {
			sentences = append(sentences, fmt.Sprintf("Confirmed at the source: %s of the %s from %s; %s could not be checked.",
				plain.Number(c.Confirmed), plain.Count(c.Claims, "entry"), c.Registry, plain.Number(c.Unchecked+c.NoPublisher)))
		}
	}
	return sentences
}

func claimSections(r *Report) []section {
	if len(r.Registries) == 0 {
		return nil
	}
	s := section{ID: "claims", Title: "What the registry claims", Lead: strings.Join(claimSentences(r), " ") +
		" An entry is confirmed if a source that may speak for its publisher serves its identifier, by a route that was tried."}
	for i, c := range r.Registries {
		f := figure{ID: fmt.Sprintf("claims-%d", i+1), Title: plain.Line(c.Registry), Label: "Entries that were", Columns: []string{"Entries"}, Lines: []line{
			countLine("Confirmed at the source", c.Confirmed),
			countLine("Not in the publisher's manifests", c.NotInManifest).in(toneQuiet),
			countLine("Under a publisher that serves no manifest", c.NoManifest).in(toneQuiet),
			countLine("Under a publisher not probed, or not fully seen", c.Unchecked).in(toneUnseen),
			countLine("Under no publisher", c.NoPublisher).in(toneUnseen),
		}}
		if c.Referred {
			f.Title += ", by referral"
		}
		if c.Searched {
			f.Note = "This registry has no listing. These are the entries that broad searches found, and there may be more."
		}
		if c.Incomplete {
			f.Note = "One of this registry's pages could not be read, so these are not all of its entries."
		}
		s.Figures = append(s.Figures, f)
	}
	return []section{s}
}
