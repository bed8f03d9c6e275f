package kafka

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// tokenVersion rises with any change to a token. Version 1 had no TopicID.
const tokenVersion = 2

// token is a topic's place in a checkpoint.
type token struct {
	Version int     `json:"version"`
	Topic   string  `json:"topic"`
	TopicID string  `json:"topic_id,omitempty"`
	Offsets offsets `json:"offsets"`
}

// Resume implements flow.Resumable.
func (r *reader) Resume(_ *checkpoint.Checkpoint, _ string, encoded []byte) error {
	if encoded == nil {
		return nil
	}
	var saved token
	switch err := json.Unmarshal(encoded, &saved); {
	case saved.Version > tokenVersion:
		return disk.TooNew("its offsets have", saved.Version, tokenVersion)
	case err != nil || saved.Topic != r.name():
		return fmt.Errorf("it is not of the topic %s; start again with a new checkpoint", r.name())
	}
	for _, partition := range slices.Sorted(maps.Keys(saved.Offsets)) {
		if err := r.checkStored(saved.TopicID, partition); err != nil {
			return err
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	maps.Copy(r.consumed, r.earliest) // for a partition that is new
	maps.Copy(r.consumed, saved.Offsets)
	r.startsAtLatest, r.resumedID = false, saved.TopicID
	return nil
}

// Save implements flow.Resumable.
func (r *reader) Save() (any, error) {
	id := cmp.Or(r.id.String(), r.resumedID)
	return token{Version: tokenVersion, Topic: r.name(), TopicID: id, Offsets: r.consumedOffsets()}, nil
}
