package job

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format/csv"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/disk/disktest"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
	"github.com/lookupgen/lookupgen/runtime/text"
)

type words struct{ Word column.Bytes }

func (c *words) Vectors() []column.Vector { return []column.Vector{&c.Word} }

func wordsIn(name string) flow.Output {
	table := &schema.Table{
		Name: name, Columns: []schema.Column{{Name: "word", Type: schema.Of(schema.String)}},
		Settings: setting.Values{"path": {"/" + name + "/"}, "header": {"false"}},
	}
	return Write(file.Sink(table, csv.Output(';', func(c *words, w *text.Writer, rows int) {
		for i := range rows {
			w.Text(c.Word.At(i))
			w.EndRow()
		}
	})))
}

type headerMaps = column.List[column.Struct[column.Entry[column.Bytes, column.Bytes]]]

// rejectFields has the vectors of connector.RejectFields.
type rejectFields struct {
	texts [11]column.Bytes
	maps  [2]headerMaps
}

func (c *rejectFields) Vectors() (vectors []column.Vector) {
	for i := range c.texts {
		vectors = append(vectors, &c.texts[i])
	}
	return append(slices.Insert(vectors, 8, column.Vector(&c.maps[0])), &c.maps[1])
}

// parting sends the items of one kind to the dataset /left, the others to /right, and its rejects' rows to /dead.
func parting(leftKind string) *Job {
	j := copying()
	j.Outputs = []flow.Output{wordsIn("left"), wordsIn("right")}
	j.NewPipeline = func() *flow.Pipeline {
		b, in := new(flow.Batch), new(items)
		route := func(name string, isLeft bool) flow.Route {
			return flow.NewRoute(name, func(kept []int32) []int32 {
				for i := range b.Len {
					if (in.Kind.At(i) == leftKind) == isLeft {
						kept = append(kept, int32(i))
					}
				}
				return kept
			}, func(out *words) {
				for _, id := range in.ID.Values {
					out.Word.Append(fmt.Sprint(id))
				}
			})
		}
		return flow.NewTrunk(b, in).Fork(route("left", true), route("right", false))
	}
	j.RejectsInto = &RejectsTable{Output: wordsIn("dead"), NewPipeline: func() *flow.Pipeline {
		const row = 4
		in := new(rejectFields)
		return flow.NewPipeline(new(flow.Batch), in, func(out *words) { out.Word.AppendAll(&in.texts[row]) })
	}}
	return j
}

// The restart sends each kind the other way, as it would if a joined table had changed.
func TestSeveralOutputsAndATableOfRejectsLandEachRowOnce(t *testing.T) {
	t.Parallel()
	all := inputs(t, "1,a 2,b x,a", "3,a 4,b y,b", "5,a")
	land := func(on disk.FS, files, leftKind string) error {
		j := parting(leftKind)
		flags, err := j.command().Parse([]string{
			"--in.path", strings.Replace(all, "*", files, 1), "--checkpoint", "/state", "--quiet", "--threads", "1",
		})
		if err != nil {
			return err
		}
		return newRun(j, flags, on).execute(context.Background())
	}
	disktest.Sweep(t, func(on *disktest.FS) { must(t, land(on, "0", "a")) }, func(on *disktest.FS) error {
		return land(on, "[01]", "a")
	}, func(on *disktest.FS, _ error) {
		must(t, land(on, "*", "b"))
		got := fmt.Sprint(published(t, on, "/left"), published(t, on, "/right"), published(t, on, "/dead"))
		if got != "[1 3] [2 4 5] [x,a y,b]" && got != "[1 4] [2 3 5] [x,a y,b]" {
			t.Errorf("the outputs have %s", got)
		}
	})
}
