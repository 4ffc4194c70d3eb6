package health

import (
	"context"
	"time"

	"github.com/ardprobe/ardprobe/internal/pace"
)

// reportResolverLimit says so once if queries have waited ten seconds for a limit that the resolver still has.
func (m *Monitor) reportResolverLimit(ctx context.Context) {
	for seconds := 0; pace.Sleep(ctx, time.Second) == nil; {
		perSecond := m.Resolver.LearnedRate()
		if perSecond == 0 {
			seconds = 0
		} else if m.Resolver.Waiting() > 0 {
			seconds++
		}
		if seconds == 10 {
			m.dnsRate.Store(int64(perSecond))
			m.Log.Warn().Strs("resolver", m.ResolverNames()).Int("queries_per_second", int(perSecond)).
				Msg("the resolver limits this run: it drops or refuses queries sent any faster. A recursive resolver on this machine, such as Unbound with its limits raised, would be faster")
			return
		}
	}
}
