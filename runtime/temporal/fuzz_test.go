package temporal

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/rowedit"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/ipc"
	jsonformat "github.com/lookupgen/lookupgen/runtime/format/json"
	"github.com/lookupgen/lookupgen/runtime/format/parquet"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/disk/disktest"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/internal/pebbles"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
	pebblestore "github.com/lookupgen/lookupgen/runtime/store/pebble"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// stored is a format that a job keeps. An input is a head, which describes, and a body.
// check reports whether that was accepted, as each of the seeds must be that is added as sound.
type stored func(
	f *testing.F, add func(isSound bool, head, body []byte),
) (check func(t testing.TB, head, body []byte) bool)

// FuzzStored covers all that a job keeps, with checksums that are right. It is here as a join's state has no narrow way
// in from outside.
func FuzzStored(f *testing.F) {
	var checks []func(testing.TB, []byte, []byte) bool
	for kind, prepare := range []stored{
		joinState, packedRows, handovers, checkpoints, commitRecords, patches, pebbleTables,
	} {
		var sound [][2][]byte
		checks = append(checks, prepare(f, func(isSound bool, head, body []byte) {
			f.Add(uint8(kind), head, body)
			if isSound {
				sound = append(sound, [2][]byte{head, body})
			}
		}))
		for _, seed := range sound {
			if !checks[kind](f, seed[0], seed[1]) {
				f.Fatalf("the seed %q is refused", seed)
			}
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, head, body []byte) {
		fuzzing.Budget{
			Fixed: 48 << 20, PerByte: 16 << 10,
		}.Run(t, len(head)+len(body), func() { checks[int(kind)%len(checks)](t, head, body) })
	})
}

func put(t testing.TB, on disk.FS, path string, content []byte) {
	fuzzing.Must(t, on.MkdirAll(filepath.Dir(path)))
	fuzzing.Must(t, disk.WriteFile(on, path, content))
}

// putSealed writes a damaged document if content is no JSON.
func putSealed(t testing.TB, on disk.FS, path string, content []byte) {
	sealed, _ := disk.Seal(1, json.RawMessage(content))
	put(t, on, path, sealed)
}

// putJournal returns head with the token of that journal in place of the word JOURNAL.
func putJournal(t testing.TB, on disk.FS, path string, head, journal []byte) []byte {
	put(t, on, path, journal)
	token, err := json.Marshal(checkpoint.Journal{
		Name: filepath.Base(path), Size: int64(len(journal)), Checksum: crc32.ChecksumIEEE(journal),
	})
	fuzzing.Must(t, err)
	return bytes.ReplaceAll(head, []byte("JOURNAL"), token)
}

// placeless is a reading that is always at its start.
type placeless struct{ flow.Reader }

func (p placeless) Caps() flow.ReaderCaps {
	return flow.ReaderCaps{Resumable: p, Positions: p.Positions}
}

func (placeless) Resume(*checkpoint.Checkpoint, string, []byte) error { return nil }
func (placeless) Save() (any, error)                                  { return nil, nil }
func (placeless) Close() error                                        { return nil }
func (placeless) Positions() group.Positions                          { return group.Positions{0: {Offset: 5}} }

func joinState(f *testing.F, add func(bool, []byte, []byte)) func(testing.TB, []byte, []byte) bool {
	folder := f.TempDir()
	resume := func(t testing.TB, on disk.FS, token []byte) (*harness, error) {
		h := newHarness(t, "memory", 64<<20)
		h.tables[0].reader = placeless{}
		return h, h.Resume(&checkpoint.Checkpoint{Disk: on, Folder: folder}, "state", token)
	}
	save := func(t testing.TB, h *harness) []byte {
		saved, err := h.Save()
		fuzzing.Must(t, err)
		token, err := json.Marshal(saved)
		fuzzing.Must(t, err)
		return token
	}
	on := disktest.New()
	fuzzing.Must(f, on.MkdirAll(folder))
	h, err := resume(f, on, nil)
	fuzzing.Must(f, err)
	h.version("tea", "old", 1)
	h.version("tea", "", 4)
	h.rows("tea", "row", 2, 5)
	token := save(f, h)
	described, _ := json.Marshal(h.journal.File) // it is only a name and numbers
	head := bytes.Replace(token, described, []byte("JOURNAL"), 1)
	entries, err := disk.ReadFile(on, filepath.Join(folder, h.journal.File.Name))
	fuzzing.Must(f, err)
	add(true, head, entries)
	for _, entry := range []string{
		"\x00\x00", "\x01\xff\xff\xff\xff\x7f", "\x0a\x01\x07k12345678\x01", "\x0a\x03\x00k12345678\x00\x01\x7f",
		"\x01\x00\xff",
	} {
		add(false, head, []byte(entry))
	}
	return func(t testing.TB, head, entries []byte) bool {
		on := disktest.New()
		h, err := resume(t, on, putJournal(t, on, filepath.Join(folder, "state-1.entries"), head, entries))
		if err != nil {
			return false
		}
		h.version("tea", "new", 3)
		token := save(t, h)
		again, err := resume(t, on, token)
		if err != nil {
			return false
		}
		if before, after := h.reach(ticks.End), again.reach(ticks.End); !slices.Equal(before, after) {
			t.Fatalf("%q wait, and after another restart %q", before, after)
		}
		return true
	}
}

