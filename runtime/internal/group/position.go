package group

import (
	"encoding/json"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// Position is how far a group has come in one partition.
type Position struct {
	// Offset is where reading goes on.
	Offset int64 `json:"offset"`
	// Waiting is JSON that tells which rows from there on are done with, if the job has a join that waits.
	Waiting string `json:"waiting,omitempty"`
	// Dedupe is JSON that tells where the keys of the rows that are done with are, if the job has a dedupe.
	Dedupe string `json:"dedupe,omitempty"`
	// Parked is JSON that tells where the rows are that a join has parked, if there are any.
	Parked string `json:"parked,omitempty"`
	// Log is zero unless the job mirrors a change log. It is of all the partitions that the copy has read.
	Log change.Sendings `json:"log,omitzero"`
	TopicInfo
	Shared
}

// Shared is what a position needs if several outputs store it, or ever have.
type Shared struct {
	// Sequence rises with each commit that moves the position, even if the offset stays.
	Sequence int64 `json:"sequence,omitempty"`
	Spool    Spool `json:"spool,omitzero"`
}

// IsAfter reports whether a later commit stored p than stored other.
func (p Position) IsAfter(other Position) bool {
	return p.Offset > other.Offset || p.Offset == other.Offset && p.Sequence > other.Sequence
}

// IsShared reports whether it takes the newest version of a format to store the position.
func (p Position) IsShared() bool {
	return p.Shared != Shared{} || p.Dedupe != "" || p.Parked != "" || p.Log != change.Sendings{}
}

// Positions are by partition.
type Positions = map[int32]Position

// TopicInfo describes the topic that a position belongs to. It is zero in positions that older releases stored.
type TopicInfo struct {
	// TopicID tells the topic from a later one of the same name. It is empty if the brokers have never given one.
	TopicID string `json:"topic_id,omitempty"`
	// FirstPartitions is how many partitions the topic had when the group began to read it.
	FirstPartitions int32 `json:"first_partitions,omitempty"`
}

// metadataVersion rises with any change to positionMetadata. In version 1 the metadata was Waiting alone. Version 3
// added Shared, Dedupe, Parked and Log, and a position without those is written as unsharedVersion.
const metadataVersion, unsharedVersion = 3, 2

type positionMetadata struct {
	Version int `json:"version"`
	TopicInfo
	Shared
	Waiting json.RawMessage `json:"waiting,omitempty"`
	Dedupe  json.RawMessage `json:"dedupe,omitempty"`
	Parked  json.RawMessage `json:"parked,omitempty"`
	Log     change.Sendings `json:"log,omitzero"`
}

// Metadata encodes everything but the offset, for stores that keep one text beside each offset.
func (p Position) Metadata() string {
	version := unsharedVersion
	if p.IsShared() {
		version = metadataVersion
	}
	// Waiting, Dedupe and Parked are valid JSON, so encoding cannot fail.
	encoded, _ := json.Marshal(positionMetadata{
		version, p.TopicInfo, p.Shared, json.RawMessage(p.Waiting), json.RawMessage(p.Dedupe),
		json.RawMessage(p.Parked), p.Log,
	})
	return string(encoded)
}

// ParsePosition is the inverse of Position.Metadata. It reads every older version, and refuses a newer one.
func ParsePosition(offset int64, metadata string) (Position, error) {
	if metadata == "" {
		return Position{Offset: offset}, nil
	}
	var stored positionMetadata
	err := json.Unmarshal([]byte(metadata), &stored)
	switch {
	case stored.Version > metadataVersion:
		return Position{}, disk.TooNew("the group's offsets have", stored.Version, metadataVersion)
	case err != nil || stored.Version < 1:
		return Position{}, fmt.Errorf("the metadata of the group's offset %d is damaged: %q", offset, metadata)
	case stored.Version == 1:
		return Position{Offset: offset, Waiting: metadata}, nil
	}
	return Position{
		offset, string(stored.Waiting), string(stored.Dedupe), string(stored.Parked), stored.Log,
		stored.TopicInfo, stored.Shared,
	}, nil
}
