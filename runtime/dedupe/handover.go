package dedupe

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/lookupgen/lookupgen/runtime/internal/chain"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// In a group, each key that is claimed is appended to the chain of its partition before the commit that covers its row.
// The mark of an entry is its time.

// place is the Dedupe of a position.
type place struct {
	Version int `json:"version"`
	// Fingerprint is a digest, as a position must stay small.
	Fingerprint uint64 `json:"fingerprint,string"`
	Greatest    int64  `json:"greatest"`
	// Floors has, for each step, the time before which keys are forgotten.
	Floors []int64 `json:"floors"`
	chain.Ends
}

// handover is the logs of a session's partitions.
type handover struct {
	logs group.Logs
	// chains are by scope.
	chains []*chain.Chain
	// unwritten is the bytes of all chains that are still in memory.
	unwritten int
}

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
			before := len(c.Unwritten)
			c.Unwritten = binary.AppendUvarint(c.Unwritten, uint64(step))
			c.Unwritten = binary.AppendUvarint(c.Unwritten, uint64(len(key)))
			c.Unwritten = binary.AppendVarint(append(c.Unwritten, key...), time)
			c.Mark = max(c.Mark, time)
			h.unwritten += len(c.Unwritten) - before
		}
	}
	if h.unwritten < mostUnwritten {
		return nil
	}
	return h.flush(ctx)
}

func (h *handover) flush(ctx context.Context) error {
	h.unwritten = 0
	if err := chain.Flush(ctx, h.chains); err != nil {
		return fmt.Errorf("storing the keys of a dedupe: %w", err)
	}
	return nil
}

// addKeysTo makes each position name its chain, which has been flushed.
func (s *session) addKeysTo(positions group.Positions) {
	for scope, c := range s.handover.chains {
		at := place{Version: formatVersion, Fingerprint: s.digest(), Greatest: s.greatest[scope]}
		for _, st := range s.states {
			at.Floors = append(at.Floors, st.keys.Floor(scope))
		}
		c.Shorten(slices.Min(at.Floors))
		at.Ends = c.Ends
		encoded, _ := json.Marshal(at) // It is only numbers.
		position := positions[c.Partition]
		position.Dedupe = string(encoded)
		positions[c.Partition] = position
	}
}

func (s *session) digest() uint64 { return xxh3.HashString(fmt.Sprintf("%q", s.fingerprint())) }
