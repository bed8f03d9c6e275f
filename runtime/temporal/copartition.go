package temporal

import (
	"fmt"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
	"github.com/lookupgen/lookupgen/runtime/key"
)

// unassignedKeys are keys of versions in the partitions that other copies of the job hold. A row that has such a key
// shows that the topics are not co-partitioned.
type unassignedKeys struct {
	mutex sync.RWMutex
	keys  *intern.Strings
}

// add notes the keys of some versions, which may be nil, and releases them.
func (u *unassignedKeys) add(versions *flow.Rows) {
	if versions == nil {
		return
	}
	defer versions.Release()
	u.mutex.Lock()
	defer u.mutex.Unlock()
	for row := range versions.Len {
		if k := table.KeyOf(versions, row); k != "" {
			u.keys.Add(k)
		}
	}
}

// partitionCheck is one worker's room for looking among the unassigned keys.
type partitionCheck struct {
	finder        intern.Finder
	spare         key.Batch
	codes, hasKey []int32
}

func (c *partitionCheck) run(t *versioned, b *flow.Batch, keys *key.Batch) error {
	u := &t.unassigned
	u.mutex.RLock()
	defer u.mutex.RUnlock()
	if u.keys.Values.Len() == 0 {
		return nil
	}
	c.codes = c.finder.FindAll(u.keys, c.codes, keys.AsBytes(&c.spare))
	c.hasKey = keys.Keyed(c.hasKey)
	for row, code := range c.codes {
		if code >= 0 && c.hasKey[row] >= 0 {
			return fmt.Errorf("%s: the topics are not co-partitioned: this row's key has versions in another "+
				"partition of %s; for co_partitioned, both must be partitioned by the join's key, with one partitioner",
				b.Origin.At(b.Positions[row]), t.name())
		}
	}
	return nil
}
