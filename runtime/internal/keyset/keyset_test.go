package keyset

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/disk/disktest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func add(s *Set, key string, time int64) { s.Add([]byte(key), s.Hash([]byte(key)), time) }

func find(t *testing.T, s *Set, keys ...string) []int64 {
	t.Helper()
	var all column.Bytes
	var hashes []uint64
	for _, key := range keys {
		all.Append(key)
		hashes = append(hashes, s.Hash([]byte(key)))
	}
	times := make([]int64, len(keys))
	must(t, s.Find(&all, hashes, times))
	return times
}

// keyOf gives most keys a few bytes, and some more than a chunk or a buffer has.
func keyOf(n int) string {
	if n%20_000 == 7 {
		return fmt.Sprint(n, strings.Repeat("x", 150_000))
	}
	return fmt.Sprint(n, strings.Repeat("k", n%9))
}

func TestASetFindsWhatAMapFinds(t *testing.T) {
	t.Parallel()
	for _, window := range []int64{0, 3_000, 100_000} {
		random := rand.New(rand.NewPCG(1, uint64(window)))
		s, want := New(Config{IsTimed: window > 0, Scopes: 2}), map[string]int64{}
		mostRuns := 0
		for now := int64(0); now < 300_000; now += 500 {
			var keys []string
			for range 500 {
				n := random.IntN(400_000)
				keys = append(keys, string(rune(n%2))+keyOf(n))
			}
			for n, got := range find(t, s, keys...) {
				time, isKnown := want[keys[n]]
				floor := s.Floor(int(keys[n][0]))
				if isLive := isKnown && time >= floor; isLive && got != time || !isLive && got >= floor {
					t.Fatalf("window %d: %.20q has the time %d, and should have %d", window, keys[n], got, time)
				}
			}
			for _, key := range keys {
				if time, isKnown := want[key]; !isKnown || time < s.Floor(int(key[0])) {
					want[key] = min(window, 1) * now
					add(s, key, want[key])
				}
			}
			if window > 0 {
				s.Expire(0, now-window)
				s.Expire(1, now-2*window)
			}
			must(t, s.Tidy())
			mostRuns = max(mostRuns, len(s.runs))
			if s.Bytes() > 2*leastRoom {
				t.Fatalf("window %d: the set takes %d bytes", window, s.Bytes())
			}
		}
		if mostRuns > 12 || window != 3_000 && mostRuns < 3 {
			t.Errorf("window %d: there were up to %d runs", window, mostRuns)
		}
		s.Close()
	}
}

func TestKeysWithOneHashAreToldApart(t *testing.T) {
	t.Parallel()
	s := New(Config{})
	defer s.Close()
	// Two keys that share the top half of a hash, which is all that a table or a run's index keeps.
	var first, second string
	for n, seen := uint64(0), map[uint64]string{}; first == ""; n++ {
		second = string(binary.AppendUvarint(nil, n))
		top := s.Hash([]byte(second)) >> 32
		first, seen[top] = seen[top], second
	}
	add(s, first, 0)
	for range 2 {
		if got := find(t, s, first, second); got[0] != 0 || got[1] != Absent {
			t.Errorf("with %d runs the times are %d", len(s.runs), got)
		}
		must(t, s.spill())
		s.runs[0].filter.add(s.Hash([]byte(second)))
	}
}

func TestUndoGoesBackToAMark(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2, 0))
	s, want := New(Config{Room: 1 << 30, IsTimed: true}), map[string]int64{}
	defer s.Close()
	var keys []string
	for n := range 6000 {
		keys = append(keys, keyOf(n))
	}
	addSome := func(to map[string]int64) {
		for range random.IntN(1500) {
			key := keys[random.IntN(len(keys))]
			to[key] = random.Int64N(100)
			add(s, key, to[key])
		}
	}
	for round := range 12 {
		outer, kept := s.Mark(), maps.Clone(want)
		addSome(kept)
		inner := s.Mark()
		addSome(map[string]int64{})
		s.Undo(inner)
		if round%3 == 2 {
			want = kept
		} else {
			s.Undo(outer)
		}
		for n, got := range find(t, s, keys...) {
			if time, isKnown := want[keys[n]]; isKnown && got != time || !isKnown && got != Absent {
				t.Fatalf("round %d: %.20q has the time %d, and should have %d", round, keys[n], got, time)
			}
		}
		must(t, s.Tidy())
	}
}

