package entries

import (
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	day evidence.Time = 24 * 60 * 60
	// A vanished document goes at its third miss in a row, or at its second if it was last seen over a week before.
	maxMisses, maxStaleMisses = 3, 2
	staleAfter                = 7 * day
	// maxGone bounds the removed documents of one domain whose reasons are remembered.
	maxGone = 128
)

// publisherHistory is what is known of a domain that has been seen to publish.
type publisherHistory struct {
	Domain string `cbor:"1,keyasint"`
	// Looked, Run and Rules are those of the last probe that showed anything. Served is when a probe last found a document.
	Looked    evidence.Time `cbor:"2,keyasint"`
	Run       uint64        `cbor:"3,keyasint"`
	Rules     int           `cbor:"4,keyasint"`
	Served    evidence.Time `cbor:"5,keyasint"`
	Documents []*document   `cbor:"6,keyasint,omitempty"`
	Gone      []gone        `cbor:"7,keyasint,omitempty"`
	// Lead is set if exploring found the domain first, which may then be a host and the path of a page.
	Lead *evidence.Lead `cbor:"8,keyasint,omitempty"`
}

// listedAs returns the name that stands for the domain in a list.
func (h *publisherHistory) listedAs() string {
	if h.Lead != nil && h.Lead.Kind == evidence.LeadPage {
		return h.Lead.Listed
	}
	return h.Domain
}

// gone is a document that was removed, and has not been served since.
type gone struct {
	URL    string `cbor:"1,keyasint"`
	Reason Reason `cbor:"2,keyasint"`
}

func (h *publisherHistory) whyGone(url string) Reason {
	if i := slices.IndexFunc(h.Gone, func(g gone) bool { return g.URL == url }); i >= 0 {
		return h.Gone[i].Reason
	}
	return ""
}

func (h *publisherHistory) noteGone(d *document, why Reason) {
	h.Gone = slices.Insert(h.Gone[:min(len(h.Gone), maxGone-1)], 0, gone{d.URL, why})
}

// update applies a new probe, and reports whether it showed anything about the domain.
func (h *publisherHistory) update(now *probeResult) (informative bool) {
	if why := now.optOut(); why != "" {
		for _, old := range h.Documents {
			h.noteGone(old, why)
		}
		h.Documents = nil
		return true
	}
	// A manifest that several routes serve has its nested catalogs under just one of them, so they
	// follow it by its digest.
	roots := map[evidence.Digest]results.Verdict{}
	var kept []*document
	slices.SortStableFunc(h.Documents, func(a, b *document) int { return a.Depth - b.Depth })
	for _, old := range h.Documents {
		if next := now.revisionOf(old); next != nil {
			next.inherit(old)
			continue
		}
		if now.optedOutOf(old) {
			h.noteGone(old, RobotsOptOut)
			informative = true
			continue
		}
		v := now.outcomeFor(old, roots)
		informative = informative || v.Outcome != results.Unknown
		if v.Outcome == results.Unknown || v.Outcome != results.Skipped && h.recordMiss(old, v.Reason, now) {
			kept = append(kept, old)
		}
	}
	h.keep(now, kept)
	return informative || now.row.Status != results.StatusUnknown
}

// outcomeFor returns Unknown for an old document that could not be seen, Skipped for one that needs no
// keeping, and any other outcome for a miss. It notes an outermost manifest's verdict in roots, for its nested catalogs.
func (p *probeResult) outcomeFor(old *document, roots map[evidence.Digest]results.Verdict) results.Verdict {
	if old.Depth > 0 {
		for _, url := range old.FetchChain {
			if end, dead := p.deadEnds[url]; dead {
				old.Root = end.root
				return end.Verdict
			}
		}
		return roots[old.Root]
	}
	v := p.verdictOn(old)
	stillServed := p.find(func(d *document) bool { return d.SHA256 == old.SHA256 && d.asTrustedAs(old) }) != nil
	if !stillServed && v.Outcome > roots[old.SHA256].Outcome {
		roots[old.SHA256] = v
	}
	return v
}

// recordMiss marks a document that the probe did not find, and reports whether it stays.
func (h *publisherHistory) recordMiss(old *document, why evidence.Reason, now *probeResult) bool {
	if next := now.movedTo(old, h.Documents); next != nil {
		next.inherit(old)
		return false
	}
	mark := Missing{Since: now.row.ProbedAt, Reason: why, Looks: 1}
	if old.Missing != nil {
		mark.Since, mark.Looks = old.Missing.Since, old.Missing.Looks+1
	}
	old.Missing = &mark
	if mark.Looks >= maxMisses || mark.Looks >= maxStaleMisses && now.row.ProbedAt-old.LastSeen > staleAfter {
		h.noteGone(old, Reason(why.String()))
		return false
	}
	return true
}

// rejudge applies the last probe again, as other rules judge it. That does not count as another miss.
func (h *publisherHistory) rejudge(now *probeResult) {
	h.keep(now, slices.DeleteFunc(h.Documents, func(old *document) bool {
		next := now.revisionOf(old)
		if next != nil {
			next.inherit(old)
		}
		return next != nil || old.LastSeen == now.row.ProbedAt && old.Missing == nil && now.row.Status != results.StatusUnknown
	}))
}

// keep makes the probe's documents, and some of the old ones, those of the domain.
func (h *publisherHistory) keep(now *probeResult, old []*document) {
	h.Documents = slices.Concat(now.documents, old)
	if len(now.documents) > 0 {
		h.Served = now.row.ProbedAt
		h.Gone = slices.DeleteFunc(h.Gone, func(g gone) bool { return now.find(func(d *document) bool { return d.URL == g.URL }) != nil })
	}
}

// inherit makes the document a revision of an old one.
func (d *document) inherit(old *document) {
	d.Appeared = min(d.Appeared, old.Appeared)
	if d.Checks == nil {
		d.Checks = old.Checks
	}
}
