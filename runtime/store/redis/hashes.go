package redis

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// hashChange is what one row does to a hash.
type hashChange struct {
	// set has each field that has a value, and then that value. removed has the fields that are NULL.
	set, removed []string
}

func (s *sink) changeOf(columns []*schema.Column, values []column.Vector, row int) hashChange {
	change := hashChange{set: make([]string, 0, 2*len(columns))}
	for i, c := range columns {
		if values[i].IsNull(row) {
			change.removed = append(change.removed, c.Name)
			continue
		}
		spelled := strings.Clone(s.speller.Spell(values[i], row, c.Type))
		change.set = append(change.set, c.Name, spelled)
		s.bytes += len(spelled)
	}
	return change
}

func (s *sink) queueUpsert(key string, change hashChange) {
	s.queue(slices.Concat([]string{"HSET", key}, change.set)) // The key's own columns are never NULL.
	if change.removed != nil {
		s.queue(slices.Concat([]string{"HDEL", key}, change.removed))
	}
}

// updateCommand stands in a staged command for a call of updateScript.
const updateCommand = "update"

// updateScript changes a hash only if it still exists, which no plain command does. Redis removes a hash that has
// no fields, so before its last one goes, the hash gets a field of its key.
//
// Its arguments are that field and its value, how many of the words that follow are fields and values to set,
// those words, and the fields to remove.
const updateScript = `local key, last = KEYS[1], 3 + ARGV[3]
if redis.call('exists', key) == 0 then return 0 end
for i = 4, last, 2 do redis.call('hset', key, ARGV[i], ARGV[i + 1]) end
for i = last + 1, #ARGV do
if redis.call('hlen', key) == 1 and redis.call('hexists', key, ARGV[i]) == 1 then
redis.call('hset', key, ARGV[1], ARGV[2])
end
redis.call('hdel', key, ARGV[i])
end
return 1`

func (s *sink) queueUpdate(key string, keyField [2]string, change hashChange) {
	start := []string{updateCommand, key, keyField[0], keyField[1], strconv.Itoa(len(change.set))}
	s.queue(slices.Concat(start, change.set, change.removed))
}

// firstKeyField returns the field, and its value, that a row which is written has for the first column of its key.
func (s *sink) firstKeyField(keys []column.Vector, row int) [2]string {
	c := s.table.Column(s.table.Key[0])
	return [2]string{c.Path()[0], strings.Clone(s.speller.Spell(keys[0], row, c.Type))}
}
