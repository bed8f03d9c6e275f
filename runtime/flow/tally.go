package flow

import (
	"cmp"
	"slices"
)

// Tally is what happened to some rows. Tallies are added up in the order of the
// stream, so a job's counts and its first error do not depend on its threads.
type Tally struct {
	Read, Filtered int64
	// EmptyRows counts rows of only separators, which were skipped.
	EmptyRows int64
	// FilesSkipped and GroupsSkipped count the files and row groups that a where ruled out unread.
	FilesSkipped, GroupsSkipped int64
	Fields
	// OtherTables counts the changes that source_table left out.
	OtherTables int64
	// TooOld counts the rows that reached a dedupe already older than its within.
	TooOld int64

	Joins   map[string]*JoinCounts
	Rejects []Reject
	// Parked has the rows that a join has set aside, to ask for them again.
	Parked []Parked
}

// JoinCounts is what happened at one join.
type JoinCounts struct {
	Hits      int64 `json:"hits"`
	Misses    int64 `json:"misses"`
	NullKeys  int64 `json:"null_keys"`
	Requests  int64 `json:"requests"`
	KeysSent  int64 `json:"keys_sent"`
	CacheHits int64 `json:"cache_hits"`
	// The metrics of a lookup's readers.
	RowsFetched   int64 `json:"rows_fetched,omitempty"`
	Retries       int64 `json:"retries,omitempty"`
	RequestMicros int64 `json:"request_us,omitempty"`
	// AsOfCounts is nil unless the join is temporal.
	*AsOfCounts
}

// addRequests adds what another has asked of its store.
func (c *JoinCounts) addRequests(more *JoinCounts) {
	c.Requests += more.Requests
	c.KeysSent += more.KeysSent
	c.RowsFetched += more.RowsFetched
	c.Retries += more.Retries
	c.RequestMicros += more.RequestMicros
}

// AsOfCounts is what happened to the versions of a temporal join.
type AsOfCounts struct {
	LateVersions     int64 `json:"late_versions"`
	StateEntriesRead int64 `json:"state_entries_read"`
}

// AsOf returns the counts of a temporal join's versions.
func (c *JoinCounts) AsOf() *AsOfCounts {
	if c.AsOfCounts == nil {
		c.AsOfCounts = new(AsOfCounts)
	}
	return c.AsOfCounts
}

// Join returns the counts of the join with this alias.
func (t *Tally) Join(alias string) *JoinCounts {
	if t.Joins == nil {
		t.Joins = map[string]*JoinCounts{}
	}
	if t.Joins[alias] == nil {
		t.Joins[alias] = new(JoinCounts)
	}
	return t.Joins[alias]
}

// Add adds the counts of other, but not its rejects, nor its parked rows.
func (t *Tally) Add(other *Tally) {
	t.Read += other.Read
	t.Filtered += other.Filtered
	t.EmptyRows += other.EmptyRows
	t.FilesSkipped += other.FilesSkipped
	t.GroupsSkipped += other.GroupsSkipped
	t.OtherTables += other.OtherTables
	t.TooOld += other.TooOld
	t.add(&other.Fields)
	for alias, more := range other.Joins {
		counts := t.Join(alias)
		counts.Hits += more.Hits
		counts.Misses += more.Misses
		counts.NullKeys += more.NullKeys
		counts.CacheHits += more.CacheHits
		counts.addRequests(more)
		if more.AsOfCounts != nil {
			counts.AsOf().LateVersions += more.LateVersions
			counts.StateEntriesRead += more.StateEntriesRead
		}
	}
}

// Take returns the tally with its rejects in the order of the stream, and starts a new one.
func (t *Tally) Take() Tally {
	taken := *t
	*t = Tally{}
	slices.SortStableFunc(taken.Rejects, CompareRejects)
	return taken
}

// CompareRejects orders the rejects of one split.
func CompareRejects(a, b Reject) int { return cmp.Compare(a.Position, b.Position) }

// Backlog is the rows that wait for a watermark, and those that are parked.
type Backlog struct {
	Rows   int64 `json:"rows_waiting"`
	Parked int64 `json:"rows_parked,omitempty"`
	// Watermark is empty before there is one and after the end. HeldBy is the input whose own is the least.
	Watermark string `json:"watermark,omitempty"`
	HeldBy    string `json:"watermark_held_by,omitempty"`
}

// HasRows reports whether any row has been read, and is not yet done with.
func (b Backlog) HasRows() bool { return b.Rows+b.Parked > 0 }
