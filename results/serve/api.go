package serve

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/results/serve/index"
)

const (
	maxRequestBody = 64 << 10
	// maxPageBytes is the size from which a page takes no more entries.
	maxPageBytes = 4 << 20
)

func endpoint[Answer any](s *server, answer func(*http.Request, *catalog) (Answer, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxRequestBody)
		var body Answer
		c, err := s.currentCatalog(r.Context())
		if err == nil {
			body, err = answer(r, c)
		}
		if err != nil {
			writeError(w, s.publicError(err))
			return
		}
		writeJSON(w, http.StatusOK, body)
	})
}

// publicError returns what a visitor is told of an error. An internal one may name files, so it goes to the log instead.
func (s *server) publicError(err error) *registry.Error {
	if told, ok := errors.AsType[*registry.Error](err); ok {
		return told
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return tryLater("the request took too long")
	}
	s.Log.Error().Err(err).Msg("cannot answer a request")
	return &registry.Error{Code: registry.InternalError, Message: "the server could not answer; its log says why"}
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func writeError(w http.ResponseWriter, err *registry.Error) {
	if err.Code == registry.RateLimitExceeded && w.Header().Get("Retry-After") == "" {
		w.Header().Set("Retry-After", "2")
	}
	writeJSON(w, err.Code.Status(), err)
}

var invalid, missing = registry.InvalidArgument.Errorf, registry.NotFound.Errorf

func (s *server) notFound(w http.ResponseWriter, r *http.Request) {
	if method, ok := map[string]string{
		registry.SearchPath: http.MethodPost, registry.ExplorePath: http.MethodPost, registry.AgentsPath: http.MethodGet,
	}[r.URL.Path]; ok {
		w.Header().Set("Allow", method)
		writeJSON(w, http.StatusMethodNotAllowed, invalid("%s takes %s", r.URL.Path, method))
	} else if wantsPage(r) {
		s.showError(w, errNoSuchPath)
	} else {
		writeError(w, errNoSuchPath)
	}
}

func wantsPage(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

func readRequest[T any](r *http.Request) (request T, err error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return request, invalid("the body must arrive whole, and be at most %d KiB", maxRequestBody>>10)
	}
	err = json.Unmarshal(body, &request)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return request, invalid("%s may not be this JSON %s", cmp.Or(mismatch.Field, "the body"), mismatch.Value)
	} else if err != nil {
		return request, invalid("the body cannot be read: %v", err)
	}
	return request, nil
}

var errNoSuchPath = missing("there is nothing at this address")

// pager reads and makes page tokens. Each is an offset after a hash of the query and the index's version, so it fits no other.
type pager struct {
	prefix       string
	offset, size int
	bytes        int
}

func newPager(c *catalog, query, token string, size int) (*pager, error) {
	sum := sha256.Sum256([]byte(c.Version() + query))
	p := &pager{prefix: fmt.Sprintf("%x-", sum[:8]), size: min(size, registry.MaxPageSize)}
	if size < 1 {
		return nil, invalid("pageSize must be a number from 1 to %d", registry.MaxPageSize)
	}
	if token == "" {
		return p, nil
	}
	digits, matches := strings.CutPrefix(token, p.prefix)
	offset, err := strconv.ParseUint(digits, 10, 31)
	if !matches || err != nil {
		return nil, invalid("pageToken belongs to another query, or the index has changed: start again without it")
	}
	p.offset = int(offset)
	return p, nil
}

// take reports whether the page has room for an entry. The first always fits.
func (p *pager) take(entry []byte) bool {
	if p.bytes > 0 && p.bytes+len(entry) > maxPageBytes {
		return false
	}
	p.offset, p.bytes = p.offset+1, p.bytes+len(entry)
	return true
}

func (p *pager) next(total int) string {
	if p.offset >= total {
		return ""
	}
	return p.prefix + strconv.Itoa(p.offset)
}

func (s *server) searchEndpoint(r *http.Request, c *catalog) (*registry.SearchResponse, error) {
	request, err := readRequest[registry.SearchRequest](r)
	if err != nil {
		return nil, err
	}
	return c.search(r.Context(), request, s.base(r).String())
}

