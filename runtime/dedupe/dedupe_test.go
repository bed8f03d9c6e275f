package dedupe

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format/csv"
	"github.com/lookupgen/lookupgen/runtime/job"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// event is a row of the stream. A key or a time of 0 is NULL. Its fate is what the steps around the dedupes do to it.
type event struct{ id, a, b, at, fate int64 }

// The fates.
const (
	passes = iota
	droppedBefore
	rejectedBefore
	droppedBetween
	rejectedBetween
	rejectedAfter
	// rejectedIfOdd is rejected at the end if one of its rows that get there has an odd a.
	rejectedIfOdd
	fates
)

// shape is a job: a fan-out, a dedupe by a, and one by b.
type shape struct {
	// fansOut makes two rows of each, of which the second has a and b exchanged.
	fansOut bool
	// withins has an entry for each dedupe, in seconds, which is negative if it never forgets.
	withins []int64
	// rejects is set if the steps after the first dedupe reject rows.
	rejects bool
}

// outcome is the rows written, each as its id and a, the ids that were rejected, and some counts.
type outcome struct {
	rows, rejected   []string
	filtered, tooOld int64
	// later counts the rows that have reached the step after the first dedupe.
	later int64
}

// model takes one event at a time through a shape, and takes its claims back if it is rejected.
type model struct {
	shape
	outcome
	greatest int64
	since    map[[2]int64]int64
}

func (m *model) take(e event) {
	m.greatest = max(m.greatest, e.at)
	switch e.fate {
	case droppedBefore:
		m.filtered++
		return
	case rejectedBefore:
		m.rejected = append(m.rejected, fmt.Sprint(e.id))
		return
	}
	rows, claims := []event{e}, map[[2]int64]int64{}
	if m.fansOut {
		rows = append(rows, event{e.id, e.b, e.a, e.at, e.fate})
	}
	rows, isRejected := m.dedupe(0, rows, claims)
	m.later += int64(len(rows))
	if e.fate == droppedBetween {
		m.filtered += int64(len(rows))
		rows = nil
	}
	isRejected = isRejected || m.rejects && e.fate == rejectedBetween && len(rows) > 0
	if len(m.withins) > 1 && !isRejected {
		rows, isRejected = m.dedupe(1, rows, claims)
	}
	if isRejected || m.rejects && slices.ContainsFunc(rows, failsLast) {
		m.rejected = append(m.rejected, fmt.Sprint(e.id))
		return
	}
	for k, at := range claims {
		m.since[k] = at
	}
	for _, row := range rows {
		m.rows = append(m.rows, fmt.Sprint(row.id*1_000_000+row.a))
	}
}

func failsLast(e event) bool { return e.fate == rejectedAfter || e.fate == rejectedIfOdd && e.a%2 == 1 }

func (m *model) dedupe(step int, rows []event, claims map[[2]int64]int64) (kept []event, isRejected bool) {
	within := m.withins[step]
	for _, row := range rows {
		if within >= 0 && row.at == 0 {
			return nil, true
		}
		if within >= 0 && m.greatest-row.at > within {
			m.tooOld++
		}
		k := [2]int64{int64(step), []int64{row.a, row.b}[step]}
		since, isKnown := claims[k]
		if !isKnown {
			since, isKnown = m.since[k]
		}
		if k[1] != 0 && isKnown && (within < 0 || m.greatest-since <= within) {
			m.filtered++
			continue
		}
		claims[k] = row.at
		kept = append(kept, row)
	}
	return kept, false
}

type events struct{ ID, A, B, At, Fate column.Fixed[int64] }

func (c *events) Vectors() []column.Vector {
	return []column.Vector{&c.ID, &c.A, &c.B, &c.At, &c.Fate}
}

type written struct{ Row column.Fixed[int64] }

func (c *written) Vectors() []column.Vector { return []column.Vector{&c.Row} }

