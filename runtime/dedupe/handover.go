package dedupe

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// In a group, each key that is claimed is appended to the log of its partition before the commit that covers its row.
// A log may also have records of work that was never committed, and a copy that has lost the partition may still add to
// it. So each record names the one before it, a position names the last, and only that chain counts. That holds
// wherever the positions are stored, and needs no transaction.

// place is the Dedupe of a position.
type place struct {
	Version int `json:"version"`
	// Fingerprint is a digest, as a position must stay small.
	Fingerprint uint64 `json:"fingerprint,string"`
	Greatest    int64  `json:"greatest"`
	// Floors has, for each step, the time before which keys are forgotten.
	Floors []int64 `json:"floors"`
	// The chain runs from the record at the offset First to Last. If it is empty, Last is zero and the records before
	// First are of no use.
	First int64 `json:"first"`
	Last  link  `json:"last,omitzero"`
}

// link names a record. The digest tells it from one at the same offset of a log that was made again.
type link struct {
	Offset int64  `json:"offset"`
	Digest uint64 `json:"digest,string"`
}

// header starts a record. Entries follow, and the last of them may go on in the next record.
type header struct {
	Version  uint8
	Previous link
	// Latest is at least the time of every entry up to here in the chain.
	Latest int64
}

// handover is the logs of a session's partitions.
type handover struct {
	logs group.Logs
	// chains are by scope.
	chains []*chain
	// unwritten is the bytes of all chains that are still in memory.
	unwritten int
	// stretchTicks is the most time that one stretch spans, or -1 if some step never forgets.
	stretchTicks int64
}

// chain is the records that count in one partition's log.
type chain struct {
	partition int32
	first     int64
	last      link
	// stretches divide the chain, oldest first. It is shortened by whole stretches.
	stretches []stretch
	latest    int64
	entries   []byte
	// trimmed is the offset before which the log is known to have no records.
	trimmed int64
}

// stretch is some records in a row, with the Latest of the first and of the last.
type stretch struct{ offset, opening, latest int64 }

// mostUnwritten bounds the entries that wait in memory for a commit.
const mostUnwritten = 4 << 20

// logAdded gives the chains the keys that the sets have got since they were last tidied. An entry is the step's number
// and the key's length as uvarints, the key, and its time as a varint.
func (s *session) logAdded(ctx context.Context) error {
	h := s.handover
	for step, st := range s.states {
		for scoped, time := range st.keys.Added {
			scope, start := binary.Uvarint(scoped)
			c, key := h.chains[scope], scoped[start:]
			before := len(c.entries)
			c.entries = binary.AppendUvarint(c.entries, uint64(step))
			c.entries = binary.AppendUvarint(c.entries, uint64(len(key)))
			c.entries = binary.AppendVarint(append(c.entries, key...), time)
			c.latest = max(c.latest, time)
			h.unwritten += len(c.entries) - before
		}
	}
	if h.unwritten < mostUnwritten {
		return nil
	}
	return h.flush(ctx)
}

// flush writes the entries of every chain, side by side.
func (h *handover) flush(ctx context.Context) error {
	var writers errgroup.Group
	for _, c := range h.chains {
		if len(c.entries) > 0 {
			writers.Go(func() error { return h.write(ctx, c) })
		}
	}
	h.unwritten = 0
	return writers.Wait()
}

func (h *handover) write(ctx context.Context, c *chain) error {
	for part := range slices.Chunk(c.entries, group.MostRecordBytes-binary.Size(header{})) {
		record, _ := binary.Append(nil, binary.LittleEndian, header{formatVersion, c.last, c.latest}) // It has a size.
		record = append(record, part...)
		offset, err := h.logs.Append(ctx, c.partition, record)
		if err != nil {
			return fmt.Errorf("storing the keys of a dedupe: %w", err)
		}
		h.extend(c, link{offset, xxh3.Hash(record)}, c.latest)
	}
	c.entries = nil
	return nil
}

// extend adds a record to a chain. The records that one entry spans have the same latest time, so they share a stretch.
func (h *handover) extend(c *chain, record link, latest int64) {
	c.last = record
	if len(c.stretches) == 0 {
		c.first = record.Offset
	} else if last := &c.stretches[len(c.stretches)-1]; h.stretchTicks < 0 ||
		uint64(latest-last.opening) <= uint64(h.stretchTicks) {
		last.latest = latest
		return
	}
	c.stretches = append(c.stretches, stretch{record.Offset, latest, latest})
}

// shorten drops the stretches that have only keys from before a floor.
func (c *chain) shorten(floor int64) {
	for len(c.stretches) > 0 && c.stretches[0].latest < floor {
		c.stretches = c.stretches[1:]
		if len(c.stretches) > 0 {
			c.first = c.stretches[0].offset
		} else {
			c.first, c.last = c.last.Offset+1, link{}
		}
	}
}

// addKeysTo makes each position name its chain, which has been flushed.
func (s *session) addKeysTo(positions group.Positions) {
	for scope, c := range s.handover.chains {
		at := place{Version: formatVersion, Fingerprint: s.digest(), Greatest: s.greatest[scope]}
		for _, st := range s.states {
			at.Floors = append(at.Floors, st.keys.Floor(scope))
		}
		c.shorten(slices.Min(at.Floors))
		at.First, at.Last = c.first, c.last
		encoded, _ := json.Marshal(at) // It is only numbers.
		position := positions[c.partition]
		position.Dedupe = string(encoded)
		positions[c.partition] = position
	}
}

func (s *session) digest() uint64 { return xxh3.HashString(fmt.Sprintf("%q", s.fingerprint())) }

// trim removes the records before the chains, once those are committed.
func (h *handover) trim(ctx context.Context) {
	before := map[int32]int64{}
	for _, c := range h.chains {
		if c.first > c.trimmed {
			before[c.partition], c.trimmed = c.first, c.first
		}
	}
	if len(before) > 0 {
		h.logs.Trim(ctx, before)
	}
}
