package domains

import (
	"hash/maphash"
	"math/bits"
)

// NameSet remembers names by 128-bit hashes, in 18 to 23 bytes a name, where a map of
// the same keys takes up to twice that. Among a billion names, the chance that any two
// collide is about one in 10^21. Its many small tables grow one at a time, so growing
// never holds two copies of the set.
type NameSet struct {
	seeds  [2]maphash.Seed
	tables [1024]keyTable
}

type nameKey struct{ high, low uint64 }

// keyTable is an open-addressed table in which the zero key marks a free slot.
type keyTable struct {
	slots []nameKey
	used  int
}

// NewNameSet returns an empty set.
func NewNameSet() *NameSet {
	return &NameSet{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}
}

func (s *NameSet) place(name string) (*keyTable, nameKey) {
	key := nameKey{maphash.String(s.seeds[0], name), maphash.String(s.seeds[1], name)}
	table := &s.tables[key.low%uint64(len(s.tables))]
	key.low |= 1 // Keeps the key from being zero. The bit is not lost, since it chose the table.
	return table, key
}

// Has reports whether name has been added.
func (s *NameSet) Has(name string) bool {
	table, key := s.place(name)
	return table.used > 0 && *table.find(key) == key
}

// Add reports whether name is new.
func (s *NameSet) Add(name string) bool {
	table, key := s.place(name)
	if table.used >= len(table.slots)*7/8 {
		table.grow()
	}
	slot := table.find(key)
	if *slot == key {
		return false
	}
	*slot = key
	table.used++
	return true
}

// find gives the slot that holds key, or the free one where it belongs.
func (t *keyTable) find(key nameKey) *nameKey {
	i, _ := bits.Mul64(key.high, uint64(len(t.slots)))
	for t.slots[i].low != 0 && t.slots[i] != key {
		if i++; i == uint64(len(t.slots)) {
			i = 0
		}
	}
	return &t.slots[i]
}

func (t *keyTable) grow() {
	old := t.slots
	t.slots = make([]nameKey, len(old)+len(old)/4+8)
	for _, key := range old {
		if key.low != 0 {
			*t.find(key) = key
		}
	}
}
