package health

import (
	"cmp"
	"fmt"

	"github.com/ardprobe/ardprobe/crawler/fetch"
)

const (
	// defaultCeiling is above what memory allows by default, and below what most machines have ports for.
	defaultCeiling = 16384
	// reservedFiles are for the store, the queue and the controls.
	reservedFiles    = 32
	filesPerResolver = 8
	// usualSlots keep two cores busy on a slow web.
	usualSlots = 2048
)

// fitToOpenFiles returns the most slots that there may be, and what sets that.
func (m *Monitor) fitToOpenFiles() (int, bottleneck, error) {
	wanted := cmp.Or(m.Concurrency, defaultCeiling)
	limit, reserved := openFileLimit(), reservedFiles+filesPerResolver*len(m.Resolvers)
	switch fits := (limit - reserved) / fetch.Descriptors; {
	case fits < 1:
		return 0, "", fmt.Errorf("the limit of %d open files is too low: raise it with 'ulimit -n %d'", limit, reserved+min(wanted, usualSlots)*fetch.Descriptors)
	case fits < min(wanted, usualSlots):
		m.Log.Warn().Int("open_files", limit).Int("concurrency", fits).Msg("the limit on open files caps concurrency; 'ulimit -n' raises it")
		return fits, byOpenFiles, nil
	case fits < wanted:
		return fits, byOpenFiles, nil
	default:
		return wanted, byCeiling, nil
	}
}
