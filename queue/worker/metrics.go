package worker

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	tries, results, faults, deferred prometheus.Counter
	slots, paused                    prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) *metrics {
	const namespace, subsystem = "ardprobe", "worker"
	counter := func(name, help string) prometheus.Counter {
		return promauto.With(registry).NewCounter(prometheus.CounterOpts{Namespace: namespace, Subsystem: subsystem, Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return promauto.With(registry).NewGauge(prometheus.GaugeOpts{Namespace: namespace, Subsystem: subsystem, Name: name, Help: help})
	}
	return &metrics{
		tries:    counter("tries_total", "Tries at a domain that came to an end."),
		results:  counter("results_total", "Results that the queue has accepted."),
		faults:   counter("faults_total", "Tries dropped for a fault on this machine's side."),
		deferred: counter("deferred_total", "Tries put off because an address was crowded."),
		slots:    gauge("slots", "Domains that may be in flight."),
		paused:   gauge("paused", "Runs for which this worker waits for the network."),
	}
}