// newJob returns the job of a shape, as it would be generated.
func (s shape) newJob() *job.Job {
	number := schema.Of(schema.Int64)
	in := &schema.Table{Name: "in", Time: "at", Columns: []schema.Column{
		{Name: "id", Type: number}, {Name: "a", Type: number}, {Name: "b", Type: number},
		{Name: "at", Type: schema.Type{Kind: schema.Timestamp}}, {Name: "fate", Type: number},
	}}
	out := &schema.Table{
		Name: "out", Columns: []schema.Column{{Name: "row", Type: number}},
		Settings: setting.Values{"header": {"false"}},
	}
	decode := func(c *events, r *csv.Reader) {
		for r.Next() {
			for _, vector := range []*column.Fixed[int64]{&c.ID, &c.A, &c.B, &c.At, &c.Fate} {
				vector.Put(text.Int[int64](r.Cell()))
			}
		}
	}
	encode := func(c *written, w *text.Writer, rows int) {
		for i := range rows {
			text.PutInt(w, &c.Row, i)
			w.EndRow()
		}
	}
	steps := &Steps{MayReject: s.rejects || len(s.withins) > 1}
	for n, within := range s.withins {
		step := Step{Key: []string{"in." + in.Columns[n+1].Name + " int64"}, Forgets: within >= 0}
		step.Within = time.Duration(max(within, 0)) * time.Second
		steps.List = append(steps.List, step)
	}
	return &job.Job{
		Name: "once", Stream: file.Source(in, csv.Input(',', decode)), Dedupes: steps, Joins: []string{"later"},
		Outputs:     []flow.Output{job.Write(file.Sink(out, csv.Output(',', encode)))},
		NewPipeline: func() *flow.Pipeline { return s.newPipeline(steps) },
		Warn:        func(string) {},
	}
}

func (s shape) newPipeline(steps *Steps) *flow.Pipeline {
	b, in := new(flow.Batch), new(events)
	row := func(i int) event { return event{a: in.A.Values[i], fate: in.Fate.Values[i]} }
	fated := func(dropped int64, isRejected func(event) bool) flow.Stage {
		return flow.Filter(func(kept []int32) []int32 {
			for i := range b.Len {
				if isRejected(row(i)) {
					b.Reject(i, flow.Expression, errors.New("it is fated"))
				} else if row(i).fate != dropped {
					kept = append(kept, int32(i))
				}
			}
			return kept
		})
	}
	keysOf := func(v *column.Fixed[int64]) func(*key.Batch) {
		return func(keys *key.Batch) {
			for i := range b.Len {
				if v.IsNull(i) {
					keys.Null()
				} else {
					keys.Word(key.IntWord(v.Values[i]))
				}
			}
		}
	}
	var stages []flow.Stage
	if slices.Max(s.withins) >= 0 {
		stages = append(stages, steps.Clock(in))
	}
	stages = append(stages, fated(droppedBefore, func(e event) bool { return e.fate == rejectedBefore }))
	if s.fansOut {
		stages = append(stages, fanOut(in))
	}
	stages = append(stages, steps.Stage(0, keysOf(&in.A)), countLater,
		fated(droppedBetween, func(e event) bool { return s.rejects && e.fate == rejectedBetween }))
	if len(s.withins) > 1 {
		stages = append(stages, steps.Stage(1, keysOf(&in.B)))
	}
	stages = append(stages, fated(-1, func(e event) bool { return s.rejects && failsLast(e) }))
	return flow.NewPipeline(b, in, func(out *written) {
		for i := range b.Len {
			out.Row.Append(in.ID.Values[i]*1_000_000 + in.A.Values[i])
		}
	}, stages...)
}

func countLater(_ context.Context, b *flow.Batch, next func() error) error {
	b.Tally.Join("later").Hits += int64(b.Len)
	return next()
}

