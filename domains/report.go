package domains

import (
	"errors"
	"fmt"
	"io"
	"slices"

	json "github.com/go-json-experiment/json/v1"
)

// report is the part of a probe-DATE.json that names its domains.
type report struct {
	Totals struct {
		Domains *int `json:"domains"`
	} `json:"totals"`
	Serving []struct {
		Domain string `json:"domain"`
	} `json:"serving"`
	NotServing []string `json:"not_serving"`
	Unknown    []string `json:"unknown"`
	NoSite     []string `json:"no_site"`
	OptedOut   []string `json:"opted_out"`
}

func (r *reader) readReport(text io.Reader) error {
	data, err := readWhole(text)
	if err != nil {
		return err
	}
	var doc report
	if err := json.Unmarshal(data, &doc); err != nil {
		return badJSON(err)
	}
	if doc.Totals.Domains == nil {
		return errors.New(`this JSON is not a report, as it has no "totals.domains"; a list in JSON is an array, or one object a line`)
	}
	var names []string
	for _, serving := range doc.Serving {
		names = append(names, serving.Domain)
	}
	names = slices.Concat(names, doc.NotServing, doc.Unknown, doc.NoSite, doc.OptedOut)
	// To probe only the names that a large report keeps, its publishers, would show adoption near 100%.
	if len(names) != *doc.Totals.Domains {
		return fmt.Errorf("the report counts %d domains but names %d; get the whole list from its store with 'ardprobe export --format csv'",
			*doc.Totals.Domains, len(names))
	}
	for i, name := range names {
		if err := r.takeCell(i+1, name, "", false); err != nil {
			return err
		}
	}
	return nil
}
