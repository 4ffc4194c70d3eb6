// Package store keeps runs, their rows and their evidence in one bbolt file.
//
// bbolt lets in either one writer or some readers, so nobody keeps the file open: each operation
// opens it, copies what it needs and closes it again. docs/architecture.md gives the layout.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// smallestStore is the four pages that bbolt starts a file with.
const smallestStore = 4 << 12

// lockPatience is far longer than any one operation holds the file.
const lockPatience = 2 * time.Minute

var (
	metaBucket    = []byte("ardprobe")
	formatKey     = []byte("format")
	recordsBucket = []byte("records")
	runsBucket    = []byte("runs")
	bodiesBucket  = []byte("bodies")

	// Inside a run's bucket.
	listBucket     = []byte("list")
	rowsBucket     = []byte("rows")
	evidenceBucket = []byte("evidence")
	usedBucket     = []byte("bodies")
	choicesBucket  = []byte("choices")
	snapshotKey    = []byte("publishers")
)

var (
	// ErrDamaged is wrapped by every error that says the file's contents cannot be read.
	ErrDamaged = errors.New("the store is damaged")
	// ErrWrite is wrapped by every error that says the store could not be written.
	ErrWrite = errors.New("cannot write to the store")
	// ErrNoStore says that the file does not exist.
	ErrNoStore = errors.New("there is no store")
	// ErrBusy says that another process has the store's Writer.
	ErrBusy = errors.New("another ardprobe is writing")
)

// Store reads a store. It holds nothing open, and is safe for concurrent use.
type Store struct {
	path string
}

// Open checks that path is a store that this version can read. It never changes the file.
func Open(path string) (*Store, error) {
	s := &Store{path}
	return s, s.view(func(*bolt.Tx) error { return nil })
}

// IsStore reports whether the file begins as a store does, whatever its format or state.
func IsStore(path string) bool {
	// bbolt's magic number follows the header of its first page.
	const magic, magicAt = 0xED0CDAED, 16
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var word [4]byte
	_, err = file.ReadAt(word[:], magicAt)
	return err == nil && binary.NativeEndian.Uint32(word[:]) == magic
}

// Path returns the name of the store's file.
func (s *Store) Path() string { return s.path }

func (s *Store) view(read func(*bolt.Tx) error) error {
	return s.use(true, func(db *bolt.DB) error {
		return db.View(func(tx *bolt.Tx) error {
			if err := s.checkSize(tx); err != nil {
				return err
			}
			if _, err := s.formatOf(tx); err != nil {
				return err
			}
			return read(tx)
		})
	})
}

func (s *Store) update(write func(*bolt.Tx) error) error {
	return s.cannotWrite(s.use(false, func(db *bolt.DB) error {
		return db.Update(func(tx *bolt.Tx) error {
			if err := s.migrate(tx); err != nil {
				return err
			}
			return write(tx)
		})
	}))
}

// use opens the file for one operation. bbolt meets a damaged page with a panic or a fault in its
// memory map, which becomes an error here.
func (s *Store) use(readOnly bool, operation func(*bolt.DB) error) (err error) {
	var file *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			_ = file.Close()
			if _, fault := cause.(interface{ Addr() uintptr }); !fault && !panickedInBolt() {
				panic(cause)
			}
			err = s.damaged(fmt.Errorf("%v", cause))
		}
	}()
	db, err := bolt.Open(s.path, 0, &bolt.Options{
		ReadOnly: readOnly, Timeout: lockPatience, FreelistType: bolt.FreelistMapType, NoStatistics: true,
		OpenFile: func(name string, flags int, mode os.FileMode) (*os.File, error) {
			file, err = os.OpenFile(name, flags&^os.O_CREATE, mode)
			return file, err
		},
	})
	if err != nil {
		return s.explain(err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	return operation(db)
}

// panickedInBolt reports whether bbolt, and not our code, is nearest to the panic that its caller recovered.
func panickedInBolt() bool {
	const skipToPanic = 3
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(skipToPanic, callers)])
	for {
		frame, more := frames.Next()
		inBolt := strings.HasPrefix(frame.Function, "go.etcd.io/bbolt")
		if inBolt || !more || strings.HasPrefix(frame.Function, reflect.TypeFor[Store]().PkgPath()) {
			return inBolt
		}
	}
}