// fanOut hands its rows on in several batches, as a join does.
func fanOut(in *events) flow.Stage {
	return func(_ context.Context, b *flow.Batch, next func() error) error {
		var whole events
		column.AppendRanges(whole.Vectors(), in.Vectors(), 0, b.Len)
		crossed := []column.Vector{&whole.ID, &whole.B, &whole.A, &whole.At, &whole.Fate}
		row := 0
		for positions := range slices.Chunk(slices.Clone(b.Positions), max(b.MaxRows/2, 1)) {
			b.Reset()
			for _, position := range positions {
				column.AppendRanges(in.Vectors(), whole.Vectors(), row, row+1)
				column.AppendRanges(in.Vectors(), crossed, row, row+1)
				b.Len, b.Positions = b.Len+2, append(b.Positions, position, position)
				row++
			}
			if err := next(); err != nil {
				return err
			}
		}
		return nil
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeEvents writes a file of the stream, which is one split.
func writeEvents(t *testing.T, dir string, number int, rows []event) {
	t.Helper()
	var content strings.Builder
	content.WriteString("id,a,b,at,fate\n")
	cell := func(n int64) string { return strings.TrimLeft(fmt.Sprint(n), "0") }
	for _, e := range rows {
		fmt.Fprintf(&content, "%d,%s,%s,%s,%d\n", e.id, cell(e.a), cell(e.b), cell(e.at), e.fate)
	}
	must(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("in-%03d.csv", number)), []byte(content.String()), 0o600))
}

// drawEvents returns events whose keys are from a range, and whose times are a little out of order.
func drawEvents(random *rand.Rand, first, count, keys int64) (rows []event) {
	for id := first; id < first+count; id++ {
		e := event{id: id, a: random.Int64N(keys), b: random.Int64N(keys), at: 100 + id/4 - random.Int64N(30)}
		if random.IntN(3) == 0 {
			e.fate = random.Int64N(fates)
		}
		if random.IntN(50) == 0 {
			e.at = 0
		}
		rows = append(rows, e)
	}
	return rows
}

var rejectedID = regexp.MustCompile(`"row":"(\d+),`)

// run runs a job over the files of a folder, and returns all that the output and the rejects of a name then have.
func (s shape) run(t *testing.T, dir, name string, flags ...string) (got outcome, err error) {
	t.Helper()
	out := filepath.Join(dir, name)
	stats, err := s.newJob().Run(t.Context(), append([]string{
		"--in.path", filepath.Join(dir, "in-*.csv"), "--out.path", out + "/", "--rejects", out + ".rejects",
		"--max-rejects", "unlimited",
	}, flags...))
	if err != nil {
		return got, err
	}
	got = outcome{filtered: stats.RowsFiltered, tooOld: stats.RowsTooOld, later: stats.Joins["later"].Hits}
	parts, _ := filepath.Glob(filepath.Join(out, "*.csv"))
	for _, part := range parts {
		content, err := os.ReadFile(part)
		must(t, err)
		got.rows = append(got.rows, strings.Fields(string(content))...)
	}
	rejects, _ := os.ReadFile(out + ".rejects") // There is no file without rejects.
	for _, match := range rejectedID.FindAllSubmatch(rejects, -1) {
		got.rejected = append(got.rejected, string(match[1]))
	}
	return got, nil
}

func (want outcome) check(t *testing.T, got outcome, about any) {
	t.Helper()
	if !slices.Equal(got.rows, want.rows) || !slices.Equal(got.rejected, want.rejected) {
		t.Fatalf("%+v: %d rows and %d rejects are not the model's %d and %d", about, len(got.rows), len(got.rejected),
			len(want.rows), len(want.rejected))
	}
	if got.filtered != want.filtered || got.tooOld != want.tooOld || got.later != want.later {
		t.Fatalf("%+v: filtered %d, too old %d, later %d; the model has %d, %d, %d", about,
			got.filtered, got.tooOld, got.later, want.filtered, want.tooOld, want.later)
	}
}

