package check

import (
	"bytes"
	"net/http"
	"net/url"
	"strconv"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/inspect"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// registryClient puts requests to one registry, and keeps every answer whatever its status.
type registryClient struct {
	Session *fetch.Session
	// Base is the URL below which the endpoints are.
	Base string
	// Fetches records the requests so far.
	Fetches []evidence.Fetch
}

// reply is what a registry gave for one request.
type reply struct {
	evidence.Fetch
	JSON []byte
}

// Search sends POST /search.
func (r *registryClient) Search(request registry.SearchRequest) reply {
	return r.Post(registry.SearchPath, encode(request))
}

// Explore sends POST /explore.
func (r *registryClient) Explore(request registry.ExploreRequest) reply {
	return r.Post(registry.ExplorePath, encode(request))
}

// Agents sends GET /agents.
func (r *registryClient) Agents(pageSize int, pageToken string) reply {
	query := url.Values{"pageSize": {strconv.Itoa(pageSize)}}
	if pageToken != "" {
		query.Set("pageToken", pageToken)
	}
	return r.do(fetch.Request{URL: r.Base + registry.AgentsPath + "?" + query.Encode()})
}

// Post sends any body to an endpoint, to see how the registry takes a mistake.
func (r *registryClient) Post(path string, body []byte) reply {
	return r.do(fetch.Request{Method: http.MethodPost, URL: r.Base + path, JSON: body})
}

func (r *registryClient) do(request fetch.Request) (a reply) {
	request.Accept, request.Limit, request.ErrorBodies = "application/json", ard.MaxBytes, true
	request.Read = func(response *fetch.Response) { a.JSON = bytes.Clone(response.Body) }
	a.Fetch = r.Session.Do(request)
	inspect.BackOffIfThrottled(r.Session, &a.Fetch)
	r.Fetches = append(r.Fetches, a.Fetch)
	return a
}

func encode[T registry.SearchRequest | registry.ExploreRequest](request T) []byte {
	body, _ := json.Marshal(request) // These types always encode.
	return body
}
