package coordinator

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/ardprobe/ardprobe/queue"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
)

type metrics struct {
	rows                                        *prometheus.GaugeVec
	domains, workers, waiting, leased, returned prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) *metrics {
	options := func(name, help string) prometheus.GaugeOpts {
		return prometheus.GaugeOpts{Namespace: "ardprobe", Subsystem: "run", Name: name, Help: help}
	}
	factory := promauto.With(registry)
	return &metrics{
		rows:     factory.NewGaugeVec(options("rows", "Rows in the store."), []string{"status"}),
		domains:  factory.NewGauge(options("domains", "Domains in the list.")),
		workers:  factory.NewGauge(options("workers", "Live workers.")),
		waiting:  factory.NewGauge(options("batches_waiting", "Work messages that no worker has taken.")),
		leased:   factory.NewGauge(options("batches_leased", "Work messages that workers hold.")),
		returned: factory.NewGauge(options("domains_deferred", "Domains handed back, most for a crowded address, and not yet fed again.")),
	}
}

func (m *metrics) observe(progress store.Run) {
	m.domains.Set(float64(progress.List.Size))
	if progress.Live != nil {
		m.workers.Set(float64(len(progress.Live.Workers)))
	}
	for status := range results.StatusCount {
		m.rows.WithLabelValues(status.String()).Set(float64(progress.Statuses[status]))
	}
}

func (m *metrics) observeQueue(backlog queue.Backlog, returned int) {
	m.waiting.Set(float64(backlog.Waiting))
	m.leased.Set(float64(backlog.Leased))
	m.returned.Set(float64(returned))
}

// replacingRegisterer lets several runs in turn use one registry: a collector replaces the earlier one
// of the same name, where Prometheus would panic.
type replacingRegisterer struct{ prometheus.Registerer }

func (r replacingRegisterer) MustRegister(collectors ...prometheus.Collector) {
	for _, collector := range collectors {
		r.Unregister(collector)
	}
	r.Registerer.MustRegister(collectors...)
}
