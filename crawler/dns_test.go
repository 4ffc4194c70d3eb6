package crawler_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
)

func TestTheQueriesForABrokenZoneAreBounded(t *testing.T) {
	t.Parallel()
	const broken, mostQueries = 19, 40
	cases := []simweb.Case{{Domain: "sound.test"}}
	for i := range broken {
		cases = append(cases, simweb.Case{Domain: fmt.Sprintf("broken%d.test", i), Site: simweb.Host{Addr: simweb.AddrServFail}})
	}
	web := simtest.StartTest(t, simweb.Options{Cases: cases})
	c := newCrawler(t, web, results.Settings{})
	probe(t, c, "sound.test")
	before := web.Traffic().DNSQueries
	var group sync.WaitGroup
	for _, site := range cases[1:] {
		group.Go(func() {
			if row := probe(t, c, site.Domain); row.Status != results.StatusUnknown {
				t.Errorf("%s is %s", site.Domain, row.Status)
			}
		})
	}
	group.Wait()
	if sent := web.Traffic().DNSQueries - before; sent > broken*mostQueries {
		t.Errorf("%d queries a domain", sent/broken)
	}
}
