package job

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/cli"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// This file keeps rows that were half done under one set of parameters from being finished under another.

// Params is the parameters of a job. Package param implements it.
type Params = cli.Params

// paramsVersion rises with any change to a paramsToken.
const paramsVersion = 1

// paramsToken is what a checkpoint holds of the run that made a commit.
type paramsToken struct {
	Version int            `json:"version"`
	Params  setting.Params `json:"params,omitempty"`
	// Now is the run's time, if its expressions ask for one that stands still.
	Now *int64 `json:"now,omitempty"`
	// Unfinished is set unless the commit was the run's last, and RowsWait if rows wait for versions.
	Unfinished bool `json:"unfinished,omitempty"`
	RowsWait   bool `json:"rows_wait,omitempty"`
}

// keptParams keeps a run's parameters and time in its checkpoint. It implements flow.Resumable.
type keptParams struct {
	session *session
	// isUnfinished is set while the last commit belongs to a run that has not finished.
	isUnfinished bool
	// isFinishing is set for the run's last commit.
	isFinishing bool
}

// Resume refuses other parameters than those of rows that are half done. An unfinished run goes on with its own time.
func (k *keptParams) Resume(_ *checkpoint.Checkpoint, _ string, token []byte) error {
	if token == nil {
		return nil
	}
	var saved paramsToken
	if err := json.Unmarshal(token, &saved); saved.Version > paramsVersion {
		return disk.TooNew("its parameters have", saved.Version, paramsVersion)
	} else if err != nil {
		return err
	}
	if err := k.checkStored(saved); err != nil {
		return err
	}
	k.isUnfinished = saved.Unfinished
	switch changed := k.changedSince(saved); {
	case changed != "" && saved.Unfinished:
		return setting.Misusef("it holds an unfinished run that had %s; "+
			"finish that run first, or start again with a new checkpoint and output", changed)
	case changed != "" && saved.RowsWait:
		return setting.Misusef("it holds rows that wait from a run that had %s; "+
			"keep that until no row waits, or start again with a new checkpoint", changed)
	}
	if clock := k.session.Clock; saved.Unfinished && saved.Now != nil && clock != nil && !k.session.options.IsEndless {
		clock.start = *saved.Now
	}
	return nil
}

// checkStored refuses to change a parameter that has decided the keys or the deletes of the checkpoint's versions.
func (k *keptParams) checkStored(saved paramsToken) error {
	if k.session.Params == nil {
		return nil
	}
	tables := k.session.Params.StoredIn()
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if was, isKnown := saved.Params[name]; isKnown && was != k.session.flags.Params[name] {
			return setting.Misusef("it holds versions of table %q whose keys or deletes depend on the parameter %q "+
				"as %q; keep that, or start again with a new checkpoint and output", tables[name], name, was)
		}
	}
	return nil
}

// changedSince lists the values of an earlier run that this one has changed. A parameter that only one of the two has
// is a change of the spec, which does not count.
func (k *keptParams) changedSince(saved paramsToken) string {
	flags := k.session.flags
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(saved.Params)) {
		if text, isKnown := flags.Params[name]; isKnown && text != saved.Params[name] {
			changed = append(changed, fmt.Sprintf("the parameter %q as %q", name, saved.Params[name]))
		}
	}
	if saved.Unfinished && saved.Now != nil && flags.Now != nil && *flags.Now != *saved.Now {
		changed = append(changed, "--now as "+time.UnixMicro(*saved.Now).UTC().Format(time.RFC3339Nano))
	}
	return strings.Join(changed, " and ")
}

// Save stores nothing for a job that has no parameters and does not ask for the time.
func (k *keptParams) Save() (any, error) {
	s := k.session
	if s.Params == nil && s.Clock == nil {
		k.isUnfinished = false
		return nil, nil
	}
	k.isUnfinished = !k.isFinishing
	token := paramsToken{
		Version: paramsVersion, Params: s.flags.Params, Unfinished: k.isUnfinished, RowsWait: s.backlog().HasRows(),
	}
	if s.Clock != nil && !s.options.IsEndless {
		token.Now = &s.Clock.start
	}
	return token, nil
}

// finish makes the next commit the run's last. It reports whether that commit is needed even if it has no rows.
func (k *keptParams) finish() (needsCommit bool) {
	k.isFinishing = true
	return k.isUnfinished
}

// paramsDigest stands for the run's parameters in a group's positions, where there is little room.
func (r *run) paramsDigest() string {
	encoded, _ := json.Marshal(r.flags.Params) // it is only strings, and comes out sorted
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

// groupPositions returns the operator's positions. Where rows wait, the position is behind the reader's, and its
// Waiting gains the digest of the parameters.
func (s *session) groupPositions() group.Positions {
	positions := s.operator.Positions()
	mirroredLog{s.Stream.Table()}.addTo(positions)
	if s.Params == nil {
		return positions
	}
	read := s.reader.Caps().Positions()
	for partition, position := range positions {
		members, isObject := strings.CutPrefix(position.Waiting, `{"`)
		if isObject && position.Offset < read[partition].Offset {
			position.Waiting = fmt.Sprintf(`{"params":%q,"%s`, s.paramsDigest(), members)
			positions[partition] = position
		}
	}
	return positions
}

// checkGroupParams refuses the partitions whose rows began to wait under other parameters.
func (s *session) checkGroupParams(committed group.Positions) error {
	for _, partition := range s.assignment.Partitions {
		var waiting struct {
			Params string `json:"params"`
		}
		_ = json.Unmarshal([]byte(committed[partition].Waiting), &waiting) // the operator reports what is wrong there
		if s.Params != nil && waiting.Params != "" && waiting.Params != s.paramsDigest() {
			return setting.Misusef("the group %s holds rows that wait from a run with other values of the parameters "+
				"(%s); keep those until no row waits, or start again with a new group",
				s.assignment.Group, strings.Join(slices.Sorted(maps.Keys(s.flags.Params)), ", "))
		}
	}
	return nil
}
