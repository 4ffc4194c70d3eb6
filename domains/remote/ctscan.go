package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// ctRequests is how many requests are under way at once, to all logs together.
	ctRequests = 8
	// maxTile bounds a tile as sent and as unpacked. A data tile is usually under 1 MiB.
	maxTile = 16 << 20
	// maxFailedTiles is how many of its tiles may fail before a log is left for next time.
	maxFailedTiles = 3
	// leastBody is what a shorter body counts as, so that the size bounds the requests too.
	leastBody = 1000
	// In sharing out the download, a millisecond of waiting for a log costs as much as this many bytes.
	bytesPerMillisecond = 100
	saveEvery           = 2 * time.Second
	progressEvery       = 10 * time.Second
)

// tiledLog is one log of the Static CT API (c2sp.org/static-ct-api), and how far this reading has come in it.
type tiledLog struct {
	name   string
	prefix *url.URL
	// size is the number of entries at the checkpoint. Tiles are taken backwards from next.
	size, next int64
	dataOnly   bool

	// spent is for all requests so far, and last for the latest tile.
	spent, last                      cost
	underWay, tilesRead, tilesFailed int
	// err is the first failure.
	err error
}

// cost is what requests took.
type cost struct {
	bytes  int64
	waited time.Duration
}

func (c cost) plus(times int, other cost) cost {
	return cost{c.bytes + int64(times)*other.bytes, c.waited + time.Duration(times)*other.waited}
}

func (c cost) weight() int64 { return c.bytes + c.waited.Milliseconds()*bytesPerMillisecond }

// ctScan is one reading of the logs: the newest tiles that no earlier reading had.
type ctScan struct {
	certificateLogs
	client *client

	mu                      sync.Mutex
	logs                    []*tiledLog
	state                   *ctState
	certificates, malformed int
	saveAt, progressAt      time.Time
}

var errNoLogRead = errors.New("no log could be read")

// run fails if every log does. What it has read is saved even then.
func (s *ctScan) run() error {
	checkpoints := make(chan *tiledLog, len(s.logs))
	for _, log := range s.logs {
		if log.err == nil {
			checkpoints <- log
		}
	}
	close(checkpoints)
	s.saveAt, s.progressAt = time.Now().Add(saveEvery), time.Now().Add(progressEvery)
	group, ctx := errgroup.WithContext(s.client.ctx)
	// No tile is taken until all logs can have their share.
	var sized sync.WaitGroup
	sized.Add(ctRequests)
	for range ctRequests {
		group.Go(func() error {
			reader := &tileReader{client: s.client.parallel(ctx)}
			defer reader.session.Close()
			for log := range checkpoints {
				log.size, log.err = reader.checkpoint(log.prefix)
				log.next, log.spent = log.size, reader.takeCost()
			}
			sized.Done()
			sized.Wait()
			return s.readTiles(reader)
		})
	}
	err := group.Wait()
	if err = cmp.Or(s.state.save(), err); err != nil {
		return err
	}
	if slices.ContainsFunc(s.logs, func(log *tiledLog) bool { return log.err == nil || log.tilesRead > 0 }) {
		return nil
	}
	return fmt.Errorf("%w; %s: %w", errNoLogRead, s.logs[0].name, s.logs[0].err)
}

func (s *ctScan) readTiles(reader *tileReader) error {
	for reader.ctx.Err() == nil {
		log, entries, dataOnly := s.nextTile()
		if log == nil {
			return nil
		}
		tile, err := reader.tile(log.prefix, entries, dataOnly)
		var kept []string
		for _, text := range tile.names {
			if name, err := domains.Normalize(text); err == nil && s.pattern.matches(name) {
				kept = append(kept, name)
			}
		}
		tile.names = kept
		if err := s.record(log, entries, tile, reader.takeCost(), err); err != nil {
			return err
		}
	}
	return context.Cause(reader.ctx)
}

// nextTile takes the newest unread tile of the log that has cost least. So logs without names tiles, whose
// certificates take some twenty times the bytes, cannot use up the download, nor a slow log the time.
func (s *ctScan) nextTile() (chosen *tiledLog, entries span, dataOnly bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var least, total int64
	for _, log := range s.logs {
		log.next = s.state.read[log.name].newestMissing(log.next) + 1
		expected := log.spent.plus(log.underWay, cmp.Or(log.last, cost{bytes: leastCTSize / ctRequests}))
		if log.next > 0 && log.tilesFailed < maxFailedTiles && (chosen == nil || expected.weight() < least) {
			chosen, least = log, expected.weight()
		}
		total += expected.bytes
	}
	if chosen == nil || total >= s.size {
		return nil, span{}, false
	}
	chosen.next = (chosen.next - 1) / tileWidth * tileWidth
	chosen.underWay++
	return chosen, span{chosen.next, min(chosen.next+tileWidth, chosen.size)}, chosen.dataOnly
}