// resume opens the set in a checkpoint, as of its last commit.
func resume(on disk.FS, folder string, config Config) (*Set, *checkpoint.Checkpoint, error) {
	in, err := checkpoint.Open(on, folder)
	if err != nil {
		return nil, nil, err
	}
	var token *Token
	if encoded := in.Last().Tokens["keys"]; encoded != nil {
		err = json.Unmarshal(encoded, &token)
	}
	s := New(config)
	if err = errors.Join(err, s.Resume(in, "keys", token)); err != nil {
		s.Close()
		return nil, nil, errors.Join(err, in.Close())
	}
	return s, in, nil
}

func commit(s *Set, in *checkpoint.Checkpoint) error {
	token, err := s.Save()
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(token)
	if err := in.Record(checkpoint.NewEpoch(), map[string]json.RawMessage{"keys": encoded}); err != nil {
		return err
	}
	s.Committed()
	return nil
}

func TestAfterAnyFaultASetHasTheKeysOfItsLastCommit(t *testing.T) {
	t.Parallel()
	const commits, keysOfCommit = 9, 5
	// Every other commit has a new run, and the eighth a merge.
	wide := func(n int) string { return fmt.Sprint(n, strings.Repeat("w", 20_000)) }
	disktest.Sweep(t, func(*disktest.FS) {}, func(on *disktest.FS) error {
		s, in, err := resume(on, "/state", Config{})
		if err != nil {
			return err
		}
		defer func() { _ = in.Close() }()
		defer s.Close()
		for n := 0; n < commits*keysOfCommit && err == nil; n++ {
			add(s, wide(n), 0)
			if n%keysOfCommit == keysOfCommit-1 {
				err = commit(s, in)
			}
		}
		return err
	}, func(on *disktest.FS, _ error) {
		s, in, err := resume(on, "/state", Config{})
		must(t, err)
		for n := range commits * keysOfCommit {
			if isCommitted := n < keysOfCommit*int(in.Last().Number); isCommitted != (find(t, s, wide(n))[0] == 0) {
				t.Fatalf("after %d commits, key %d is wrongly there or missing", in.Last().Number, n)
			}
		}
		s.Close()
		must(t, in.Close())
	})
}

// sizes returns the size of each file of keys.
func sizes(t *testing.T, folder string) map[string]int64 {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(folder, "*.keys"))
	found := map[string]int64{}
	for _, path := range paths {
		info, err := os.Stat(path)
		must(t, err)
		found[path] = info.Size()
	}
	return found
}

func TestACheckpointStaysSmallAndIsNotRewritten(t *testing.T) {
	t.Parallel()
	const commits, keysOfCommit, entryBytes, window = 100, 2000, 17, 10
	for _, room := range []int{0, 1 << 30} {
		folder := filepath.Join(t.TempDir(), "state")
		s, in, err := resume(disk.Local, folder, Config{Room: room, IsTimed: true})
		must(t, err)
		var written, largest int64
		before := map[string]int64{}
		for now := range int64(commits) {
			for n := range keysOfCommit {
				add(s, fmt.Sprintf("%04d%04d", now, n), now)
			}
			s.Expire(0, now-window)
			must(t, commit(s, in))
			var total int64
			after := sizes(t, folder)
			for path, size := range after {
				total += size
				written += size - before[path]
			}
			before, largest = after, max(largest, total)
		}
		if largest > 4*window*keysOfCommit*entryBytes || written > 4*commits*keysOfCommit*entryBytes {
			t.Errorf("with a room of %d, the files had up to %d bytes, and %d were written", room, largest, written)
		}
		s.Close()
		must(t, in.Close())
	}
}

func TestASetResumesInLessMemoryAndRefusesDamage(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "state")
	var keys []string
	for _, room := range []int{1 << 30, 0, 1 << 20} {
		s, in, err := resume(disk.Local, folder, Config{Room: room})
		must(t, err)
		for n, time := range find(t, s, keys...) {
			if time != 0 {
				t.Fatalf("%.20q is lost", keys[n])
			}
		}
		for range 40_000 {
			keys = append(keys, keyOf(len(keys)))
			add(s, keys[len(keys)-1], 0)
		}
		must(t, commit(s, in))
		s.Close()
		must(t, in.Close())
	}
	for path := range sizes(t, folder) {
		content, err := os.ReadFile(path)
		must(t, err)
		content[len(content)/2] ^= 1
		must(t, os.WriteFile(path, content, 0o600))
		if _, _, err := resume(disk.Local, folder, Config{}); !strings.Contains(fmt.Sprint(err), path+" is damaged") {
			t.Errorf("a changed bit gives the error %v", err)
		}
		content[len(content)/2] ^= 1
		must(t, os.WriteFile(path, content, 0o600))
	}
}
