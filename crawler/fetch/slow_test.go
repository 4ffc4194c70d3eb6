package fetch_test

import (
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func TestSlowPagesHoldUpNoOtherBody(t *testing.T) {
	t.Parallel()
	const slowPages = 100
	var begun sync.WaitGroup
	begun.Add(slowPages)
	finish := make(chan struct{})
	slow := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		for range 4000 {
			fmt.Fprintf(zipped, "<p>%s</p>", rand.Text())
		}
		_ = zipped.Flush()
		_ = http.NewResponseController(w).Flush()
		begun.Done()
		<-finish
		_ = zipped.Close()
	})
	web := simtest.StartTest(t, simweb.Options{Cases: []simweb.Case{
		{Domain: "slow.test", Site: simweb.Host{Handler: slow}},
		{Domain: "quick.test", Site: simweb.Host{HTTP: map[string]*simweb.Reply{"/": {Body: "{manifest 1}", Fault: simweb.FaultGzip}}}},
	}})
	network := fleettest.Network(t, web)
	policy := &fetch.Policy{Resolver: network.Resolver, Timeout: fleettest.Patience}
	get := func(host string) {
		session, size := network.Web.Session(t.Context(), policy), 0
		defer session.Close()
		f := session.Do(fetch.Request{URL: "https://" + host + "/", Limit: fetch.MaxBody, Read: func(r *fetch.Response) { size = len(r.Body) }})
		if f.Trouble() != evidence.NoReason || size == 0 {
			t.Errorf("%s gave %d bytes, and %s", host, size, f.Trouble())
		}
	}
	var pages sync.WaitGroup
	for range slowPages {
		pages.Go(func() { get("slow.test") })
	}
	begun.Wait()
	get("quick.test")
	close(finish)
	pages.Wait()
}
