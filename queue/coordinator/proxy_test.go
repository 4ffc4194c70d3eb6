package coordinator_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/queue/coordinator"
)

func TestAProxyThatRefusesUsLeavesNoRowsOfAShortList(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: 3})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) }))
	defer proxy.Close()
	through := func(m *machine) { m.Proxy = &url.URL{Scheme: "http", Host: proxy.Listener.Addr().String()} }
	s.start(coordinator.Options{Worker: s.worker("local", through)}).fails("proxy", "password")
	if s.done() != 0 {
		t.Errorf("%d rows were kept", s.done())
	}
	s.finishes(s.start(coordinator.Options{Worker: s.worker("local")}))
}
