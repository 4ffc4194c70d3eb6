// Package registry holds the requests and responses of the ARD registry API, for encoding/json.
package registry

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

// The endpoints, below a registry's base URL. Only search is required.
const (
	SearchPath  = "/search"
	ExplorePath = "/explore"
	AgentsPath  = "/agents"
)

// Base returns a registry's base URL, given that or its search endpoint.
func Base(url string) string {
	return strings.TrimSuffix(strings.TrimRight(url, "/"), SearchPath)
}

// The API's defaults and limits.
const (
	DefaultSearchPageSize = 10
	DefaultListPageSize   = 20
	MaxPageSize           = 100
	DefaultFacetLimit     = 20
	DefaultFacetMinCount  = 1
	MaxScore              = 100
)

// Query selects entries.
type Query struct {
	Context json.RawMessage `json:"@context,omitempty"`
	Text    string          `json:"text,omitempty"`
	// Filter maps a dotted term path to its accepted values. An entry must match every path.
	Filter map[string]AnyOf `json:"filter,omitempty"`
}

// AnyOf lists alternatives. In JSON it is a string or an array of strings.
type AnyOf []string

// UnmarshalJSON accepts both spellings.
func (a *AnyOf) UnmarshalJSON(data []byte) error {
	var one *string
	if json.Unmarshal(data, &one) == nil && one != nil {
		*a = AnyOf{*one}
		return nil
	}
	var many []string
	if json.Unmarshal(data, &many) != nil || many == nil {
		return errors.New("a filter value must be a string or an array of strings")
	}
	*a = many
	return nil
}

// Federation says what a search does about other registries.
type Federation string

// The modes. An empty one means FederationAuto.
const (
	FederationAuto      Federation = "auto"
	FederationReferrals Federation = "referrals"
	FederationNone      Federation = "none"
)

// SearchRequest is the body of POST /search.
type SearchRequest struct {
	Query      Query      `json:"query"`
	Federation Federation `json:"federation,omitempty"`
	PageSize   int        `json:"pageSize,omitempty"`
	PageToken  string     `json:"pageToken,omitempty"`
}

// SearchResponse is the answer to POST /search. The last page has no PageToken.
type SearchResponse struct {
	Results   []Result   `json:"results"`
	Referrals []Referral `json:"referrals,omitempty"`
	PageToken string     `json:"pageToken,omitempty"`
}

// Result is an entry that a search found. In JSON it is the entry with these members added.
type Result struct {
	Identifier string `json:"identifier"`
	// Score is relevance, never trust, from 0 to MaxScore. It is nil if the registry gave none.
	Score *int `json:"score,omitempty"`
	// Source is the URL of the registry that holds the entry.
	Source string `json:"source,omitempty"`
	// Entry is a JSON object with the other members. Decoding keeps the whole result here.
	Entry json.RawMessage `json:"-"`
}

// resultMembers is Result without its methods.
type resultMembers Result

// MarshalJSON lays the result's own members over the entry's, so that a publisher cannot
// choose its own score or source.
func (r Result) MarshalJSON() ([]byte, error) {
	var members map[string]json.RawMessage
	if len(r.Entry) > 0 {
		if err := json.Unmarshal(r.Entry, &members); err != nil {
			return nil, err
		}
	}
	delete(members, "score")
	delete(members, "source")
	own, err := json.Marshal(resultMembers(r))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(own, &members); err != nil {
		return nil, err
	}
	return json.Marshal(members)
}

// UnmarshalJSON reads the result's own members and keeps the whole in Entry.
func (r *Result) UnmarshalJSON(data []byte) error {
	*r = Result{Entry: append(json.RawMessage(nil), data...)}
	return json.Unmarshal(data, (*resultMembers)(r))
}

// Referral names another registry. Its URL is the full search endpoint.
type Referral struct {
	Identifier  string `json:"identifier"`
	DisplayName string `json:"displayName"`
	Type        string `json:"type"`
	URL         string `json:"url"`
}

// ExploreRequest is the body of POST /explore.
type ExploreRequest struct {
	Query      Query      `json:"query,omitzero"`
	ResultType ResultType `json:"resultType"`
}

// ResultType says what an exploration counts.
type ResultType struct {
	Facets []FacetRequest `json:"facets"`
}

// FacetRequest asks for the commonest values of one field.
type FacetRequest struct {
	Field    string `json:"field"`
	Limit    int    `json:"limit,omitempty"`
	MinCount int    `json:"minCount,omitempty"`
}

// FacetsResult is the ResultType of an ExploreResponse.
const FacetsResult = "facets"

// ExploreResponse is the answer to POST /explore. It covers the whole matched set.
type ExploreResponse struct {
	ResultType string           `json:"resultType"`
	Facets     map[string]Facet `json:"facets"`
}

// Facet holds the counts for one field.
type Facet struct {
	Buckets    []Bucket `json:"buckets"`
	OtherCount int      `json:"otherCount,omitempty"`
}

// Bucket counts the entries with one value.
type Bucket struct {
	Value string `json:"value"`
	Count int    `json:"count"`
}

// ListResponse is the answer to GET /agents, whose query takes filter, orderBy, pageSize and pageToken.
type ListResponse struct {
	Items     []json.RawMessage `json:"items"`
	Total     *int              `json:"total,omitempty"`
	PageToken string            `json:"pageToken,omitempty"`
	// SourceHosts is ardprobe's own addition: the hosts, other than their publishers, at which the
	// items were found. With it a client can confirm them at their source.
	SourceHosts []string `json:"sourceHosts,omitempty"`
}

// ErrorCode is the name of an error.
type ErrorCode string

// The error codes.
const (
	InvalidArgument   ErrorCode = "INVALID_ARGUMENT"
	Unauthenticated   ErrorCode = "UNAUTHENTICATED"
	NotFound          ErrorCode = "NOT_FOUND"
	RateLimitExceeded ErrorCode = "RATE_LIMIT_EXCEEDED"
	InternalError     ErrorCode = "INTERNAL_ERROR"
)

// Status returns the HTTP status that goes with the code, and 0 for a code the API does not define.
func (c ErrorCode) Status() int {
	return map[ErrorCode]int{
		InvalidArgument:   http.StatusBadRequest,
		Unauthenticated:   http.StatusUnauthorized,
		NotFound:          http.StatusNotFound,
		RateLimitExceeded: http.StatusTooManyRequests,
		InternalError:     http.StatusInternalServerError,
	}[c]
}

// Error is the body of a response that is not a success.
type Error struct {
	Code    ErrorCode `json:"errorCode"`
	Message string    `json:"message"`
}

// Errorf returns an error with the code.
func (c ErrorCode) Errorf(format string, values ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, values...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }
