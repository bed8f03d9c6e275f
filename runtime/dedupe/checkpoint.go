package dedupe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/chain"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/keyset"
)

// formatVersion rises with any change to a token or a place, to the files and records that they name, or to how keys
// are encoded or hashed.
const formatVersion = 1

// token is what a checkpoint's commit holds.
type token struct {
	Version     int             `json:"version"`
	Fingerprint []string        `json:"fingerprint"`
	Greatest    int64           `json:"greatest"`
	Sets        []*keyset.Token `json:"sets"`
}

// participant implements job.Keys. It commits a session's keys, to its checkpoint or beside its group.
type participant struct{ *session }

// Name implements commit.Participant.
func (participant) Name() string { return "dedupe" }

// Restore implements commit.Participant.
func (p participant) Restore(from *checkpoint.Checkpoint, encoded []byte) error {
	saved := token{Greatest: earliest, Sets: make([]*keyset.Token, len(p.states))}
	if encoded != nil {
		unread := json.Unmarshal(encoded, &saved)
		if err := cmp.Or(p.check(&saved), unread); err != nil {
			return err
		}
		if isSkewed, keepsKeys := p.checkSkew(saved.Greatest); isSkewed {
			saved.Greatest = earliest
			for _, set := range saved.Sets {
				set.Floor = earliest
			}
			if !keepsKeys {
				clear(saved.Sets)
			}
		}
	} else if from.Last().Number > 0 {
		p.options.Warn("the checkpoint was made without a dedupe, so rows are not compared with those of earlier runs")
	}
	for n, st := range p.states {
		if err := st.keys.Resume(from, fmt.Sprintf("%s-%d", p.Name(), n+1), saved.Sets[n]); err != nil {
			return err
		}
	}
	p.greatest[0] = saved.Greatest
	p.forget()
	return nil
}

func (p participant) check(saved *token) error {
	switch own := p.fingerprint(); {
	case saved.Version > formatVersion:
		return disk.TooNew("its keys of a dedupe have", saved.Version, formatVersion)
	case !slices.Equal(saved.Fingerprint, own):
		return fmt.Errorf("its keys do not fit this spec, and are left as they are:\n"+
			"  they are of a dedupe by %s\n  the job has a dedupe by %s\n"+
			"Go back to the earlier spec, or start again with a new checkpoint and output",
			strings.Join(saved.Fingerprint, " and one by "), strings.Join(own, " and one by "))
	case len(saved.Sets) != len(own) || slices.Contains(saved.Sets, nil):
		return errors.New("its record of the keys of a dedupe is damaged; nothing was changed")
	}
	return nil
}

// Prepare implements commit.Participant.
func (p participant) Prepare(ctx context.Context, _ uint64) (any, error) {
	p.forget()
	if p.handover != nil {
		return nil, p.handover.flush(ctx)
	}
	saved := token{Version: formatVersion, Fingerprint: p.fingerprint(), Greatest: p.greatest[0]}
	for _, st := range p.states {
		set, err := st.keys.Save()
		if err != nil {
			return nil, err
		}
		saved.Sets = append(saved.Sets, set)
	}
	return saved, nil
}

// Publish implements commit.Participant.
func (p participant) Publish(ctx context.Context) error {
	if p.handover != nil {
		chain.Trim(ctx, p.handover.chains)
		return nil
	}
	for _, st := range p.states {
		st.keys.Committed()
	}
	return nil
}
