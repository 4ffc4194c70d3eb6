package health

import (
	"cmp"
	"fmt"

	"github.com/ardprobe/ardprobe/crawler/fetch"
)

const (
	// defaultCeiling keeps two cores busy on a slow web, within the memory that the docs state.
	defaultCeiling = 1024
	// reservedFiles are for the store, the queue and the checks of the network.
	reservedFiles    = 32
	filesPerResolver = 8
)

func (m *Monitor) fitToOpenFiles() (int, error) {
	wanted := cmp.Or(m.Concurrency, defaultCeiling)
	limit, reserved := openFileLimit(), reservedFiles+filesPerResolver*len(m.Resolvers)
	fits := (limit - reserved) / fetch.Descriptors
	if fits < 1 {
		return 0, fmt.Errorf("the limit of %d open files is too low: raise it with 'ulimit -n %d'", limit, reserved+wanted*fetch.Descriptors)
	}
	if fits < wanted {
		m.Log.Warn().Int("open_files", limit).Int("concurrency", fits).Msg("the limit on open files caps concurrency; 'ulimit -n' raises it")
	}
	return min(fits, wanted), nil
}
