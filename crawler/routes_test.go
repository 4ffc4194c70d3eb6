package crawler

import (
	"testing"

	"github.com/ardprobe/ardprobe/results/evidence"
)

func TestEveryRouteHasAProberAndLabelsOfItsOwn(t *testing.T) {
	for route := range evidence.RouteCount {
		if p := probers[route]; p.look == nil || route.InDNS() != (p.recordType != 0) {
			t.Errorf("%s has no prober that fits it", route)
		}
		for _, label := range route.Labels() {
			if name := (evidence.DNSName{Label: label}); name.Route() != route {
				t.Errorf("%s and %s share the label %s", route, name.Route(), label)
			}
		}
	}
}
