package dedupe

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lookupgen/lookupgen/internal/fingerprint"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/keyset"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// session is the keys of a job's dedupes during one of its sessions. While splits are under way, only the worker that
// has the turn may change it.
//
// Rows are compared within a scope. In a group each assigned partition is one, and otherwise the whole stream is.
type session struct {
	*Steps
	options flow.Options
	stream  *schema.Table
	// clock is set if some step forgets.
	clock ticks.Clock
	// scopes has, in a group, the scope of each prefix of a row's place.
	scopes map[string]int32

	states []state
	// greatest has the greatest time of each scope, in the splits that have had their turn.
	greatest []int64
	// isWary is set if a row that has passed a dedupe may be rejected without failing the job.
	isWary bool
	// isDeferred is set if a sieve chooses the rows. The workers then leave the states alone.
	isDeferred bool
	// handover is nil unless the job is in a group.
	handover *handover

	keyRoom, heldRoom *memory.Reservation
	// mostHeld is the bytes of batches that a worker may hold.
	mostHeld int
}

// state is the keys that one step has seen.
type state struct {
	Step
	keys *keyset.Set
	// reach is Within in the stream's ticks.
	reach int64
}

// earliest is the earliest time that a key can have.
const earliest = keyset.Absent + 1

// horizon returns the time before which keys are forgotten, when the stream has come to a greatest time.
func (st *state) horizon(greatest int64) int64 {
	if !st.Forgets || greatest < earliest+st.reach {
		return earliest
	}
	return greatest - st.reach
}

func (s *session) open(ctx context.Context, options flow.Options, stream flow.Source) error {
	s.options, s.stream = options, stream.Table()
	for _, step := range s.List {
		if step.Forgets {
			s.clock = ticks.ClockOf(s.stream)
		} else if stream.Caps().Pace == flow.Endless {
			return setting.Misusef("%s does not end, so the dedupe by %s would keep its keys for ever; give it within",
				s.stream.Name, strings.Join(step.Key, ", "))
		}
	}
	if assignment := options.Assignment; assignment != nil {
		s.scopes = map[string]int32{}
		for scope, partition := range assignment.Partitions {
			messages := format.Messages{Topic: assignment.Topic, Partition: partition}
			s.scopes[messages.Prefix()] = int32(scope)
		}
	}
	s.greatest = slices.Repeat([]int64{earliest}, max(len(s.scopes), 1))
	// The keys reserve before the executor's buffers do, as each key that is on disk costs many times more.
	var room int
	s.heldRoom = options.Memory.NewSmallReservation()
	s.keyRoom, room = options.Memory.Reserve(1, 0, math.MaxInt)
	for _, step := range s.List {
		st := state{Step: step}
		st.keys = keyset.New(keyset.Config{Room: room / len(s.List), IsTimed: step.Forgets, Scopes: len(s.scopes)})
		if step.Forgets {
			st.reach = int64(step.Within / time.Duration(math.Pow10(9-s.clock.Digits())))
		}
		s.states = append(s.states, st)
	}
	if options.Assignment == nil {
		return nil
	}
	if err := s.takeOver(ctx, stream); err != nil {
		return fmt.Errorf("the keys of the group %s: %w", options.Assignment.Group, err)
	}
	return nil
}

// start fits the session to the executor. Workers may hold batches if there is another to wait for.
func (s *session) start(out *exec.Queue) {
	s.isWary = s.options.KeepsRejects && (s.MayReject || out.IsScreened())
	if out.Workers() > 1 && !s.FollowsUnnest && !s.isDeferred {
		const mebibyte, mostMebibytes = 1 << 20, 32
		s.mostHeld = mebibyte * s.heldRoom.Fill(out.Workers()*mebibyte, 0, mostMebibytes)
	}
}

func (s *session) close() {
	for _, st := range s.states {
		st.keys.Close()
	}
	s.states = nil
	if s.handover != nil {
		s.handover.logs.Close()
	}
	s.keyRoom.Release()
	s.heldRoom.Release()
}

// checkSkew reports whether a wrong clock has taken a stored greatest time past max_ahead. That time and the floors
// must then be set back. If even the keys that are left are past it, they are of no use.
func (s *session) checkSkew(greatest int64) (isSkewed, keepsKeys bool) {
	if s.clock.Column == nil {
		return false, true
	}
	ceiling := s.clock.Ceiling(s.stream.Settings, s.options.IsEndless)
	if greatest <= ceiling {
		return false, true
	}
	s.options.Warn("an earlier run took the time %s of %s, which is past max_ahead, for its latest; that is set back, "+
		"and the keys that it made the dedupe forget stay forgotten", s.clock.Spell(greatest), s.stream.Name)
	for _, st := range s.states {
		keepsKeys = keepsKeys || st.horizon(greatest) <= ceiling
	}
	return true, keepsKeys
}

// scopesOf sets scopes to the scope of each row of a batch.
func (s *session) scopesOf(b *flow.Batch, scopes []int32) []int32 {
	scopes = column.Resize(scopes, b.Len)
	if s.scopes == nil {
		clear(scopes)
		return scopes
	}
	var prefix string
	var scope int32
	for row, position := range b.Positions {
		if next := b.Origin.Place(position).Prefix; next != prefix {
			prefix, scope = next, s.scopes[next]
		}
		scopes[row] = scope
	}
	return scopes
}

// forget forgets the keys that the greatest times have left behind. Every row that moved those must have been chosen.
func (s *session) forget() {
	for _, st := range s.states {
		for scope, greatest := range s.greatest {
			st.keys.Expire(scope, st.horizon(greatest))
		}
	}
}

// settle makes final the keys that were added, and keeps them within their memory.
func (s *session) settle(ctx context.Context) error {
	if s.handover != nil {
		if err := s.logAdded(ctx); err != nil {
			return err
		}
	}
	return s.tidy()
}

func (s *session) tidy() error {
	for _, st := range s.states {
		if err := st.keys.Tidy(); err != nil {
			return fmt.Errorf("dedupe: %w", err)
		}
	}
	return nil
}

// fingerprint puts into words what the stored keys depend on, with a line for each step.
func (s *session) fingerprint() (lines []string) {
	for _, step := range s.List {
		var time *schema.Column
		if step.Forgets {
			time = s.clock.Column
		}
		lines = append(lines, fingerprint.Dedupe(step.Key, time))
	}
	return lines
}
