package check_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/check"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
)

// standIn is a registry of three entries, with at most one flaw.
func standIn(flaw string) http.Handler {
	refuse := func(w http.ResponseWriter) {
		if flaw == "lenient" {
			fmt.Fprint(w, `{"results":[]}`)
			return
		}
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, map[bool]string{false: `{"errorCode":"INVALID_ARGUMENT","message":"no"}`, true: `{"error":"no"}`}[flaw == "error-shape"])
	}
	page := func(w http.ResponseWriter, member string, total, size int, token, rest string) {
		from, err := strconv.Atoi("0" + token)
		switch {
		case err != nil:
			refuse(w)
			return
		case flaw == "stuck":
			from = 0
		case flaw == "long":
			size = total
		}
		extra := map[string]string{"score": `"score":101`, "fraction": `"score":0.5`, "bare": `"x":1`}[flaw]
		if extra == "" {
			extra = `"score":50,"source":"https://r.test"`
		}
		var items []string
		for i := from; i < min(from+size, total); i++ {
			items = append(items, fmt.Sprintf(`{"identifier":"urn:air:a.test:%d","displayName":"rare","type":"a/b",%s}`, i, extra))
		}
		if from+size < total && flaw != "no-token" {
			rest += fmt.Sprintf(`,"pageToken":"%d"`, from+size)
		}
		fmt.Fprintf(w, `{%q:[%s]%s}`, member, strings.Join(items, ","), rest)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/search", func(w http.ResponseWriter, r *http.Request) {
		var request registry.SearchRequest
		if json.NewDecoder(r.Body).Decode(&request) != nil || request.Query.Text == "" {
			refuse(w)
			return
		}
		total, rest := 3, ""
		if types := request.Query.Filter["type"]; types != nil && types[0] != "a/b" && flaw != "filter" || flaw == "rare" && request.Query.Text != "rare" {
			total = 0
		}
		if flaw == "referral" && request.Federation == registry.FederationReferrals {
			rest = `,"referrals":[{"url":"/x"}]`
		}
		page(w, "results", total, request.PageSize, request.PageToken, rest)
	})
	if flaw != "minimal" {
		mux.HandleFunc("POST /api/explore", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, map[bool]string{false: `{"resultType":"facets","facets":{"type":{"buckets":[{"value":"a/b","count":3}]}}}`, true: `{}`}[flaw == "facets"])
		})
		mux.HandleFunc("GET /api/agents", func(w http.ResponseWriter, r *http.Request) {
			size, _ := strconv.Atoi(r.FormValue("pageSize"))
			page(w, map[bool]string{false: "items", true: "agents"}[flaw == "items"], 3, size, r.FormValue("pageToken"), "")
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch flaw {
		case "locked":
			w.WriteHeader(http.StatusUnauthorized)
		case "website":
			fmt.Fprint(w, "<html>")
		case "nothing":
			http.NotFound(w, r)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func TestRegistry(t *testing.T) {
	t.Parallel()
	// Each want has the first letter of each test's grade, and then the problems.
	wants := map[string]string{
		"sound":       "ppppppp ",
		"rare":        "ppppppp ",
		"minimal":     "pppppnn ",
		"bare":        "ppppppp" + strings.Repeat(" warning:registry-shape", 4),
		"score":       "ffffppp" + strings.Repeat(" error:registry-shape", 4),
		"fraction":    "fpp error:registry-shape",
		"stuck":       "pfppppf error:registry-paging error:registry-paging",
		"no-token":    "pfppppf error:registry-paging error:registry-paging",
		"long":        "pfpfppf" + strings.Repeat(" error:registry-paging", 3),
		"filter":      "ppfpppp error:registry-filter",
		"referral":    "pppfppp error:registry-shape",
		"lenient":     "ppppfpp error:registry-errors error:registry-errors warning:registry-errors",
		"error-shape": "ppppfpp error:registry-errors error:registry-errors",
		"facets":      "pppppfp error:registry-shape",
		"items":       "ppppppf error:registry-shape",
		"locked":      "u error:not-seen",
		"nothing":     "fnn error:registry-status",
		"website":     "fff error:registry-shape error:registry-shape error:registry-shape",
	}
	var cases []simweb.Case
	for flaw := range wants {
		cases = append(cases, simweb.Case{Domain: flaw + ".test", Site: simweb.Host{Handler: standIn(flaw)}})
	}
	_, config := start(t, cases...)
	c, err := crawler.New(config)
	fleettest.Check(t, err)
	defer c.Close()
	for flaw, want := range wants {
		report, err := check.Registry(t.Context(), c.Network.Web, c.Policy, "https://"+flaw+".test/api")
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, test := range report.Tests {
			got += test.Grade.String()[:1]
		}
		shown := text(t, report)
		if got += " " + codes(report.Problems); got != want || !strings.Contains(shown, "/api/search") {
			t.Errorf("%s: got %q, want %q in\n%s", flaw, got, want, shown)
		}
	}
}
