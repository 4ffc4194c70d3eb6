package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

type reportFiles struct{ html, json bytes.Buffer }

// reportOf keeps the reports of two runs at most: the latest, and the last other one asked for.
func (s *server) reportOf(now *state, run *store.Run) *job[*reportFiles] {
	// A report's trend rests on the other runs.
	keyOf := func(run *store.Run) string { return run.Queue + " " + now.generation }
	s.reports.keep(func(key string) bool {
		return key == keyOf(run) || key == keyOf(now.latest) || run.ID == now.latest.ID && strings.HasSuffix(key, " "+now.generation)
	})
	return s.reports.start(s, keyOf(run), func(ctx context.Context) (*reportFiles, error) {
		r, err := report.Build(ctx, s.store, run, report.Options{Evidence: true})
		if err != nil {
			return nil, err
		}
		files := new(reportFiles)
		site := report.Site{
			Links:   slices.Concat(siteLinks, []report.Link{{Name: "JSON", URL: fmt.Sprint("/report.json?run=", run.ID)}}),
			Domains: "/domains/",
		}
		return files, errors.Join(report.WriteSiteHTML(&files.html, r, site), report.WriteJSON(&files.json, r))
	})
}

// reportFor gives the report of the run that the request names, or of the latest finished one.
func (s *server) reportFor(r *http.Request) (*reportFiles, error) {
	now := s.state.Load()
	run := now.latest
	if id := r.URL.Query().Get("run"); id != "" {
		i := slices.IndexFunc(now.runs, func(run store.Run) bool { return strconv.FormatUint(run.ID, 10) == id })
		if i < 0 || now.runs[i].Partial() {
			return nil, missing("the store holds no finished run with that number")
		}
		run = &now.runs[i]
	}
	if run == nil {
		return nil, missing("no run has finished yet")
	}
	return s.reportOf(now, run).wait(r.Context())
}

func (s *server) reportPage(w http.ResponseWriter, r *http.Request) error {
	files, err := s.reportFor(r)
	if err == nil {
		w.Header().Set("Content-Security-Policy", report.ContentSecurityPolicy()+noFraming)
		send(w, r, "text/html; charset=utf-8", files.html.Bytes())
	}
	return err
}

func (s *server) reportJSON(w http.ResponseWriter, r *http.Request) error {
	files, err := s.reportFor(r)
	if err == nil {
		send(w, r, "application/json", files.json.Bytes())
	}
	return err
}

func send(w http.ResponseWriter, r *http.Request, mediaType string, body []byte) {
	w.Header().Set("Content-Type", mediaType)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}