func TestRowsAreThoseOfAModelThatTakesOneAtATime(t *testing.T) {
	t.Parallel()
	for seed, withins := range [][]int64{{-1}, {20}, {0}, {-1, -1}, {50, 15}, {-1, 25}} {
		for variant := range 8 {
			s := shape{fansOut: variant&1 > 0, withins: withins, rejects: variant&2 > 0}
			keys := []int64{12, 1500}[variant>>2]
			random, dir := rand.New(rand.NewPCG(uint64(seed), uint64(variant))), t.TempDir()
			m := &model{shape: s, since: map[[2]int64]int64{}}
			for number := range int64(6) {
				rows := drawEvents(random, 500*number, 500, keys)
				writeEvents(t, dir, int(number), rows)
				for _, e := range rows {
					m.take(e)
				}
			}
			for n, flags := range [][]string{
				{"--threads", "1"}, {"--threads", "4"}, {"--threads", "3", "--batch-rows", "7"},
			} {
				got, err := s.run(t, dir, fmt.Sprint("out", n), flags...)
				must(t, err)
				m.check(t, got, []any{s, keys, flags})
			}
		}
	}
}

func TestKeysLastThroughCommitsAndRunsInLittleMemory(t *testing.T) {
	t.Parallel()
	for seed, s := range []shape{
		{withins: []int64{-1}}, {withins: []int64{15_000, -1}, fansOut: true, rejects: true},
	} {
		random, dir := rand.New(rand.NewPCG(uint64(seed), 0)), t.TempDir()
		m := &model{shape: s, since: map[[2]int64]int64{}}
		for number := range int64(9) {
			// The first split of each run has more rejects and rows than a worker holds.
			rows := drawEvents(random, 25_000*number, []int64{25_000, 3000, 3000}[number%3], 90_000)
			writeEvents(t, dir, int(number), rows)
			for _, e := range rows {
				m.take(e)
			}
			if number%3 < 2 {
				continue
			}
			got, err := s.run(t, dir, "out", "--checkpoint", filepath.Join(dir, "checkpoint"), "--threads", "2",
				"--commit-interval", "1ms", "--memory", []string{"1MiB", "32MiB", "2MiB"}[number/3])
			must(t, err)
			m.check(t, got, []any{s, number})
			m.filtered, m.tooOld, m.later = 0, 0, 0
		}
	}
}

func TestALongerWithinBringsNoKeyBack(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	flags := []string{"--checkpoint", filepath.Join(dir, "checkpoint")}
	writeEvents(t, dir, 0, []event{{id: 1, a: 1, at: 100}, {id: 2, a: 2, at: 195}, {id: 3, a: 3, at: 200}})
	_, err := shape{withins: []int64{10}}.run(t, dir, "out", flags...)
	must(t, err)
	writeEvents(t, dir, 1, []event{{id: 4, a: 1, at: 300}, {id: 5, a: 2, at: 300}})
	got, err := shape{withins: []int64{1000}}.run(t, dir, "out", flags...)
	must(t, err)
	if rows := strings.Join(got.rows, " "); rows != "1000001 2000002 3000003 4000001" {
		t.Errorf("the rows are %s", rows)
	}
}

func TestKeysOfAnotherSpecAreRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	flags := []string{"--checkpoint", filepath.Join(dir, "checkpoint")}
	writeEvents(t, dir, 0, []event{{id: 1, a: 1, at: 100}})
	_, err := shape{withins: []int64{-1}}.run(t, dir, "out", flags...)
	must(t, err)
	for _, withins := range [][]int64{{5}, {-1, -1}} {
		_, err = shape{withins: withins}.run(t, dir, "out", flags...)
		if !strings.Contains(fmt.Sprint(err), "they are of a dedupe by (in.a int64)\n") {
			t.Errorf("%d gives the error %v", withins, err)
		}
	}
}