func packedRows(f *testing.F, add func(bool, []byte, []byte)) func(testing.TB, []byte, []byte) bool {
	table := fuzzing.Table()
	for _, names := range fuzzing.Groups {
		add(true, nil, column.Pack(nil, fuzzing.Rows(f, table, fuzzing.Lines(names...)...).Vectors, 0))
	}
	return func(t testing.TB, _, packed []byte) bool {
		var rest []byte
		vectors := *fuzzing.NewSet(table)
		if !decodes(func() { rest = column.Unpack(vectors, packed) }) {
			return false
		}
		again := column.Pack(nil, vectors, 0)
		column.Unpack(vectors, again)
		if first, second := text.RowJSON(table.Read(), vectors, 0), text.RowJSON(table.Read(), vectors,
			1); first != second || len(again) > len(packed)-len(rest) {
			t.Fatalf("%s in %d bytes is packed again as %s in %d", first, len(packed)-len(rest), second, len(again))
		}
		return true
	}
}

func handovers(_ *testing.F, add func(bool, []byte, []byte)) func(testing.TB, []byte, []byte) bool {
	add(true, []byte(`{"version":1,"digits":0,"read":1,"floor":9,"greatest":-9,"eras":[{"from":0,"lateness":2},`+
		`{"from":2,"lateness":7}]}`), nil)
	return func(t testing.TB, waiting, _ []byte) bool {
		h := newHarness(t, "memory", 64<<20)
		assignment := &group.Assignment{Partitions: []int32{0}}
		if h.takeOver(assignment, group.Positions{0: {Waiting: string(waiting)}}) != nil {
			return false
		}
		h.stream.reader = placeless{}
		h.give(&input{feed: h.stream, progress: h.stream.progressOf(0), partition: flow.Partition{Reader: placeless{}}},
			h.batch("tea", "row", 20, 5, 30, 10))
		h.reach(15)
		fuzzing.Must(t, h.takeOver(assignment, h.Positions()))
		return true
	}
}

func checkpoints(f *testing.F, add func(bool, []byte, []byte)) func(testing.TB, []byte, []byte) bool {
	const folder, content = "/checkpoint", "{}\n{}\n{}\n"
	table, path := fuzzing.Table(), filepath.Join(f.TempDir(), "rows.json")
	put(f, disk.Local, path, []byte(content))
	info, err := os.Stat(path)
	fuzzing.Must(f, err)
	table.Settings[connector.Path.Name] = []string{path}
	spelled, _ := json.Marshal(path) // it is a string
	mark := fmt.Sprintf(`"path":%s,"size":%d,"modified_ns":%d`, spelled, info.Size(), info.ModTime().UnixNano())
	add(true, []byte(`{"id":"a","latest":{"number":2,"epoch":8},"previous":{"number":1,"epoch":7,`+
		`"tokens":{"stream":{"done":JOURNAL,"current":{MARK,"next":2}}}}}`), []byte(`{"path":"gone\\xff","size":1}`))
	add(true, []byte(`{"id":"a","latest":{"number":1,"epoch":7,"tokens":{"stream":{"done":JOURNAL}}}}`),
		[]byte(`{MARK,"xxh3":"0","committed":true,"patches":0}`+"\n"))
	add(false, []byte(`{"latest":{"epoch":7,"tokens":{"stream":{"done":{"name":"../outside"}}}}}`), nil)
	return func(t testing.TB, head, journal []byte) bool {
		on, marked := disktest.New(), func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("MARK"), []byte(mark)) }
		putSealed(t, on, folder+"/checkpoint.json",
			putJournal(t, on, folder+"/stream.files", marked(head), marked(journal)))
		c, err := checkpoint.Open(on, folder)
		if err != nil || c.Last().Epoch != 7 && c.TakeBack() != nil {
			return false
		}
		reading, err := file.Source(table, jsonformat.Input(fuzzing.ByRows[*jsonformat.Reader])).Open(t.Context(),
			flow.Options{})
		fuzzing.Must(t, err)
		defer func() { fuzzing.Must(t, reading.Close()) }()
		if reading.Caps().Resumable.Resume(c, "stream", c.Last().Tokens["stream"]) != nil ||
			!readsAll(t, reading, table) {
			return false
		}
		_, err = reading.Caps().Resumable.Save()
		if names, _ := on.List("/"); len(names) != 1 {
			t.Fatalf("beside the checkpoint are %q", names)
		}
		return err == nil
	}
}