func (s *Store) explain(openErr error) error {
	info, statErr := os.Stat(s.path)
	switch {
	case errors.Is(statErr, fs.ErrNotExist):
		return fmt.Errorf("%w at %s", ErrNoStore, s.path)
	case errors.Is(openErr, bolterrors.ErrTimeout):
		return fmt.Errorf("another program has kept %s locked for %s", s.path, lockPatience)
	case errors.Is(openErr, bolterrors.ErrChecksum):
		return s.damaged(openErr)
	case errors.Is(openErr, bolterrors.ErrInvalid), statErr == nil && (info.Size() == 0 || info.IsDir()):
		return s.foreign()
	case statErr == nil && info.Size() < smallestStore && !errors.As(openErr, new(*fs.PathError)):
		return s.damaged(fmt.Errorf("it is cut short at %d bytes", info.Size()))
	default:
		return fmt.Errorf("cannot open the store %s: %w", s.path, openErr)
	}
}

func (s *Store) foreign() error { return fmt.Errorf("%s is not an ardprobe store", s.path) }

func (s *Store) damaged(cause error) error {
	return fmt.Errorf("%s: %w (%w); restore it from a copy", s.path, ErrDamaged, cause)
}

// cannotWrite keeps nil as nil.
func (s *Store) cannotWrite(cause error) error {
	if cause == nil || errors.Is(cause, ErrDamaged) {
		return cause
	}
	return fmt.Errorf("%w %s: %w", ErrWrite, s.path, cause)
}

func (s *Store) checkSize(tx *bolt.Tx) error {
	if info, err := os.Stat(s.path); err == nil && info.Size() < tx.Size() {
		return s.damaged(fmt.Errorf("it is cut short at %d of %d bytes", info.Size(), tx.Size()))
	}
	return nil
}

// create makes an empty store, which appears at its path only once it is whole.
func (s *Store) create() error {
	return s.replace(func(db *bolt.DB) error {
		return db.Update(func(tx *bolt.Tx) error {
			for _, name := range [][]byte{metaBucket, recordsBucket, runsBucket, bodiesBucket} {
				if _, err := tx.CreateBucket(name); err != nil {
					return err
				}
			}
			return tx.Bucket(metaBucket).Put(formatKey, key(Format))
		})
	})
}

// replace fills a new file and moves it to the store's path. The caller holds the run lock.
func (s *Store) replace(fill func(*bolt.DB) error) error {
	draft := s.path + ".part"
	_ = os.Remove(draft)
	mode := os.FileMode(0o666)
	if info, err := os.Stat(s.path); err == nil {
		mode = info.Mode().Perm()
	}
	db, err := bolt.Open(draft, mode, nil)
	if err == nil {
		err = errors.Join(fill(db), db.Close())
	}
	if err == nil {
		err = os.Rename(draft, s.path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return s.cannotWrite(err)
}

func key(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// Format is the version of the file's layout. Every earlier one can be read as it is.
const Format = 2

func (s *Store) formatOf(tx *bolt.Tx) (uint64, error) {
	meta := tx.Bucket(metaBucket)
	if meta == nil || len(meta.Get(formatKey)) != len(key(0)) {
		return 0, s.foreign()
	}
	format := binary.BigEndian.Uint64(meta.Get(formatKey))
	if format > Format {
		return 0, fmt.Errorf("%s has store format %d, and this ardprobe reads up to format %d: use a newer ardprobe", s.path, format, Format)
	}
	return format, nil
}

// migrate brings an earlier format up to date. It shares the transaction of a write, so a store is
// migrated wholly or not at all, and only when something is written to it.
func (s *Store) migrate(tx *bolt.Tx) error {
	format, err := s.formatOf(tx)
	if err != nil || format == Format {
		return err
	}
	// Format 2 allows rows of over six routes. Those of format 1 stay valid, so only the number
	// changes, which keeps out the versions that would misread the new rows.
	return tx.Bucket(metaBucket).Put(formatKey, key(Format))
}
