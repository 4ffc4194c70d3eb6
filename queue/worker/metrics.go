package worker

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/ardprobe/ardprobe/crawler/health"
)

type metrics struct{ results atomic.Int64 }

func newMetrics(registry prometheus.Registerer, network *health.Monitor) *metrics {
	const namespace, subsystem = "ardprobe", "worker"
	counter := func(name, help string, count *atomic.Int64) {
		options := prometheus.CounterOpts{Namespace: namespace, Subsystem: subsystem, Name: name, Help: help}
		promauto.With(registry).NewCounterFunc(options, func() float64 { return float64(count.Load()) })
	}
	gauge := func(name, help string, value func() float64) {
		promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Namespace: namespace, Subsystem: subsystem, Name: name, Help: help}, value)
	}
	m := new(metrics)
	counter("tries_total", "Tries at a domain that came to an end.", &network.Counts.Tries)
	counter("results_total", "Results that the queue has accepted.", &m.results)
	counter("faults_total", "Tries dropped for a fault on this machine's side.", &network.Counts.Faults)
	counter("deferred_total", "Tries put off because an address was crowded.", &network.Counts.Deferred)
	gauge("slots", "Domains that may be in flight.", func() float64 { return float64(network.Slots.Limit()) })
	gauge("paused", "1 while this worker waits for the network.", func() float64 {
		if network.Paused() {
			return 1
		}
		return 0
	})
	return m
}