func readsAll(t testing.TB, reading flow.Reader, table *schema.Table) bool {
	result := new(fuzzing.Result)
	for result.Err == nil {
		var split flow.Split
		split, result.Err = reading.Next(t.Context())
		if result.Err == nil {
			result.Add(t, split, table)
		}
	}
	result.CheckCounts(t)
	return result.Err == io.EOF && result.Tally.Rejects == nil
}

// commitRecords takes a summary, which may be empty, and a record on each line.
func commitRecords(_ *testing.F, add func(bool, []byte, []byte)) func(testing.TB, []byte, []byte) bool {
	const root = "/dataset"
	const first = `{"number":1,"mode":"append","checkpoint":"c","epoch":7,"groups":{"t/g":{"0":{"offset":5}}},` +
		`"shape":{"format":"csv","columns":[]},"add":[{"path":"a","bytes":1,"rows":1,"staged":"_s"}]}`
	const second = `{"number":2,"mode":"update","add":[{"path":"_lookupgen/pending/1.patch","staged":"_s","as":"a"},` +
		`{"path":"k=1/b","staged":"_t","foreign":true}],"remove":["k=2/c"]}`
	add(true, nil, []byte(first))
	add(true, []byte(`{"last":`+first+`,"files":{"a":{"path":"a"}},"epochs":{"c":7}}`), []byte(first+"\n"+second))
	add(false, []byte(`{"files":null,"epochs":null,"groups":null}`), []byte(first))
	add(false, []byte(`{"files":{"a":{"path":"../a"}}}`), nil)
	return func(t testing.TB, summary, records []byte) bool {
		on := disktest.New()
		put(t, on, root+"/_s", nil)
		if len(summary) > 0 {
			putSealed(t, on, root+"/_lookupgen/summary.json", summary)
		}
		for i, record := range slices.Collect(bytes.Lines(records)) {
			putSealed(t, on, fmt.Sprintf("%s/_lookupgen/commits/%010d.json", root, i+1), record)
		}
		log := dataset.New(on, root)
		files, err := log.Files()
		for _, file := range files {
			for _, f := range append(file.Patches, file) {
				for _, path := range []string{f.Path, f.Location, f.Staged} {
					if path != "" && !strings.HasPrefix(path+"/", root+"/") {
						t.Fatalf("%+v is outside the dataset", f)
					}
				}
			}
		}
		if err != nil && !errors.As(err, new(tablelog.NoFiles)) {
			return false
		}
		w, err := log.OpenUpdate(tablelog.NewRun(tablelog.ModeUpdate, flow.Options{CheckpointID: "c"}),
			tablelog.Update{})
		if err != nil {
			return false
		}
		defer w.Close()
		return w.Prepare(tablelog.Change{Epoch: 8}) == nil && w.Commit() == nil
	}
}

