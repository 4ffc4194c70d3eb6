// Package wire defines what a coordinator and its workers say to each other.
package wire

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/fxamacker/cbor/v2"
	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store"
)

const version = 2

// Protocol must be equal on both sides. Workers judge and encode their own results, so it covers the
// rules, the grades and the store's format too.
var Protocol = fmt.Sprintf("%d.%d.%d.%d", version, results.Rules, quality.Version, store.Format)

const (
	// PlanTopic carries the plan of every run under way.
	PlanTopic = "plans"
	// Beat is how often plans and heartbeats are repeated.
	Beat = time.Second
	// Silence is how long either side may be unheard before the other takes it for gone.
	Silence = 10 * time.Second
)

// HeartbeatTopic carries the heartbeats of one run's workers.
func HeartbeatTopic(queue string) string { return queue + ".workers" }

// Hello is the part of an announcement that every version can read.
type Hello struct {
	Protocol string `json:"protocol"`
	Version  string `json:"version"`
	Queue    string `json:"queue"`
	Worker   string `json:"worker,omitempty"`
}

// Plan tells workers how to probe for a run. It cannot touch a worker's guard or resolver.
type Plan struct {
	Hello
	Settings results.Settings `json:"settings"`
	Limits   Limits           `json:"limits"`
	// Workers are those among which the limits are divided. A worker waits until it is named.
	Workers []string `json:"workers"`
	// Exclusions names the blob that holds the opt-outs, if there are any.
	Exclusions string `json:"exclusions,omitempty"`
	// CanaryHosts are hosts that some worker has reached.
	CanaryHosts []string `json:"canary_hosts,omitempty"`
	// Throttles are the latest that any worker has found.
	Throttles []health.Throttle `json:"throttles,omitempty"`
	Ended     bool              `json:"ended,omitempty"`
}

// Limits are rates a second for a run as a whole; 0 sets no limit on domains or DNS.
type Limits struct {
	Domains    float64 `json:"domains"`
	DNS        float64 `json:"dns"`
	PerAddress float64 `json:"per_address"`
}

// Share returns one worker's part of the limits.
func (p *Plan) Share() Limits {
	n := float64(max(1, len(p.Workers)))
	return Limits{Domains: p.Limits.Domains / n, DNS: p.Limits.DNS / n, PerAddress: p.Limits.PerAddress / n}
}

// Heartbeat tells a coordinator about one worker.
type Heartbeat struct {
	Hello
	Resolvers   []string          `json:"resolvers"`
	CanaryHosts []string          `json:"canary_hosts,omitempty"`
	Throttles   []health.Throttle `json:"throttles,omitempty"`
	Paused      bool              `json:"paused,omitempty"`
	Leaving     bool              `json:"leaving,omitempty"`
}

// Announcement is a message in JSON, whose Hello another version can read.
type Announcement interface{ Plan | Heartbeat }

// Announce encodes an announcement.
func Announce[T Announcement](announcement T) []byte {
	data, _ := json.Marshal(announcement)
	return data
}

// Hear decodes an announcement. Of one in another protocol it returns only the Hello, and false.
func Hear[T Announcement](data []byte) (hello Hello, announcement T, ok bool) {
	ok = json.Unmarshal(data, &hello) == nil && hello.Protocol == Protocol && json.Unmarshal(data, &announcement) == nil
	return hello, announcement, ok
}

// Work is some domains to probe.
type Work []Task

// Task is one domain, with its place in the run's list.
type Task struct {
	_       struct{} `cbor:",toarray"`
	Ordinal uint32
	Domain  string
	// SecondLook asks for one round of tries, at a domain that has a row.
	SecondLook bool
}

// Delivery is what a worker sends back.
type Delivery struct {
	Results []store.Result `cbor:"1,keyasint,omitempty"`
	Returns []Return       `cbor:"2,keyasint,omitempty"`
}

// Return hands domains back unprobed.
type Return struct {
	Ordinals []uint32 `cbor:"1,keyasint"`
	// Crowded is the address that the domains wait for, if any.
	Crowded netip.Addr `cbor:"2,keyasint,omitzero"`
	// Failure says what went wrong, if the return counts against the domains' batch.
	Failure string `cbor:"3,keyasint,omitempty"`
}

// Payload is a message in CBOR, which goes through a stream.
type Payload interface{ Work | Delivery }

// Encode encodes payload.
func Encode[T Payload](payload T) []byte {
	data, _ := cbor.Marshal(payload)
	return data
}

// Decode decodes payload.
func Decode[T Payload](data []byte) (payload T, err error) {
	err = cbor.Unmarshal(data, &payload)
	return payload, err
}
