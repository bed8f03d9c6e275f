// Package keyset is an exact set of keys that may be far larger than memory, each with the time at which it was added.
//
// The newest keys are in a hash table. When that is full, it becomes a run: a file that never changes, in the order of
// the keys' hashes. Each run keeps a Bloom filter and an index of its blocks in memory, so a new key seldom costs a
// read, and a known one costs one. Runs of like size are merged. A hash only says where to look, and a key is found by
// its bytes.
package keyset

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/machine"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Absent is the time of a key that is not in a set. Every other time is later.
const Absent = math.MinInt64

// Config describes a set.
type Config struct {
	// Room is the bytes of memory that it may take.
	Room int
	// IsTimed is set if keys have times. Otherwise the time of every key is 0.
	IsTimed bool
	// Scopes, unless it is 0, is how many parts the set has that expire separately. Each key then starts with the
	// number of its part, as a uvarint.
	Scopes int
}

// Set must be closed. Only Hash may be called concurrently.
type Set struct {
	config Config
	seed   uint64
	// floors has, by scope, the time before which keys may be dropped.
	floors []int64

	recent table
	// nextSweep is the number of entries at which the table is next searched for those that have expired.
	nextSweep int
	// runs are oldest first.
	runs []*run
	// stored is nil unless the set is in a checkpoint.
	stored *stored

	unknown, elements []int32
	block             []byte
}

// leastRoom keeps a set that is given nearly nothing from making a run of every few keys.
const leastRoom = 256 << 10

// New returns an empty set.
func New(config Config) *Set {
	config.Room = max(config.Room, leastRoom)
	s := &Set{config: config, seed: rand.Uint64(), floors: slices.Repeat([]int64{Absent + 1}, max(config.Scopes, 1))}
	s.recent = newTable(config.IsTimed, 0)
	return s
}

// Hash returns what Find and Add take with a key.
func (s *Set) Hash(key []byte) uint64 { return xxh3.HashSeed(key, s.seed) }

// Find sets times to the time at which each key was last added. For a key that has expired, that may be Absent.
func (s *Set) Find(keys *column.Bytes, hashes []uint64, times []int64) error {
	s.unknown = s.unknown[:0]
	s.elements = column.Resize(s.elements, len(hashes))
	for n, hash := range hashes {
		s.elements[n] = int32(s.recent.home(hash))
	}
	ahead := machine.AheadIn(s.recent.slots, s.elements)
	for n, hash := range hashes {
		ahead.Of(n)
		times[n] = s.recent.find(value.Raw(keys.At(n)), hash)
		if times[n] == Absent {
			s.unknown = append(s.unknown, int32(n))
		}
	}
	for _, r := range slices.Backward(s.runs) {
		if err := s.findInRun(r, keys, hashes, times); err != nil {
			return err
		}
	}
	return nil
}

// findInRun looks for the keys that are still unknown.
func (s *Set) findInRun(r *run, keys *column.Bytes, hashes []uint64, times []int64) (err error) {
	words := s.elements[:len(s.unknown)]
	for i, n := range s.unknown {
		words[i] = int32(r.filter.wordOf(hashes[n]))
	}
	ahead := machine.AheadIn(r.filter, words)
	left := s.unknown[:0]
	for i, n := range s.unknown {
		ahead.Of(i)
		if bits := bitsOf(hashes[n]); r.filter[words[i]]&bits == bits {
			if s.block, err = r.readBlock(s.block, hashes[n]); err != nil {
				return err
			}
			times[n] = timeIn(s.block, value.Raw(keys.At(int(n))), s.config.IsTimed)
		}
		if times[n] == Absent {
			left = append(left, n)
		}
	}
	s.unknown = left
	return nil
}

// Add adds a key, or gives it a new time. It takes memory until the next Tidy, whatever the room.
func (s *Set) Add(key []byte, hash uint64, time int64) { s.recent.add(key, hash, time) }

// Mark is a state that a set can go back to, until the next Tidy.
type Mark struct {
	end     cursor
	changes int
}

// Mark returns the present state.
func (s *Set) Mark() Mark {
	s.recent.keepsChanges = true
	return Mark{s.recent.end(), len(s.recent.changes)}
}

// Undo takes back what was added since a mark.
func (s *Set) Undo(to Mark) { s.recent.undo(to) }

// Added yields what was added since the last Tidy, in order. The key is valid until the set changes.
func (s *Set) Added(yield func(key []byte, time int64) bool) {
	for e := range s.recent.entriesFrom(s.recent.tidied) {
		if !yield(e.key, e.time) {
			return
		}
	}
}

// Floor returns the time before which the keys of a scope have expired.
func (s *Set) Floor(scope int) int64 { return s.floors[scope] }

// Expire raises a scope's floor to a time, unless it is higher.
func (s *Set) Expire(scope int, before int64) { s.floors[scope] = max(s.floors[scope], before) }

func (s *Set) scopeOf(key []byte) int {
	if s.config.Scopes == 0 {
		return 0
	}
	scope, _ := binary.Uvarint(key)
	return int(scope)
}

func (s *Set) isLive(e entry) bool { return e.time >= s.floors[s.scopeOf(e.key)] }

// Bytes returns about the memory that the set takes.
func (s *Set) Bytes() int { return s.recent.bytes() + s.indexBytes() }

// Close drops what has not been saved.
func (s *Set) Close() {
	for _, r := range s.runs {
		s.discard(r)
	}
	s.runs, s.recent = nil, table{}
}
