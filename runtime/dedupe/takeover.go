package dedupe

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/chain"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

const startAgain = "go back to the earlier spec, or start again with a new group"

// takeOver gives the sets the keys that the committed positions name.
func (s *session) takeOver(ctx context.Context, stream flow.Source) error {
	partitions := s.options.Assignment.Partitions
	places := make([]place, len(partitions))
	for scope, partition := range partitions {
		if err := s.parsePlace(s.options.Committed[partition], &places[scope]); err != nil {
			return err
		}
	}
	logs, err := stream.Caps().OpenLogs(ctx, s.options, "dedupe", "keys")
	if err != nil {
		return err
	}
	s.handover = &handover{logs: logs}
	for scope, at := range places {
		if isSkewed, keepsKeys := s.checkSkew(at.Greatest); isSkewed {
			at.Greatest, at.Floors = earliest, nil
			if !keepsKeys {
				at.Ends = at.Emptied()
			}
		}
		s.handover.chains = append(s.handover.chains, &chain.Chain{
			Ends: at.Ends, Logs: logs, Partition: partitions[scope], Version: formatVersion, Stretch: s.stretchTicks(),
			Mark: earliest,
		})
		for step, floor := range at.Floors {
			s.states[step].keys.Expire(scope, floor)
		}
		s.greatest[scope] = at.Greatest
		s.forget()
		if err := s.loadChain(ctx, scope); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) parsePlace(position group.Position, at *place) error {
	if position.Dedupe == "" {
		at.Greatest = earliest
		// Which of the rows from there on have left depends on whether the job has a dedupe.
		if position.Waiting != "" {
			return errors.New("its rows wait for a temporal join of a job without a dedupe; " + startAgain)
		}
		return nil
	}
	switch err := json.Unmarshal([]byte(position.Dedupe), at); {
	case at.Version > formatVersion:
		return disk.TooNew("they have", at.Version, formatVersion)
	case err != nil:
		return fmt.Errorf("the record of where they are is damaged: %q", position.Dedupe)
	case at.Fingerprint != s.digest() || len(at.Floors) != len(s.states):
		return errors.New("they are of a dedupe with another key or time than this job's; " + startAgain)
	}
	return nil
}

// stretchTicks lets a chain outlast its keys by an eighth of the longest Within.
func (s *session) stretchTicks() (ticks int64) {
	for _, st := range s.states {
		if !st.Forgets {
			return -1
		}
		ticks = max(ticks, st.reach/8)
	}
	return ticks
}

// loadChain adds the keys of a scope.
func (s *session) loadChain(ctx context.Context, scope int) error {
	c := s.handover.chains[scope]
	err := c.Load(ctx, func(entries io.Reader, size int64) error {
		return s.loadEntries(ctx, scope, bufio.NewReaderSize(entries, 64<<10), size)
	})
	if errors.Is(err, group.ErrGone) {
		return group.Lost{Place: fmt.Sprint(c.Last), Message: fmt.Sprintf(
			"partition %d of %s has lost records from offset %d to %d, so repeats could pass unseen; "+
				"to go on without those keys, start again with a new group",
			c.Partition, c.Logs.Name(), c.First, c.Last.Offset)}
	}
	return err
}

// loadEntries adds the entries in some bytes.
func (s *session) loadEntries(ctx context.Context, scope int, from *bufio.Reader, size int64) error {
	const tidyBytes = 256 << 10
	key := binary.AppendUvarint(nil, uint64(scope))
	start, added := len(key), 0
	for {
		step, err := binary.ReadUvarint(from)
		if err == io.EOF {
			return s.tidy()
		}
		length, unread := binary.ReadUvarint(from)
		if err = cmp.Or(err, unread); err != nil || step >= uint64(len(s.states)) || length > uint64(size) {
			return s.handover.damaged(err)
		}
		key = slices.Grow(key[:start], int(length))[:start+int(length)]
		_, err = io.ReadFull(from, key[start:])
		time, unread := binary.ReadVarint(from)
		if err = cmp.Or(err, unread); err != nil {
			return s.handover.damaged(err)
		}
		if set := s.states[step].keys; time >= set.Floor(scope) {
			set.Add(key, set.Hash(key), time)
			added += len(key)
		}
		if added >= tidyBytes {
			added = 0
			if err := cmp.Or(s.tidy(), ctx.Err()); err != nil {
				return err
			}
		}
	}
}

// damaged returns the error for an entry that cannot be read. cause may be nil.
func (h *handover) damaged(cause error) error {
	return errors.Join(disk.Damaged(h.logs.Name()), cause)
}
