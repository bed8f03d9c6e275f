package job

import (
	"encoding/json"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
)

// owner is the job that a checkpoint belongs to. It implements flow.Resumable.
//
// The epochs of an output tell most jobs apart. But an update shares its table with the job that wrote it and with
// other updates, and under their checkpoint it would pass over the files that they have read.
type owner struct {
	Name    string `json:"name"`
	Updates bool   `json:"updates,omitempty"`
}

func ownerOf(j *Job) owner { return owner{Name: j.Name, Updates: j.isUpdate()} }

func (o owner) Resume(_ *checkpoint.Checkpoint, _ string, token []byte) error {
	if token == nil {
		return nil
	}
	var saved owner
	if err := json.Unmarshal(token, &saved); err != nil {
		return err
	}
	if saved.Name != o.Name && (saved.Updates || o.Updates) {
		return fmt.Errorf("it belongs to the job %q, and an update shares a checkpoint with no other job; "+
			"give this one its own, or if the spec was only renamed, give it its earlier name", saved.Name)
	}
	return nil
}

func (o owner) Save() (any, error) { return o, nil }
