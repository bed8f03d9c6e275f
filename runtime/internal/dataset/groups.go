package dataset

import (
	"errors"
	"maps"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// groups has positions by groupName, and then by partition.
type groups map[string]map[int32]flow.Position

// groupName is unambiguous, as a topic's name has no slash.
func groupName(share *flow.Assignment) string { return share.Topic + "/" + share.Group }

func (g groups) add(more groups) {
	for name, positions := range more {
		if g[name] == nil {
			g[name] = map[int32]flow.Position{}
		}
		maps.Copy(g[name], positions)
	}
}

func (g groups) version() int {
	if len(g) == 0 {
		return plainVersion
	}
	return formatVersion
}

// hasGroup reports whether the run is in a group that has committed here.
func (w *Writer) hasGroup() bool {
	return w.Assignment != nil && w.Groups[groupName(w.Assignment)] != nil
}

// keepPositions makes the dataset the keeper of the share's.
func (w *Writer) keepPositions() {
	if w.Assignment != nil {
		w.Assignment.Keeper = flow.SinkItself
		maps.Copy(w.Assignment.Committed, w.Groups[groupName(w.Assignment)])
	}
}

// claimPositions puts the share's in a record, unless another copy has moved one of them.
func (w *Writer) claimPositions(r *record) error {
	if w.Assignment == nil {
		return nil
	}
	for partition := range w.Assignment.Next {
		if w.Groups[groupName(w.Assignment)][partition] != w.Assignment.Committed[partition] {
			return flow.Lost{Err: errors.New("another copy has committed these offsets")}
		}
	}
	r.Groups = groups{groupName(w.Assignment): maps.Clone(w.Assignment.Next)}
	return nil
}