// record notes how a tile went. One that failed stays unread.
func (s *ctScan) record(log *tiledLog, entries span, tile tile, spent cost, failure error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	log.underWay--
	log.spent = log.spent.plus(1, spent)
	if failure != nil {
		log.tilesFailed++
		log.err = cmp.Or(log.err, failure)
		return nil
	}
	log.tilesRead++
	log.last, log.dataOnly = spent, log.dataOnly || tile.noNamesTile
	unread := s.state.read[log.name].missing(entries)
	if err := s.state.add(log.name, entries, tile.names); err != nil {
		return err
	}
	s.certificates, s.malformed = s.certificates+int(unread), s.malformed+tile.malformed
	now := time.Now()
	if now.After(s.progressAt) {
		s.progressAt = now.Add(progressEvery)
		s.client.web.Log.Info().Msgf("ct: %s, %s, %s", humanize.Bytes(uint64(s.downloaded())),
			plain.Count(s.certificates, "certificate"), plain.Count(len(s.state.fresh), "new name"))
	}
	if now.Before(s.saveAt) {
		return nil
	}
	err := s.state.save()
	// A large file is saved less often, so that saving takes a tenth of the time at most.
	s.saveAt = now.Add(max(saveEvery, 10*time.Since(now)))
	return err
}

func (s *ctScan) downloaded() (total int64) {
	for _, log := range s.logs {
		total += log.spent.bytes
	}
	return total
}

// tileReader makes one request at a time, and keeps its buffers from one to the next.
type tileReader struct {
	*client
	sent, unpacked bytes.Buffer
	gzip           gzip.Reader
	spent          cost
}

// takeCost covers the requests since it was last called, failed attempts too.
func (r *tileReader) takeCost() (spent cost) {
	spent, r.spent = r.spent, cost{}
	return spent
}

var errLargeTile = fmt.Errorf("it is over the limit of %d MiB", maxTile>>20)

// get returns a body that lasts until the next call.
func (r *tileReader) get(u *url.URL) ([]byte, error) {
	began := time.Now()
	err := r.ask(fetch.StreamRequest{URL: u, Limit: maxDownload, AcceptGzip: true}, func(stream *fetch.Stream) error {
		defer stream.Close()
		r.sent.Reset()
		n, err := r.sent.ReadFrom(io.LimitReader(stream, maxTile+1))
		r.spent.bytes += max(n, leastBody)
		return err
	})
	r.spent.waited += time.Since(began)
	body := r.sent.Bytes()
	// Neither a checkpoint nor a tile can start as gzip does, whatever the headers say.
	if err == nil && len(body) <= maxTile && evidence.IsGzip(body) {
		r.unpacked.Reset()
		if err = r.gzip.Reset(&r.sent); err == nil {
			_, err = r.unpacked.ReadFrom(io.LimitReader(&r.gzip, maxTile+1))
		}
		body = r.unpacked.Bytes()
		if err != nil {
			err = unexpected("its gzip is damaged")
		}
	}
	if len(body) > maxTile && err == nil {
		err = errLargeTile
	}
	return body, err
}

func (r *tileReader) checkpoint(prefix *url.URL) (size int64, err error) {
	text, err := r.get(prefix.JoinPath("checkpoint"))
	if err == nil {
		size, err = parseCheckpoint(text)
	}
	if err != nil {
		return 0, fmt.Errorf("checkpoint: %w", err)
	}
	return size, nil
}

// tile reads the names tile or else, unless the log is down or busy, the data tile.
func (r *tileReader) tile(prefix *url.URL, entries span, dataOnly bool) (t tile, err error) {
	if !dataOnly {
		if t, err = r.tileOfKind(prefix, namesTile, entries); err == nil || errors.Is(err, ErrUnavailable) {
			return t, err
		}
		dataOnly = errors.As(err, new(*statusError))
	}
	t, err = r.tileOfKind(prefix, dataTile, entries)
	// A log may have names tiles and still lack a partial one.
	t.noNamesTile = dataOnly && (entries.End-entries.Start == tileWidth || entries.Start == 0)
	return t, err
}

func (r *tileReader) tileOfKind(prefix *url.URL, kind tileKind, entries span) (t tile, err error) {
	width := int(entries.End - entries.Start)
	path := kind.path(entries.Start/tileWidth, width)
	body, err := r.get(prefix.JoinPath(path))
	// A log may delete a partial tile once the full one exists.
	if width < tileWidth && errors.As(err, new(*statusError)) && !errors.Is(err, ErrUnavailable) {
		return r.tileOfKind(prefix, kind, span{entries.Start, entries.Start + tileWidth})
	}
	if err == nil {
		t, err = kind.parse(body)
	}
	if err == nil && t.entries < width {
		err = unexpected(fmt.Sprintf("it has %d entries of %d", t.entries, width))
	}
	if err != nil {
		return tile{}, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}
