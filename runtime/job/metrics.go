package job

import (
	"cmp"
	"io"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// MetricsServer serves on an address what measure reports, and whether the job is ready.
type MetricsServer func(address string, measure func(flow.Report), ready func() error) (io.Closer, error)

// observe makes a change to what the metrics read.
func (r *run) observe(change func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change()
}

func (r *run) measure(report flow.Report) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for metric, count := range map[string]int64{
		"rows_read_total": r.totals.Read, "rows_written_total": r.rowsWritten(),
		"rows_filtered_total": r.totals.Filtered,
		"rows_rejected_total": r.rejects.Count(),
		"commits_total":       r.totals.commits, "last_commit_timestamp_seconds": max(r.totals.lastCommit.Unix(), 0),
	} {
		report(metric, float64(count))
	}
	report("commit_seconds_total", r.totals.commitTime.Seconds())
	if r.CountsOutputs {
		for i, output := range r.Outputs {
			report("output_rows_written_total", float64(r.totals.written[i]), "table", output.Table().Name)
		}
	}
	for _, alias := range r.Joins {
		c := cmp.Or(r.totals.Joins[alias], new(flow.JoinCounts))
		for metric, count := range map[string]int64{
			"join_hits_total": c.Hits, "join_misses_total": c.Misses, "join_null_keys_total": c.NullKeys,
			"requests_total":     c.Requests,
			"request_keys_total": c.KeysSent, "cache_hits_total": c.CacheHits,
		} {
			report(metric, float64(count), "join", alias)
		}
		report("request_seconds_total", float64(c.RequestMicros)/1e6, "join", alias)
		if c.AsOfCounts != nil {
			report("late_versions_total", float64(c.LateVersions), "join", alias)
		}
	}
	if r.Dedupes != nil {
		report("rows_too_old_total", float64(r.totals.TooOld))
	}
	if r.Parking != nil {
		report("rows_parked", float64(r.Parking.Rows()))
	}
	r.measureRetries(report)
	if r.isGrouped {
		report("assignments_total", float64(r.totals.assignments))
		report("assigned_partitions", float64(r.status.partitions))
	}
	if r.status.reader != nil && r.status.reader.Caps().Measure != nil {
		r.status.reader.Caps().Measure(report)
	}
	if r.Waiting != nil {
		r.Waiting.Measure(report)
	}
	for _, table := range r.tables {
		table.Measure(report)
	}
}

// measureRetries counts each retry as it is made. A batch's own counts come only once its request has succeeded.
func (r *run) measureRetries(report flow.Report) {
	byTable := map[string]int64{}
	for _, store := range r.stores() {
		byTable[store.Table().Name] += store.Table().Health().Retries()
	}
	for table, retries := range byTable {
		report("retries_total", float64(retries), "table", table)
	}
	byJoin := map[string]int64{}
	for _, table := range r.Tables {
		if asked, isAsked := table.(interface{ Join() string }); isAsked {
			byJoin[asked.Join()] += table.Table().Health().Retries()
		}
	}
	for _, alias := range r.Joins {
		report("request_retries_total", float64(byJoin[alias]), "join", alias)
	}
}
