package report

// section is a part of the report as people read it. Text and HTML show the same sections.
type section struct {
	ID, Title, Lead string
	Figures         []figure
	// Folded sections hold diagnostics, which the page shows on request.
	Folded bool
}

// figure is a table whose lines may each end in a share.
type figure struct {
	ID, Title, Note string
	// ColumnNote explains the columns of counts, which a downloaded chart lacks.
	ColumnNote string
	// Label heads the lines' labels, Columns their counts, and ShareOf, if set, their shares.
	Label   string
	Columns []string
	ShareOf string
	Lines   []line
	// Empty is said when there are no lines.
	Empty string
	// Series says that the lines follow one another in time, and are enough to draw as such.
	Series bool
	// Curve, if set, draws the lines' shares as a line chart.
	Curve *curve
	// Steps draws each line but the first and last as the change from the line before.
	Steps bool
	// Folded is as for a section.
	Folded bool
	// Plain asks for no bars.
	Plain bool
	// NoInterval says that chance has no part in the shares.
	NoInterval bool
	// AllowsForBands says that each share is of one rank band, or weighted by band, so that its interval
	// holds in a sample by band too.
	AllowsForBands bool
}

type line struct {
	Label  string
	Counts []int
	Share  Share
	// Missing stands in the place of the numbers, and says why there are none.
	Missing string
	Tone    tone
}

// tone colours a line's bar by what it counts. The zero tone is for publishing.
type tone string

const (
	toneUnseen  tone = "unseen"
	toneQuiet   tone = "quiet"
	toneAdds    tone = "adds"
	toneRemoves tone = "removes"
)

func (l line) in(t tone) line {
	l.Tone = t
	return l
}
