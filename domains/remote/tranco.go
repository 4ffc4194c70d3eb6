package remote

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/ardprobe/ardprobe/domains"
)

// trancoSize is the length of the list as Tranco publishes it.
const trancoSize = "1000000"

var (
	trancoSite = url.URL{Scheme: "https", Host: "tranco-list.eu", Path: "/"}
	trancoID   = regexp.MustCompile(`^[A-Z0-9]{4,12}$`)
	trancoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
)

// tranco is the top of one list, or of the latest daily list if it has no ID.
type tranco struct{ id, size string }

func parseTranco(text string) (tranco, error) {
	id, size, both := strings.Cut(strings.ToUpper(text), ":")
	switch {
	case both:
	case strings.Trim(id, "0123456789") == "":
		id, size = "", id
	default:
		size = trancoSize
	}
	n, err := strconv.ParseUint(size, 10, 31)
	if err != nil || n == 0 || (both || id != "") && !trancoID.MatchString(id) {
		return tranco{}, fmt.Errorf("tranco:%s: write tranco:100000 for the top of the latest list, tranco:ID for a list's top million, or tranco:ID:100000", text)
	}
	return tranco{id, strconv.FormatUint(n, 10)}, nil
}

type trancoMetadata struct {
	ID        string `json:"list_id"`
	Available *bool  `json:"available"`
	Failed    bool   `json:"failed"`
	Created   string `json:"created_on"`
}

func (t tranco) open(c *client, remote *domains.Remote) (io.ReadCloser, error) {
	about := trancoSite.JoinPath("api/lists/date/latest")
	if t.id != "" {
		about = trancoSite.JoinPath("api/lists/id", t.id)
	}
	list, err := call[trancoMetadata](c, about, nil)
	switch {
	case t.id != "" && hasStatus(err, http.StatusNotFound):
		return nil, fmt.Errorf("there is no Tranco list with the ID %s; a size is written in digits, as in tranco:100000", t.id)
	case err != nil:
		return nil, err
	case list.Failed:
		return nil, errors.New("the list could not be generated, Tranco says")
	case list.Available != nil && !*list.Available:
		return nil, fmt.Errorf("%w: Tranco is still generating it", ErrUnavailable)
	case !trancoID.MatchString(list.ID) || t.id != "" && list.ID != t.id:
		return nil, unexpected("list_id is missing or wrong")
	}
	remote.ID = list.ID
	note := "Tranco list " + list.ID
	if date := trancoDate.FindString(list.Created); date != "" {
		note += " of " + date
	}
	remote.Notes = []string{fmt.Sprintf("%s; tranco:%s:%s gives it again", note, list.ID, t.size)}
	return c.download(trancoSite.JoinPath("download", list.ID, t.size))
}
