package temporal

import (
	"math"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/engine"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// input is the stream or a versioned table, as one partition.
type input struct {
	source      flow.Source
	newSet      func() column.Set
	newPipeline func() *flow.Pipeline
	reading     flow.Reading
	pass        *engine.Pass

	clock        ticks.Clock
	streamDigits int
	lateness     int64 // in its own ticks
	idleAfter    time.Duration

	progress
	// finished is set once this run has read it to its end.
	finished bool
	idle     bool
	heardAt  time.Time
}

// progress is what a checkpoint keeps of an input.
type progress struct {
	// Greatest is its greatest time so far.
	Greatest int64 `json:"greatest"`
	Ended    bool  `json:"ended,omitempty"`
	// Changed is set once a change log is past its snapshot.
	Changed bool `json:"changed,omitempty"`
}

func newInput[S any, P Rows[S]](stages func(*S, *flow.Batch) []flow.Stage) *input {
	in := &input{newSet: func() column.Set { return P(new(S)) }, progress: progress{Greatest: ticks.Beginning}}
	in.newPipeline = func() *flow.Pipeline {
		columns, b := new(S), new(flow.Batch)
		return flow.Passing(b, P(columns), in.newSet, stages(columns, b)...)
	}
	return in
}

func (in *input) name() string { return in.source.Table().Name }

func (in *input) configure(streamDigits int) {
	settings := in.source.Table().Settings
	in.clock, in.streamDigits, in.idleAfter = ticks.ClockOf(in.source.Table()), streamDigits, setting.Idle.In(settings)
	in.lateness = int64(setting.Lateness.In(settings) / in.tick())
}

func (in *input) tick() time.Duration { return time.Duration(math.Pow10(9 - in.clock.Digits())) }

// earliest returns the least time that is not late by the input's own rows so far.
func (in *input) earliest() int64 {
	if in.Greatest < ticks.Beginning+in.lateness {
		return ticks.Beginning
	}
	return in.Greatest - in.lateness
}

func (in *input) watermark() int64 {
	if in.Ended {
		return ticks.End
	}
	return ticks.Latest(in.earliest(), in.clock.Digits(), in.streamDigits, true)
}

// mayBeIdle reports whether it has been silent for long enough, with nothing left to hand out.
func (in *input) mayBeIdle() bool {
	if in.idleAfter == 0 || time.Since(in.heardAt) < in.idleAfter {
		return false
	}
	watching, watches := in.reading.(flow.Watching)
	return flow.PaceOf(in.source) == flow.Piped || watches && watching.IsAtEnd()
}
