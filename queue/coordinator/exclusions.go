package coordinator

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"

	"github.com/ardprobe/ardprobe/domains"
)

const (
	exclusionsPoll = 500 * time.Millisecond
	maxExclusions  = 32 << 20
)

// Exclusions is a file of opt-outs that is read again when it changes.
type Exclusions struct {
	path   string
	text   []byte
	digest string
	parsed *domains.Exclusions
	// read is the state of the file when it was last read, and seen when it was last looked at.
	read, seen fileState
}

type fileState struct {
	size     int64
	modified int64
}

// OpenExclusions reads the file.
func OpenExclusions(path string) (*Exclusions, error) {
	e := &Exclusions{path: path}
	e.read = e.state()
	return e, e.load()
}

// Parsed returns the exclusions as they were last read.
func (e *Exclusions) Parsed() *domains.Exclusions { return e.parsed }

// state is zero for a pipe, which can be read only once, and for a file that is gone.
func (e *Exclusions) state() fileState {
	info, err := os.Stat(e.path)
	if err != nil || !info.Mode().IsRegular() {
		return fileState{}
	}
	return fileState{info.Size(), info.ModTime().UnixNano()}
}

func (e *Exclusions) load() error {
	file, err := os.Open(e.path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxExclusions+1))
	if len(text) > maxExclusions {
		err = fmt.Errorf("larger than %d MiB", maxExclusions>>20)
	}
	var parsed *domains.Exclusions
	if err == nil {
		parsed, err = domains.ParseExclusions(bytes.NewReader(text))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", e.path, err)
	}
	e.text, e.parsed, e.digest = text, parsed, fmt.Sprintf("%x", sha256.Sum256(text))
	return nil
}

// reload waits until a changed file has stayed the same for one poll, since a half-written file
// would lack some opt-outs.
func (e *Exclusions) reload(log zerolog.Logger) {
	state := e.state()
	settled := state == e.seen
	if e.seen = state; !settled || state == e.read {
		return
	}
	e.read = state
	if err := e.load(); err != nil {
		log.Error().Err(err).Msg("cannot use the changed exclusions; the earlier ones stay in force")
	} else {
		log.Info().Str("file", e.path).Msg("read the changed exclusions")
	}
}
