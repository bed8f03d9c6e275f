package park

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/chain"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// In a group, each entry is appended to the chain of its partition before the commit that covers its row. Its mark is
// its sequence.

// place is the Parked of a position. There is none while no row of the partition is parked.
type place struct {
	Version int `json:"version"`
	// Fingerprint is a digest, as a position must stay small.
	Fingerprint uint64 `json:"fingerprint,string"`
	Scope       *scope `json:"entries"`
	chain.Ends
}

func (s *session) digest() uint64 { return xxh3.HashString(fmt.Sprintf("%q", s.fingerprint())) }

// takeOver parks the rows that the committed positions name.
func (s *session) takeOver(ctx context.Context, stream flow.Source) error {
	logs, err := stream.Caps().OpenLogs(ctx, s.options, "parked", "parked rows")
	if err != nil {
		return err
	}
	assignment := s.options.Assignment
	s.byPrefix = map[string]*scope{}
	for _, partition := range assignment.Partitions {
		c := s.newScope()
		c.chain = &chain.Chain{Logs: logs, Partition: partition, Version: formatVersion}
		s.chains = append(s.chains, c.chain)
		s.byPrefix[(&format.Messages{Topic: assignment.Topic, Partition: partition}).Prefix()] = c
		if stored := s.options.Committed[partition].Parked; stored != "" {
			if err := s.load(ctx, c, stored); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) load(ctx context.Context, c *scope, stored string) error {
	at := place{Scope: c}
	switch err := json.Unmarshal([]byte(stored), &at); {
	case at.Version > formatVersion:
		return disk.TooNew("its parked rows have", at.Version, formatVersion)
	case err == nil && at.Fingerprint != s.digest():
		return errors.New("its parked rows are of another join, or have other columns, than this job's; " +
			"run the earlier spec until no row is parked, or start again with a new group")
	case err != nil || at.Scope != c || len(c.Done) != len(s.List):
		return errDamaged
	}
	c.chain.Ends = at.Ends
	err := c.chain.Load(ctx, func(entries io.Reader, size int64) error { return s.restore(c, entries, size) })
	if errors.Is(err, group.ErrGone) {
		return group.Lost{Place: fmt.Sprint(at.Last), Message: fmt.Sprintf(
			"partition %d of %s has lost the parked rows from offset %d to %d; "+
				"to go on without them, start again with a new group",
			c.chain.Partition, c.chain.Logs.Name(), at.First, at.Last.Offset)}
	}
	return err
}

// addPlacesTo makes each position name its chain, which has been flushed.
func (s *session) addPlacesTo(positions group.Positions) {
	for _, c := range s.scopes {
		c.chain.Shorten(c.oldest())
		if c.isEmpty() {
			continue
		}
		encoded, _ := json.Marshal(place{formatVersion, s.digest(), c, c.chain.Ends}) // It is only numbers.
		position := positions[c.chain.Partition]
		position.Parked = string(encoded)
		positions[c.chain.Partition] = position
	}
}
