package temporal

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// events is the columns of both sides, as they would be generated.
type events struct {
	Key, Value column.Bytes
	Time       column.Fixed[int64]
}

func (c *events) Vectors() []column.Vector { return []column.Vector{&c.Key, &c.Value, &c.Time} }
func (c *events) Pack(dst []byte, row int) []byte {
	return c.Value.Pack(c.Time.Pack(c.Key.Pack(dst, row), row), row)
}
func (c *events) Unpack(src []byte) []byte { return c.Value.Unpack(c.Time.Unpack(c.Key.Unpack(src))) }

func (c *events) keys(b *flow.Batch, keys *key.Batch) {
	for row := range b.Len {
		keys.End(key.AppendString(keys.Begin(), c.Key.At(row)))
	}
}

type eventSource struct{ flow.Source }

func (eventSource) Caps() flow.SourceCaps { return flow.SourceCaps{} }

func (eventSource) Open(context.Context, flow.Options) (flow.Reader, error) { return placeless{}, nil }

func (eventSource) Table() *schema.Table {
	text := schema.Of(schema.String)
	return &schema.Table{
		Name: "t", Time: "time",
		Columns: []schema.Column{
			{Name: "key", Type: text}, {Name: "value", Type: text}, {Name: "time", Type: schema.TimestampOf(0)},
		},
	}
}

// harness is a left join whose watermark its test moves. Each row that leaves is noted in joined as VALUE:VERSION.
type harness struct {
	*running
	t      testing.TB
	pool   flow.RowPool
	joined []string
	late   int
}

func newHarness(t testing.TB, state string, limit int) *harness {
	versions := Versions(eventSource{}, (*events).keys, "t")
	j := Wait[events](nil, versions)
	options := flow.Options{Threads: 2, Workers: 3, BatchRows: 4096, Memory: memory.NewPool(limit), State: state}
	h := &harness{running: &running{Join: j}, t: t, pool: flow.RowPool{NewSet: j.stream.newSet}}
	h.must(j.Open(context.Background(), options, eventSource{}, placeless{}))
	t.Cleanup(j.Close)
	j.stream.lateness = ticks.End
	config := exec.Config{Options: options, NewPipeline: func() *flow.Pipeline { return newJoinPipeline(versions) }}
	queue := startQueue(t, config, func(piece exec.Piece) error {
		h.late += len(piece.Tally.Rejects)
		if piece.Rows != nil {
			for row := range piece.Rows.Len {
				h.joined = append(h.joined, strings.Clone(piece.Rows.Set.(*events).Value.At(row)))
			}
			piece.Rows.Release()
		}
		return nil
	})
	j.output = &output{queue: queue, stream: eventSource{}.Table(), tables: j.tables}
	return h
}

func newJoinPipeline(versions *Versioned[events]) *flow.Pipeline {
	b, stream, found := new(flow.Batch), new(events), new(events)
	join := lookup.Join[events]{
		Alias: "t", Keys: func(keys *key.Batch) { stream.keys(b, keys) }, Into: found,
		Append: func(table *events, rows []int32) { found.Value.Gather(&table.Value, rows) },
	}.Over(versions.AsOf(lookup.RowTimes{Append: func(times *column.Fixed[int64]) { times.AppendAll(&stream.Time) }}))
	return flow.NewPipeline(b, stream, func(out *events) {
		for row := range b.Len {
			out.Key.Append(stream.Key.At(row))
			out.Value.Append(stream.Value.At(row) + ":" + found.Value.At(row))
			out.Time.Append(stream.Time.At(row))
		}
	}, join)
}

// lender is an operator that lends its queue to the test.
type lender chan *exec.Queue

func (lender) IsStateful() bool    { return true }
func (lender) CloseReaders() error { return nil }

func (l lender) Run(ctx context.Context, out *exec.Queue) error {
	l <- out
	<-ctx.Done()
	return nil
}

// startQueue starts an executor, which runs until the test ends.
func startQueue(t testing.TB, config exec.Config, consume func(exec.Piece) error) *exec.Queue {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	t.Cleanup(cancel)
	operator := make(lender)
	running.Go(func() { _ = exec.Run(ctx, config, operator, consume, nil) })
	return <-operator
}

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *harness) batch(k, value string, times ...int64) *flow.Rows {
	rows := h.pool.Get()
	for _, t := range times {
		c := rows.Set.(*events)
		c.Key.Append(k)
		c.Value.Append(value)
		c.Time.Append(t)
		rows.Positions, rows.Len = append(rows.Positions, int64(rows.Len)), rows.Len+1
	}
	return rows
}

// give takes all of some rows from an input.
func (h *harness) give(in *input, rows *flow.Rows) {
	var tally flow.Tally
	in.load(exec.Piece{Rows: rows, End: int64(rows.Len)})
	h.all = []*input{in}
	h.must(h.take(in, ticks.End, &tally))
	h.must(h.endRound(tally))
	h.must(h.output.endRound())
	h.must(h.pruneAndSpill())
}

func (h *harness) rows(k, value string, times ...int64) {
	h.give(h.inputOf(h.stream), h.batch(k, value, times...))
}

// version adds a delete if value is empty.
func (h *harness) version(k, value string, t int64) {
	rows := h.batch(k, value, t)
	definition := h.tables[0].definition
	definition.DeleteWhen = func(_ column.Set, _ *flow.Batch, deleted []int32) []int32 {
		if value == "" {
			return append(deleted, 0)
		}
		return deleted
	}
	b := &flow.Batch{Len: 1}
	h.must(definition.KeyStage(rows.Set)(context.Background(), b, func() error { return nil }))
	rows.Keys.AppendAll(&b.Keys)
	h.give(h.inputOf(h.tables[0].feed), rows)
}

// move moves the watermark, and does not wait for the rows that leave.
func (h *harness) move(watermark int64) {
	h.watermark = watermark
	h.must(h.releaseDue(context.Background(), nil))
	h.must(h.pruneAndSpill())
}

// reach moves the watermark, and returns the rows that have left since the last call.
func (h *harness) reach(watermark int64) []string {
	h.move(watermark)
	h.must(h.output.drain())
	joined := h.joined
	h.joined = nil
	return joined
}

func (h *harness) expect(watermark int64, want ...string) {
	h.t.Helper()
	if got := h.reach(watermark); fmt.Sprint(got) != fmt.Sprint(want) {
		h.t.Errorf("%s: at %d came %q, not %q", h.options.State, watermark, got, want)
	}
}

func (*harness) inputOf(f *feed) *input {
	return &input{feed: f, progress: f.progressOf(whole), partition: flow.Partition{Reader: placeless{}}}
}
