package health

import (
	"fmt"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

func TestOnlyTheLatestCanariesAreKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newControls(nil, nil, nil)
		for i := range maxCanaries + 1 {
			time.Sleep(canaryEvery)
			c.Verified(fmt.Sprintf("site%d.test", i), time.Millisecond)
			if own := c.OwnCanaries(); len(own) != min(i+1, maxCanaries) || own[0] != fmt.Sprintf("site%d.test", i/maxCanaries) {
				t.Errorf("%d sites left %v", i+1, own)
			}
		}
	})
}

func TestNetworksAreForgottenPastTheLimitUnlessTheyThrottle(t *testing.T) {
	all := &Providers{monitor: new(Monitor), byNetwork: map[netip.Prefix][]*provider{}, throttled: map[netip.Prefix]*provider{}}
	meet := func(i int) *provider {
		return all.find(Provider{Network: networkOf(netip.AddrFrom4([4]byte{byte(i >> 8), byte(i)}))})
	}
	first := meet(0)
	all.throttled[first.Network] = first
	for i := range maxNetworks + 2 {
		meet(i)
	}
	if len(all.byNetwork) != maxNetworks+2 {
		t.Errorf("%d networks at the limit", len(all.byNetwork))
	}
	if meet(maxNetworks + 2); len(all.byNetwork) != 2 || meet(0) != first {
		t.Errorf("%d networks past the limit, or the one that throttles is gone", len(all.byNetwork))
	}
}

func TestAPortalIsAssumedOnlyAfterEnoughDeadHosts(t *testing.T) {
	for listEnded, limit := range map[bool]int{false: portalHosts, true: fewestHosts} {
		for hosts, want := range map[int]bool{limit - 1: false, limit: true} {
			q := quarantine{unproven: map[evidence.Reason]int{evidence.Refused: hosts}}
			if err := q.checkForPortal(listEnded); (err != nil) != want {
				t.Errorf("%d hosts gave %v", hosts, err)
			}
		}
	}
}