// patches takes the footer of a patch, and the rest of it.
func patches(f *testing.F, add func(bool, []byte, []byte)) func(testing.TB, []byte, []byte) bool {
	input := parquet.Input(ipc.Schemas{})
	patcher, table := input.Caps().Patcher, fuzzing.Table()
	base := fuzzing.Written(f, parquet.Output(nil), "none", false, "int64", "string", "list")
	for _, names := range [][]string{nil, {"string"}, {"list"}, {"int64", "map"}} {
		changed, patch := fuzzing.Only(table, names...), new(bytes.Buffer)
		edits := &rowedit.Edits{Positions: []int64{1, 2, 3, 4}, Values: *fuzzing.NewSet(changed)}
		if names == nil {
			edits.Positions = []int64{2, 4}
		} else {
			edits.Values = fuzzing.Rows(f, changed, fuzzing.Lines(names...)...).Vectors
		}
		fuzzing.Must(f, patcher.Patch(patch, fuzzing.Object(base), changed.Read(), rowedit.StreamOf(edits)))
		pages, footer := fuzzing.CutParquet(patch.Bytes())
		add(true, footer, pages)
		const positionsOfInt64 = "\x15\x04\x25\x00\x18\x0e_lookupgen_row"
		const positionsOfInt32 = "\x15\x02\x25\x00\x18\x0e_lookupgen_row"
		add(false, bytes.Replace(footer, []byte(positionsOfInt64), []byte(positionsOfInt32), 1), pages)
	}
	return func(t testing.TB, footer, pages []byte) bool {
		patch := fuzzing.JoinParquet(pages, footer)
		read := fuzzing.Read(t, input, fuzzing.Object(base, patch), table)
		read.CheckNoPanic(t)
		if read.Err != nil {
			return false
		}
		copied := new(bytes.Buffer)
		if _, err := patcher.Copy(fuzzing.Object(base, patch), []*format.Copy{{To: copied}}); err != nil {
			return false
		}
		if compacted := fuzzing.Read(t, input, fuzzing.Object(copied.Bytes()), table); !slices.Equal(compacted.Rows,
			read.Rows) {
			t.Fatalf("with the patch it is %s\nand compacted %s", read, compacted)
		}
		return true
	}
}

// pebbleTables takes a manifest, and the one row of its generation.
func pebbleTables(f *testing.F, add func(bool, []byte, []byte)) func(testing.TB, []byte, []byte) bool {
	const generation = "generation-1"
	table, scratch := fuzzing.Table(), f.TempDir()
	for _, names := range [][]string{{"int64", "string", "bytes"}, {"timestamp", "list", "map"}} {
		some, row, columns := fuzzing.Only(table, names...), []byte{}, []string{}
		for i, v := range fuzzing.Rows(f, some, fuzzing.Lines(names...)...).Vectors {
			spelled := new(text.Writer).Spell(v, 0, some.Columns[i].Type)
			row = append(binary.AppendUvarint(row, uint64(len(spelled)+1)), spelled...)
			columns = append(columns, fmt.Sprintf(`{"name":%q,"type":%q}`, some.Columns[i].Name, some.Columns[i].Type))
		}
		add(true, fmt.Appendf(nil, `{"version":1,"generation":%q,"columns":[%s],"key":[%q]}`, generation,
			strings.Join(columns, ","), names[0]), row)
	}
	table.Settings[connector.PebbleFolder.Name] = []string{scratch}
	return func(t testing.TB, manifest, row []byte) bool {
		fuzzing.Must(t, os.RemoveAll(filepath.Join(scratch, generation)))
		fuzzing.Must(t, os.WriteFile(filepath.Join(scratch, "lookupgen.json"), manifest, 0o666))
		db, err := pebble.Open(filepath.Join(scratch, generation), &pebble.Options{
			FS: unsynced{vfs.Default}, Logger: pebbles.Options(0).Logger,
		})
		fuzzing.Must(t, err)
		fuzzing.Must(t, errors.Join(db.Set([]byte("key"), row, pebble.NoSync), db.Close(),
			os.WriteFile(filepath.Join(scratch, generation, "readers.lock"), nil, 0o666)))
		reading, err := pebblestore.Source(table).Open(t.Context(), flow.Options{Memory: memory.NewPool(8 << 20)})
		if err != nil {
			return false
		}
		defer func() { fuzzing.Must(t, reading.Close()) }()
		return readsAll(t, reading, table)
	}
}

// unsynced spares each input the waits for the disk.
type unsynced struct{ vfs.FS }

type unsyncedFile struct{ vfs.File }

func (u unsynced) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	created, err := u.FS.Create(name, category)
	return unsyncedFile{created}, err
}

func (u unsynced) OpenDir(name string) (vfs.File, error) {
	opened, err := u.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return unsyncedFile{opened}, nil
}

func (unsyncedFile) Sync() error     { return nil }
func (unsyncedFile) SyncData() error { return nil }
