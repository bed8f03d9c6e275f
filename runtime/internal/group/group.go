// Package group has the contracts by which copies of a job share the partitions of their stream.
//
// Positions flow one way. When a session starts, they come from whatever keeps them, and go to the stream's reader.
// At each commit they come from the reader, and go to the outputs and then to the group.
package group

import (
	"context"
	"errors"
)

// Membership is one copy's place in a group. Calls are sequential: Next, Resume, and Record for each commit.
type Membership interface {
	// Next gives up the last assignment and waits for another, which may have the same partitions.
	Next(ctx context.Context) (*Assignment, error)
	// Resume tells the group where the assignment's positions are stored. Unless that is InOutput, it returns the
	// committed positions: of every partition, if one of the assigned partitions has none.
	Resume(ctx context.Context, storage Storage) (Positions, error)
	// Record tells the group of the positions that a commit has moved, once the output has committed.
	Record(ctx context.Context, moved Positions) error
	// Close leaves the group.
	Close()
}

// Assignment is the partitions of the stream that a copy holds for a time. It does not change.
type Assignment struct {
	Group, Topic string
	// Table is the stream's name.
	Table      string
	Partitions []int32
	// TotalPartitions counts the topic's partitions, other copies' partitions too.
	TotalPartitions int
	// Revoked ends when the group wants the partitions back.
	Revoked context.Context

	// Cluster, Member and Generation let a sink in the same cluster commit the positions in its own transaction.
	Cluster, Member string
	Generation      int32
	// Spools is for a job of which several outputs store positions.
	Spools Spools
}

// Storage is where a group's positions are stored.
type Storage uint8

// The places.
const (
	// InGroup positions are stored after each commit, so a crash between the two repeats rows.
	InGroup Storage = iota
	// InTransaction positions are stored in the group too, but by the output's own transaction.
	InTransaction
	// InOutput positions are stored with the rows. The group is told of them only for the tools that show its lag.
	InOutput
)

// Keeper is an open output that commits a group's positions in the same step as its rows.
type Keeper interface {
	// Stored returns where it stores the positions, and if that is InOutput, the positions that Open found.
	Stored() (Storage, Positions)
	// Stage gives it the move of the next commit, before that is prepared.
	Stage(move Move)
}

// Move is what one commit does to a group's positions.
type Move struct {
	// From has the committed positions as this copy knows them, and To the new position of each partition that moves.
	From, To Positions
}

// Check returns ErrFenced unless every partition that moves is stored where this copy left it.
func (m Move) Check(stored Positions) error {
	for partition := range m.To {
		if stored[partition] != m.From[partition] {
			return ErrFenced
		}
	}
	return nil
}

// Aborted wraps an error after which a session's uncommitted work is dropped, and the job goes on from the last commit.
type Aborted struct{ Err error }

func (a Aborted) Error() string { return a.Err.Error() }

// ErrFenced refuses a commit whose rows another copy has committed.
var ErrFenced = Aborted{Err: errors.New("another copy has committed these offsets")}

// ErrGone is the error for a spool, or for records of a log, that have been removed.
var ErrGone = errors.New("it has been removed")

// Lost is the error of a session that needs what is gone. Another copy may have moved on and removed that since the
// session found its positions, so only a second session that finds the same knows it to be lost.
type Lost struct {
	// Place tells it from whatever else may be lost.
	Place   string
	Message string
}

func (l Lost) Error() string { return l.Message }
