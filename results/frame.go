package results

import "strings"

// Frame is the list that a run's sample was drawn from.
type Frame struct {
	Size int `json:"size"`
	// PerBand is the size of the sample from each rank band, or 0 for one sample from the whole list.
	PerBand int `json:"sample_per_band,omitzero"`
	// Bands leaves out those with no domain.
	Bands []FrameBand `json:"bands"`
}

// FrameBand is the number of a frame's domains in a range of ranks. Both ranks are 0 for the unranked.
type FrameBand struct {
	FirstRank int64 `json:"first_rank"`
	LastRank  int64 `json:"last_rank"`
	Size      int   `json:"size"`
}

// Stratified reports whether the list samples its rank bands at different rates.
func (l *List) Stratified() bool { return l.Frame != nil && l.Frame.PerBand > 0 }

// Subdomains returns the labels that were guessed below each listed name.
func (l *List) Subdomains() []string {
	if _, labels, ok := strings.Cut(l.Selection, "--subdomains "); ok {
		return strings.Split(labels, ",")
	}
	return nil
}
