package report

import (
	"math"
	"strconv"
	"time"
)

// curve is a line chart. Its coordinates are percentages of the plot, from the top left.
type curve struct {
	Dots []dot
	// Top labels the top of the scale, which starts at 0.
	Top string
}

type dot struct {
	// The line to a dot starts at FromX and FromY.
	X, Y, FromX, FromY float64
	Label              string
	// Carried says that the run did not see every site.
	Carried bool
}

// newCurve spaces the runs by their dates, or evenly if two share a day.
func newCurve(points []Point) *curve {
	days, byDate, highest := make([]float64, len(points)), true, 0.0
	for i, p := range points {
		date, err := time.Parse(time.DateOnly, p.Run.Date)
		days[i], highest = float64(date.Unix()), max(highest, p.Adoption.Estimate.Value)
		byDate = byDate && err == nil && (i == 0 || days[i] > days[i-1])
	}
	top := 1.0
	if highest > 0 {
		step := math.Pow(10, math.Floor(math.Log10(highest)))
		top = min(1, (math.Floor(highest/step)+1)*step)
	}
	c := &curve{Top: strconv.FormatFloat(100*top, 'f', -1, 32) + "%"}
	for i, p := range points {
		along := float64(i) / float64(len(points)-1)
		if byDate {
			along = (days[i] - days[0]) / (days[len(days)-1] - days[0])
		}
		// The margins keep the outer dots whole.
		d := dot{X: math.Round(20+960*along) / 10, Y: math.Round(1000*(1-p.Adoption.Estimate.Value/top)) / 10, Carried: p.Carried > 0,
			Label: p.Run.label() + ": " + p.Adoption.percent() + ", " + p.Adoption.fraction()}
		d.FromX, d.FromY = d.X, d.Y
		if i > 0 {
			d.FromX, d.FromY = c.Dots[i-1].X, c.Dots[i-1].Y
		}
		c.Dots = append(c.Dots, d)
	}
	return c
}
