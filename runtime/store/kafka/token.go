package kafka

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// tokenVersion rises with any change to a token.
const tokenVersion = 1

type token struct {
	Version int     `json:"version"`
	Topic   string  `json:"topic"`
	Offsets offsets `json:"offsets"`
}

// Resume implements flow.Resumable.
func (r *reading) Resume(_ *checkpoint.Checkpoint, _ string, encoded []byte) error {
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
	r.mutex.Lock()
	defer r.mutex.Unlock()
	maps.Copy(r.consumed, r.earliest) // for a partition that is new
	maps.Copy(r.consumed, saved.Offsets)
	r.isAdrift = false
	return nil
}

// Save implements flow.Resumable.
func (r *reading) Save() (any, error) { return token{tokenVersion, r.name(), r.place()}, nil }
