package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

type reportFiles struct {
	html, json bytes.Buffer
	figures    adoptionFigures
}

// reportOf keeps the reports of two runs at most: the default, and the last other one asked for.
func (s *server) reportOf(now *state, run *store.Run) *job[*reportFiles] {
	// A report's trend rests on the other runs.
	keyOf := func(run *store.Run) string { return run.Queue + " " + now.generation }
	s.reports.keep(func(key string) bool {
		return key == keyOf(run) || key == keyOf(now.reported) || run.ID == now.reported.ID && strings.HasSuffix(key, " "+now.generation)
	})
	return s.reports.start(s, keyOf(run), func(ctx context.Context) (*reportFiles, error) {
		r, err := report.Build(ctx, s.store, run, report.Options{Evidence: true})
		if err != nil {
			return nil, err
		}
		files := &reportFiles{figures: figuresOf(r)}
		site := report.Site{
			Links:   append(s.links(run), report.Link{Name: "JSON", URL: fmt.Sprint("/report.json?run=", run.ID)}),
			Domains: fmt.Sprintf("/domains?run=%d&name=", run.ID),
		}
		return files, errors.Join(report.WriteSiteHTML(&files.html, r, site), report.WriteJSON(&files.json, r))
	})
}

// reportFor gives the report of a finished run, or of the latest of a real list if id is empty.
func (s *server) reportFor(ctx context.Context, id string) (*reportFiles, error) {
	now := s.state.Load()
	run, err := now.finished(id)
	if err != nil {
		return nil, err
	}
	return s.reportOf(now, run).wait(ctx)
}

func (s *server) reportPage(w http.ResponseWriter, r *http.Request) error {
	files, err := s.reportFor(r.Context(), r.URL.Query().Get("run"))
	if err == nil {
		w.Header().Set("Content-Security-Policy", report.ContentSecurityPolicy()+noFraming)
		send(w, r, "text/html; charset=utf-8", files.html.Bytes())
	}
	return err
}

func (s *server) reportJSON(w http.ResponseWriter, r *http.Request) error {
	files, err := s.reportFor(r.Context(), r.URL.Query().Get("run"))
	if err == nil {
		send(w, r, "application/json", files.json.Bytes())
	}
	return err
}

func send(w http.ResponseWriter, r *http.Request, mediaType string, body []byte) {
	w.Header().Set("Content-Type", mediaType)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}
