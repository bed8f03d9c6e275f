package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format/csv"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/disk/disktest"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/replace"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
	"github.com/lookupgen/lookupgen/runtime/text"
)

type items struct {
	ID   column.Fixed[int32]
	Kind column.Bytes
}

func (c *items) Vectors() []column.Vector { return []column.Vector{&c.ID, &c.Kind} }

// copying is the job, as it would be generated, that copies items to the dataset /out, partitioned by kind.
func copying() *Job {
	columns := []schema.Column{
		{Name: "id", Type: schema.Of(schema.Int32)}, {Name: "kind", Type: schema.Of(schema.String)},
	}
	decode := func(c *items, r *csv.Reader) {
		for r.Next() {
			c.ID.Put(text.Int[int32](r.Cell()))
			c.Kind.Put(text.String(r.Cell()))
		}
	}
	out := &schema.Table{
		Name: "out", Columns: columns, PartitionBy: []string{"kind"},
		Settings: setting.Values{"path": {"/out/"}, "header": {"false"}},
	}
	return &Job{
		Name: "copy", Stream: file.Source(&schema.Table{Name: "in", Columns: columns}, csv.Input(',', decode)),
		Outputs: []flow.Output{Write(file.Sink(out, csv.Output(',', encodeIDs)))},
		NewPipeline: func() *flow.Pipeline {
			b, in := new(flow.Batch), new(items)
			return flow.NewPipeline(b, in, func(out *items) { out.ID.AppendAll(&in.ID); out.Kind.AppendAll(&in.Kind) },
				flow.Layout(func(keys *column.Bytes) {
					for i := range b.Len {
						keys.Extend(key.AppendString(append(keys.Data, key.Known), in.Kind.At(i)))
					}
				}))
		},
	}
}

// replacing is copying with replace_where: kind <> 'a'.
func replacing() *Job {
	holds := func(c *items, b *flow.Batch, kept []int32) []int32 {
		for i := range b.Len {
			if c.Kind.At(i) != "a" {
				kept = append(kept, int32(i))
			}
		}
		return kept
	}
	j := copying()
	where := replace.Where("kind <> 'a'", holds, "kind")
	j.Outputs[0] = Write(file.ReplacingSink(j.Outputs[0].Table(), csv.Output(',', encodeIDs), where))
	return j
}

func encodeIDs(c *items, w *text.Writer, rows int) {
	for i := range rows {
		text.PutInt(w, &c.ID, i)
		w.EndRow()
	}
}

func runOn(on disk.FS, args ...string) error { return runJobOn(copying(), on, args...) }

func runJobOn(j *Job, on disk.FS, args ...string) error {
	flags, err := j.command().Parse(append(args, "--quiet", "--threads", "1"))
	if err != nil {
		return err
	}
	return newRun(j, flags, on).execute(context.Background())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

// inputs writes a file for each text, and returns their glob.
func inputs(t *testing.T, texts ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i, rows := range texts {
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".csv")),
			[]byte("id,kind\n"+strings.ReplaceAll(rows, " ", "\n")), 0o666))
	}
	return filepath.Join(dir, "*.csv")
}

// committed returns the ids that lookupgen's readers see.
func committed(t *testing.T, on disk.FS) string {
	t.Helper()
	files, err := dataset.New(on, "/out").Files()
	if !errors.As(err, new(tablelog.NoFiles)) {
		must(t, disk.UnlessMissing(err))
	}
	var ids []string
	for _, f := range files {
		content, err := disk.ReadFile(on, f.Path)
		if disk.IsMissing(err) {
			content, err = disk.ReadFile(on, f.Staged)
		}
		must(t, err)
		ids = append(ids, strings.Fields(string(content))...)
	}
	return strings.Join(slices.Sorted(slices.Values(ids)), " ")
}

// published returns the ids that a glob finds.
func published(t *testing.T, on disk.FS, folder string) (ids []string) {
	t.Helper()
	names, err := on.List(folder)
	must(t, disk.UnlessMissing(err))
	for _, name := range names {
		if info, _ := on.Stat(folder + "/" + name); info.IsDir() {
			ids = append(ids, published(t, on, folder+"/"+name)...)
		} else if strings.HasSuffix(name, ".csv") {
			content, err := disk.ReadFile(on, folder+"/"+name)
			must(t, err)
			ids = append(ids, strings.Fields(string(content))...)
		}
	}
	return slices.Sorted(slices.Values(ids))
}

func TestACheckpointedJobLandsEachRowAndRejectOnce(t *testing.T) {
	t.Parallel()
	days := []string{"1,a 2,b x,a", "3,a y,b z,b", "4,c"}
	var globs []string // each has one more day, in one folder
	all := inputs(t, days...)
	for i := range days {
		globs = append(globs, strings.Replace(all, "*", fmt.Sprintf("[0-%d]", i), 1))
	}
	land := func(on disk.FS, glob string) error {
		return runOn(on, "--in.path", glob, "--checkpoint", "/state/job", "--rejects", "/log/rejects")
	}
	disktest.Sweep(t, func(*disktest.FS) {}, func(on *disktest.FS) error {
		if err := land(on, globs[0]); err != nil {
			return err
		}
		return land(on, globs[1])
	}, func(on *disktest.FS, failure error) {
		seen := committed(t, on)
		if seen != "1 2 3" && (failure == nil || seen != "" && seen != "1 2") {
			t.Errorf("readers see %q", seen)
		}
		for _, id := range published(t, on, "/out") {
			if !strings.Contains(seen, id) {
				t.Errorf("%s is visible and not committed", id)
			}
		}
		must(t, land(on, all))
		rejects, err := disk.ReadFile(on, "/log/rejects")
		must(t, err)
		rejected := regexp.MustCompile(`(?m)^\{"table":"in",[^{\n]*"row":"(.),."\}\n`).
			ReplaceAllString(string(rejects), "$1")
		if got := strings.Join(published(t, on, "/out"), " "); got != "1 2 3 4" || committed(t, on) != got ||
			rejected != "xyz" {
			t.Errorf("in the end the rows are %q, and the rejects %q", got, rejected)
		}
	})
}

func TestAWriteIsAllOrNothing(t *testing.T) {
	t.Parallel()
	old, more, last := inputs(t, "1,a 2,b"), inputs(t, "3,b 4,c"), inputs(t, "5,d")
	for mode, want := range map[string]string{
		"append": "1 2 3 4", "overwrite": "3 4", "overwrite_partitions": "1 3 4", "replace_where": "1 5",
	} {
		disktest.Sweep(t, func(on *disktest.FS) { must(t, runOn(on, "--in.path", old)) }, func(on *disktest.FS) error {
			if mode == "replace_where" {
				return runJobOn(replacing(), on, "--in.path", last, "--out.write", "overwrite")
			}
			return runOn(on, "--in.path", more, "--out.write", mode)
		}, func(on *disktest.FS, failure error) {
			seen := committed(t, on)
			isUnsure := errors.As(failure, new(flow.Committed)) || strings.Contains(fmt.Sprint(failure), "not known")
			if !isUnsure && (seen == want) != (failure == nil) || seen != want && seen != "1 2" {
				t.Errorf("%s: readers see %q", mode, seen)
			}
			must(t, runOn(on, "--in.path", last, "--out.write", "append"))
			if got := strings.Join(published(t, on, "/out"), " "); got != seen+" 5" {
				t.Errorf("%s: readers saw %q, and after one more row a glob finds %q", mode, seen, got)
			}
		})
	}
}
