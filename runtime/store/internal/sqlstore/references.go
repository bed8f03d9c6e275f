package sqlstore

import (
	"context"
	"slices"
)

// The sinks of a link write in an order that suits the foreign keys between them. Every overwrite deletes before any
// row is added, and children before their parents. A parent's rows are sent as they come, and a child's are held back
// until the commit, since the row that one refers to may come later in the stream.

// findReferences looks up the sink's foreign keys, and puts the link's members in order as far as they are open.
func (s *sink) findReferences(ctx context.Context) error {
	err := s.timed(ctx, func(ctx context.Context) (err error) {
		s.stored, err = s.conn.Footprint(ctx, s.table.Settings)
		return err
	})
	if err == nil && !slices.ContainsFunc(s.members, func(member *sink) bool { return member.stored == nil }) {
		copy(s.members, parentsFirst(s.members))
	}
	return err
}

// parentsFirst keeps the order of sinks that do not refer to each other. It breaks a circle at the first sink left.
func parentsFirst(sinks []*sink) (ordered []*sink) {
	left := slices.Clone(sinks)
	isReady := func(s *sink) bool { return !slices.ContainsFunc(left, s.refersTo) }
	for len(left) > 0 {
		at := max(slices.IndexFunc(left, isReady), 0)
		ordered = append(ordered, left[at])
		left = slices.Delete(left, at, at+1)
	}
	return ordered
}

func (s *sink) refersTo(other *sink) bool {
	return other != s && slices.ContainsFunc(s.stored.Parents, func(table string) bool {
		return slices.Contains(other.stored.Tables, table)
	})
}

// holdsBack reports whether the sink's rows wait for the commit.
func (s *sink) holdsBack() bool {
	return s.isTrialOfUpsert() || slices.ContainsFunc(s.members, s.refersTo)
}

// clear deletes the old rows of each member that overwrites, unless that has been done.
func (l *link) clear(ctx context.Context) error {
	for _, member := range slices.Backward(l.members) {
		if member.mode() != "overwrite" || member.isCleared {
			continue
		}
		if err := member.begin(ctx); err != nil {
			return member.named(err)
		}
		deleted, err := member.deleteOverwritten(ctx)
		member.isCleared = true
		member.replaces = deleted > 0
		if err != nil {
			return member.named(err)
		}
	}
	return nil
}

// finishRows sends all the rows that the members have been given. It stops at a trial that would replace a row, which
// the job then refuses.
func (l *link) finishRows(ctx context.Context) error {
	for _, member := range l.members {
		err := member.groups.Flush()
		if err == nil {
			err = member.groups.Queue.Wait()
		}
		if err != nil {
			return member.named(err)
		}
	}
	for _, member := range l.members {
		err := member.use(ctx, func() error { return member.writeHeld(ctx) })
		if err != nil || member.isTrialOfUpsert() && member.replaces {
			return err
		}
	}
	return nil
}

func (s *sink) writeHeld(ctx context.Context) error {
	if s.isTrialOfUpsert() {
		if err := s.checkTrial(ctx); err != nil || s.replaces {
			return err
		}
	}
	return s.held.Drain(func(packed []byte) error { return s.write(ctx, unpackTexts(packed, len(s.table.Columns))) })
}
