package iceberg

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// A snapshot's summary has the commit's id. The table's properties have what a restart needs, as snapshots expire.
const (
	commitKey, checkpointKey = "lookupgen.commit", "lookupgen.checkpoint"
	groupKey, versionKey     = "lookupgen.group", "lookupgen.version"
	// propertiesVersion rises with any change to those. Version 2 added the flow.TopicInfo of positions.
	propertiesVersion = 2
)

func (w *writing) epochOf(t *table.Table) (uint64, error) {
	if version := t.Properties().GetInt(versionKey, 0); version > propertiesVersion {
		return 0, disk.TooNew("its lookupgen properties have", version, propertiesVersion)
	}
	return strconv.ParseUint(t.Properties().Get(checkpointKey+"."+w.options.CheckpointID, "0"), 10, 64)
}

// groupPrefix is followed by the number of a partition. It is unambiguous, as a topic's name has no slash.
func groupPrefix(share *flow.Assignment) string {
	return groupKey + "." + share.Topic + "/" + share.Group + "/"
}

func (w *writing) positionsOf(t *table.Table) (positions map[int32]flow.Position, err error) {
	positions = map[int32]flow.Position{}
	if w.options.Assignment == nil {
		return positions, nil
	}
	for key, stored := range t.Properties() {
		number, isOurs := strings.CutPrefix(key, groupPrefix(w.options.Assignment))
		if partition, unread := strconv.ParseInt(number, 10, 32); isOurs && unread == nil {
			var position flow.Position
			err = cmp.Or(err, json.Unmarshal([]byte(stored), &position))
			positions[int32(partition)] = position
		}
	}
	return positions, err
}

// progress returns the properties that a commit sets.
func (w *writing) progress(id string) iceberg.Properties {
	set := iceberg.Properties{}
	if w.options.CheckpointID != "" {
		set[checkpointKey+"."+w.options.CheckpointID] = id
	} else if share := w.options.Assignment; share != nil {
		for partition, position := range share.Next {
			encoded, _ := json.Marshal(position) // it has only numbers and strings
			set[fmt.Sprint(groupPrefix(share), partition)] = string(encoded)
		}
	}
	if len(set) > 0 {
		set[versionKey] = strconv.Itoa(propertiesVersion)
	}
	return set
}

func (s *store) checkProgress(t *table.Table) error {
	epoch, err := s.epochOf(t)
	if err == nil && epoch != s.epoch {
		return errors.New(
			"another run has committed with this checkpoint meanwhile; nothing of this commit was written")
	} else if err != nil || s.options.Assignment == nil {
		return err
	}
	positions, err := s.positionsOf(t)
	for partition := range s.options.Assignment.Next {
		if err == nil && positions[partition] != s.options.Assignment.Committed[partition] {
			return flow.Lost{Err: errors.New("another copy has committed these offsets")}
		}
	}
	return err
}
