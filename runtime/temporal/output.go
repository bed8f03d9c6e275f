package temporal

import (
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/spare"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// output gathers what the rounds have counted and released into splits, and submits those to the workers.
type output struct {
	queue *exec.Queue
	// The workers read the next fields too.
	stream     *schema.Table
	feed       *feed
	tables     []*versioned
	keepsOrder bool
	// passesText is set if the rows that reach the sink have the text that they were read from.
	passesText bool
	arrangers  spare.Pool[arranger]

	// next is the split that is being gathered, and bytes about the size of its rows.
	next  []release
	bytes int
	// rejects are the stream's rows that were rejected as they arrived in this round, in order.
	rejects []earlyReject
	// isBusy is set if a worker may have a split.
	isBusy bool
}

// A split ends at either limit. It is large enough for handing it over to cost little.
const splitBytes, splitReleases = 1 << 20, 256

// release is some counts, and rows that are due together. Any of its parts may be empty.
type release struct {
	tally    flow.Tally
	portions []portion
	// The rows leave in the order of the first of steps that reaches their time, and then in the order of their
	// arrival.
	steps []int64
	// snapshots has the versions of each table that had come when the rows were due.
	snapshots []*table.Snapshot
	rejects   []earlyReject
}

// earlyReject comes before the rows that were not due as it arrived, which are those past watermark.
type earlyReject struct {
	flow.Reject
	watermark int64
}

func (o *output) reject(reject flow.Reject, watermark int64) {
	o.rejects = append(o.rejects, earlyReject{reject, watermark})
}

// count adds counts. Even an empty tally tells the job that there is progress to commit.
func (o *output) count(tally flow.Tally) error { return o.add(release{tally: tally}) }

// addDue adds rows that are due. It keeps both slices.
func (o *output) addDue(portions []portion, steps []int64) error {
	r := release{portions: portions, steps: steps, rejects: o.takeRejectsAmong(portions)}
	for _, t := range o.tables {
		r.snapshots = append(r.snapshots, t.versions.Snapshot())
	}
	for _, p := range portions {
		p.ref()
		o.bytes += p.bytes * len(p.due) / p.rows.Len
	}
	return o.add(r)
}

// takeRejectsAmong returns the early rejects that come before some row of the portions.
func (o *output) takeRejectsAmong(portions []portion) []earlyReject {
	if len(o.rejects) == 0 {
		return nil
	}
	latest := int64(ticks.Beginning)
	for _, p := range portions {
		for _, row := range p.due {
			latest = max(latest, p.times[row])
		}
	}
	count := 0
	for count < len(o.rejects) && o.rejects[count].watermark < latest {
		count++
	}
	taken := o.rejects[:count:count]
	o.rejects = o.rejects[count:]
	return taken
}

// endRound adds the early rejects that no row has come after.
func (o *output) endRound() error {
	r := release{rejects: o.rejects}
	o.rejects = nil
	return o.add(r)
}

func (o *output) add(r release) error {
	o.next = append(o.next, r)
	if o.bytes < splitBytes && len(o.next) < splitReleases {
		return nil
	}
	return o.flush()
}

// flush submits what has been gathered.
func (o *output) flush() error {
	if len(o.next) == 0 {
		return nil
	}
	split := &dueSplit{output: o, releases: o.next}
	o.next, o.bytes = nil, 0
	o.isBusy = true
	return o.queue.Submit(split)
}

// drain returns once the workers are done with all that was released.
func (o *output) drain() error {
	if err := o.flush(); err != nil || !o.isBusy {
		return err
	}
	o.isBusy = false
	return o.queue.Drain()
}

// commit has the job commit all that was released, together with the join's state.
func (o *output) commit() error {
	if err := o.flush(); err != nil {
		return err
	}
	o.isBusy = false // saving the state may call drain, which must not wait for the commit
	return o.queue.Barrier()
}
