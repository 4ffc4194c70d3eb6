package store

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// BatchSize is the number of consecutive domains that are stored, and handed out, together.
const BatchSize = 256

// maxUnpacked bounds what a damaged or hostile block can make us allocate.
const maxUnpacked = 1 << 30

var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(2))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxUnpacked))
		return decoder
	})
)

// compress compresses a body, and adds a checksum, as the store keeps it.
func compress(body []byte) []byte { return packer().EncodeAll(body, nil) }

// slotSet is a set of a batch's slots.
type slotSet [BatchSize / 8]byte

// Has reports whether the slot is in the set.
func (m *slotSet) Has(slot int) bool { return m[slot/8]&(1<<(slot%8)) != 0 }

// Set adds the slot to the set.
func (m *slotSet) Set(slot int) { m[slot/8] |= 1 << (slot % 8) }

// block holds one record for some of a batch's slots.
type block [BatchSize][]byte

// pack returns the mask of the filled slots, and then their records, compressed.
func (b *block) pack() []byte {
	var mask slotSet
	size := 0
	for _, record := range b {
		size += binary.MaxVarintLen32 + len(record)
	}
	records := make([]byte, 0, size)
	for slot, record := range b {
		if record != nil {
			mask.Set(slot)
			records = append(binary.AppendUvarint(records, uint64(len(record))), record...)
		}
	}
	return packer().EncodeAll(records, mask[:])
}

func (b *block) empty() bool {
	return !slices.ContainsFunc(b[:], func(record []byte) bool { return record != nil })
}

func (b *block) drop(slots *slotSet) {
	for slot := range b {
		if slots.Has(slot) {
			b[slot] = nil
		}
	}
}

// unpack fills the slots that a packed block holds.
func (b *block) unpack(packed []byte) error {
	mask, err := maskOf(packed)
	if err != nil {
		return err
	}
	records, err := unpacker().DecodeAll(packed[len(mask):], nil)
	if err != nil {
		return err
	}
	for slot := range b {
		if !mask.Has(slot) {
			continue
		}
		size, n := binary.Uvarint(records)
		if n <= 0 || size > uint64(len(records)-n) {
			return errBlock
		}
		b[slot], records = records[n:n+int(size)], records[n+int(size):]
	}
	if len(records) > 0 {
		return errBlock
	}
	return nil
}

var errBlock = errors.New("a block does not match its mask")

func maskOf(packed []byte) (mask slotSet, err error) {
	if copy(mask[:], packed) < len(mask) {
		return mask, errBlock
	}
	return mask, nil
}

func (b *block) unpackAll(pieces [][]byte) error {
	for _, piece := range pieces {
		if err := b.unpack(piece); err != nil {
			return err
		}
	}
	return nil
}
