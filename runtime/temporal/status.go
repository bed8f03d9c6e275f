package temporal

import (
	"math"
	"strconv"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// status is what other goroutines see of a join.
type status struct {
	flow.Backlog
	watermark       int64
	versions, bytes int
	inputs          []inputStatus
	clock           ticks.Clock
}

type inputStatus struct {
	table     string
	partition int32
	watermark int64
	idle      bool
}

// show updates the status. behind is the input that holds the watermark back, or nil.
func (j *Join) show(behind *input) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	s := &j.status
	*s = status{
		Backlog: flow.Backlog{Rows: j.queue.rows}, watermark: j.watermark, bytes: j.stateBytes(),
		inputs: s.inputs[:0], clock: j.stream.clock,
	}
	if behind != nil {
		s.HeldBy = behind.name()
	}
	for _, t := range j.tables {
		s.versions += t.versions.Count()
	}
	for _, in := range j.all {
		if !in.partition.IsUnassigned {
			s.inputs = append(s.inputs, inputStatus{in.name(), max(in.partition.Number, 0), in.watermark(), in.idle})
		}
	}
}

func isFinite(watermark int64) bool { return watermark != ticks.Beginning && watermark != ticks.End }

// Status implements job.Operator.
func (j *Join) Status() flow.Backlog {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	backlog := j.status.Backlog
	if isFinite(j.status.watermark) {
		backlog.Watermark = j.status.clock.Spell(j.status.watermark)
	}
	return backlog
}

// Measure implements job.Operator.
func (j *Join) Measure(report flow.Report) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	s := &j.status
	reportTime := func(metric string, watermark int64, labels ...string) {
		if isFinite(watermark) {
			report(metric, float64(watermark)/math.Pow10(s.clock.Digits()), labels...)
		}
	}
	report("state_rows_waiting", float64(s.Rows))
	report("state_versions", float64(s.versions))
	report("state_memory_bytes", float64(s.bytes))
	reportTime("join_watermark_timestamp_seconds", s.watermark)
	for _, in := range s.inputs {
		labels := []string{"table", in.table, "partition", strconv.Itoa(int(in.partition))}
		reportTime("watermark_timestamp_seconds", in.watermark, labels...)
		report("input_idle", float64(value.IntFromBool(in.idle)), labels...)
	}
}
