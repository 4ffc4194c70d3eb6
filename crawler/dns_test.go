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

func TestInstancesAreFollowedUpToTheLimit(t *testing.T) {
	t.Parallel()
	const limit = 16
	var cases []simweb.Case
	for over, want := range []simweb.Want{
		{Status: "serving", Found: []string{"dns_sd"}},
		{Status: "unknown|not_serving", Reasons: map[string]string{"dns_sd": "too_many_pointers"}},
	} {
		// Only the last instance has a host.
		c := simweb.Case{
			Domain: fmt.Sprintf("over%d.test", over), Want: want, Site: simweb.Host{HTTP: map[string]*simweb.Reply{"/m": {Body: "{manifest 1}"}}},
			DNS: []string{"_ard._tcp.{d}. PTR last.{d}.", "last.{d}. SRV 0 0 443 {d}.", `last.{d}. TXT "path=/m"`},
		}
		for i := range limit - 1 + over {
			c.DNS = append(c.DNS, fmt.Sprintf("_ard._tcp.{d}. PTR a%d.{d}.", i))
		}
		cases = append(cases, c)
	}
	score(t, cases, unhurried)
}