// search names base as the source of its results.
func (c *catalog) search(ctx context.Context, request registry.SearchRequest, base string) (*registry.SearchResponse, error) {
	response := &registry.SearchResponse{Results: []registry.Result{}}
	switch request.Federation {
	// The server does not query other registries, so auto gets referrals too.
	case "", registry.FederationAuto, registry.FederationReferrals:
		response.Referrals = slices.DeleteFunc(slices.Clone(c.referrals), func(to registry.Referral) bool { return to.URL == base+registry.SearchPath })
	case registry.FederationNone:
	default:
		return nil, invalid("federation must be auto, referrals or none")
	}
	p, err := newPager(c, fmt.Sprintf("search %q %q", request.Query.Text, request.Query.Filter), request.PageToken, cmp.Or(request.PageSize, registry.DefaultSearchPageSize))
	if err != nil {
		return nil, err
	}
	hits, total, err := c.Search(ctx, request.Query, p.offset, p.size)
	for _, hit := range hits {
		if !p.take(hit.JSON) {
			break
		}
		response.Results = append(response.Results, registry.Result{Identifier: hit.Identifier, Score: &hit.Score, Source: base, Entry: hit.JSON})
	}
	response.PageToken = p.next(total)
	return response, err
}

func (s *server) explore(r *http.Request, c *catalog) (*registry.ExploreResponse, error) {
	request, err := readRequest[registry.ExploreRequest](r)
	if err != nil {
		return nil, err
	}
	facets, err := c.Explore(r.Context(), request.Query, request.ResultType.Facets)
	return &registry.ExploreResponse{ResultType: registry.FacetsResult, Facets: facets}, err
}

func (s *server) agents(r *http.Request, c *catalog) (*registry.ListResponse, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, invalid("the query cannot be read: %v", err)
	}
	filter, orderBy, size := strings.Join(query["filter"], " AND "), query.Get("orderBy"), registry.DefaultListPageSize
	if text := query.Get("pageSize"); text != "" {
		size, _ = strconv.Atoi(text)
	}
	p, err := newPager(c, fmt.Sprintf("list %q %q", filter, orderBy), query.Get("pageToken"), size)
	if err != nil {
		return nil, err
	}
	entries, total, err := c.List(r.Context(), filter, orderBy, p.offset, p.size)
	response := &registry.ListResponse{Items: []json.RawMessage{}, Total: &total}
	for _, entry := range entries {
		if !p.take(entry.JSON) {
			break
		}
		response.Items = append(response.Items, entry.JSON)
		if entry.Domain != entry.Publisher && !slices.Contains(response.SourceHosts, entry.Domain) {
			response.SourceHosts = append(response.SourceHosts, entry.Domain)
		}
	}
	response.PageToken = p.next(total)
	return response, err
}

func (s *server) agent(r *http.Request, c *catalog) (json.RawMessage, error) {
	entry := c.Entry(r.PathValue("identifier"))
	if entry == nil {
		return nil, errNoEntry
	}
	return entry.JSON, nil
}

var errNoEntry = missing("the registry has no entry with that identifier")

type healthStatus string

const (
	healthy  healthStatus = "ok"
	starting healthStatus = "starting"
	// stale answers from an earlier index, and failed has none, since the store cannot be read or indexed.
	stale  healthStatus = "stale"
	failed healthStatus = "failed"
)

type healthAnswer struct {
	Status    healthStatus  `json:"status"`
	Run       uint64        `json:"run,omitzero"`
	Finished  time.Time     `json:"finished,omitzero"`
	Simulated bool          `json:"simulated"`
	Entries   int           `json:"entries"`
	LeftOut   index.LeftOut `json:"left_out"`
}

// health answers 200 whenever searches are answered.
func (s *server) health(w http.ResponseWriter, _ *http.Request) {
	c, troubled := s.catalog.Load(), s.indexFailed.Load() || s.state.Load().unreadable
	if c == nil {
		answer := healthAnswer{Status: starting}
		if troubled {
			answer.Status = failed
		}
		writeJSON(w, http.StatusServiceUnavailable, answer)
		return
	}
	answer := healthAnswer{Status: healthy, Simulated: c.simulated(), Entries: len(c.Entries()), LeftOut: c.TotalLeftOut()}
	if troubled {
		answer.Status = stale
	}
	if c.run != nil {
		answer.Run, answer.Finished = c.run.ID, c.run.Finished
	}
	writeJSON(w, http.StatusOK, answer)
}
