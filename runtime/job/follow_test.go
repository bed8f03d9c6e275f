package job

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/csv"
	"github.com/lookupgen/lookupgen/runtime/format/json"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// lined is a row, and the line that it starts on.
type lined struct{ ID, Line column.Fixed[int32] }

func (c *lined) Vectors() []column.Vector { return []column.Vector{&c.ID, &c.Line} }

func decodeLined[R interface {
	Next() bool
	Cell() *text.Cell
}](c *lined, r R) {
	for r.Next() {
		c.ID.Put(text.Int[int32](r.Cell()))
		c.Line.Put(text.Int[int32](r.Cell()))
	}
}

var csvLines, jsonLines = csv.Input(',', decodeLined[*csv.Reader]), json.Input(decodeLined[*json.Reader])

// follower runs a job that follows the file log, in the working directory, with a checkpoint. Time is synctest's.
type follower struct {
	t        *testing.T
	input    format.Input
	warnings []string
	stop     func() error
}

func (f *follower) start(args ...string) {
	columns := []schema.Column{
		{Name: "id", Type: schema.Of(schema.Int32)},
		{Name: "line", Type: schema.Of(schema.Int32), Meta: schema.LineNumber},
	}
	in := &schema.Table{Name: "in", Columns: columns, Settings: setting.Values{"path": {"log"}, "follow": {"true"}}}
	out := &schema.Table{Name: "out", Columns: columns, Settings: setting.Values{"path": {"out/"}, "header": {"false"}}}
	encode := func(c *lined, w *text.Writer, rows int) {
		for i := range rows {
			text.PutInt(w, &c.ID, i)
			text.PutInt(w, &c.Line, i)
			w.EndRow()
		}
	}
	job := &Job{
		Name: "follow", Stream: file.Source(in, f.input),
		Outputs: []flow.Output{Write(file.Sink(out, csv.Output(',', encode)))},
		Warn:    func(message string) { f.warnings = append(f.warnings, message) },
		NewPipeline: func() *flow.Pipeline {
			return flow.Passing(new(flow.Batch), new(lined), func() column.Set { return new(lined) })
		},
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		_, err := job.Run(ctx, append([]string{"--checkpoint", "state", "--commit-interval", "1s"}, args...))
		ended <- err
	}()
	f.stop = func() error {
		cancel()
		return <-ended
	}
	time.Sleep(3 * time.Second)
}

// add appends to the log, and gives the job time to commit.
func (f *follower) add(text string) {
	log, err := os.OpenFile("log", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	must(f.t, err)
	_, err = log.WriteString(text)
	must(f.t, err)
	must(f.t, log.Close())
	time.Sleep(3 * time.Second)
}

func (f *follower) rows() string {
	paths, err := filepath.Glob("out/*.csv")
	must(f.t, err)
	var rows []byte
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(f.t, err)
		rows = append(rows, content...)
	}
	return string(rows)
}

func (f *follower) holds(want string) {
	f.t.Helper()
	if got := f.rows(); got != want {
		f.t.Errorf("the rows are %q, not %q", got, want)
	}
}

func follow(t *testing.T, input format.Input, test func(*follower)) {
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) { test(&follower{t: t, input: input}) })
}

func TestAFileThatGrowsInAnyStepsGivesEachRowOnce(t *testing.T) {
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		return encoded
	}
	plain := func(text string) string { return text }
	for name, c := range map[string]struct {
		input          format.Input
		header, record string
		encode         func(string) string
	}{
		"CSV":           {csvLines, "note,id\n", "é,%d\n", plain},
		"CRLF":          {csvLines, "\ufeffnote,id\r\n", "a,%d\r\n", plain},
		"quoted breaks": {csvLines, "id,note\n", "%d,\"a\n7,\"\"b\n\"\n", plain},
		"UTF-16":        {csvLines, "note,id\n", "é,%d\n", utf16},
		"JSON":          {jsonLines, "", `{"in":{"id":0},"id":%d}` + "\n", plain},
		"JSON and CRLF": {jsonLines, "", `{"id":%d}` + "\r\n", plain},
	} {
		t.Run(name, func(t *testing.T) {
			content, want := c.header, ""
			for id := 12345; id < 12357; id++ {
				want += fmt.Sprintf("%d,%d\n", id, strings.Count(content, "\n")+1)
				content += fmt.Sprintf(c.record, id)
			}
			follow(t, c.input, func(f *follower) {
				random := rand.New(rand.NewPCG(1, 2))
				f.start()
				for rest := c.encode(content); rest != ""; {
					step := min(1+random.IntN(1+random.IntN(12)), len(rest))
					isRestart := random.IntN(6) == 0
					if isRestart {
						must(f.t, f.stop())
					}
					f.add(rest[:step])
					rest = rest[step:]
					if isRestart {
						f.start()
					}
				}
				must(f.t, f.stop())
				f.holds(want)
			})
		})
	}
}

func TestAWholeJSONObjectNeedsNoLineBreak(t *testing.T) {
	follow(t, jsonLines, func(f *follower) {
		f.start()
		f.add(`{"id":1}`)
		f.holds("1,1\n")
		f.add("\n" + `{"id":2}`)
		must(f.t, f.stop())
		f.holds("1,1\n2,2\n")
	})
}

func TestALastLineThatStaysUnendedIsNotLost(t *testing.T) {
	follow(t, csvLines, func(f *follower) {
		f.start()
		f.add("id\n1\n2")
		must(f.t, f.stop())
		f.holds("1,2\n")

		must(f.t, os.Rename("log", "away"))
		f.start()
		if err := f.stop(); err == nil || !strings.Contains(err.Error(), "its last line was never read") {
			f.t.Errorf("without the file: %v", err)
		}

		must(f.t, os.Rename("away", "log"))
		f.start("--in.arrives_whole", "true")
		f.holds("1,2\n2,3\n")
		f.add("3\n")
		if err := f.stop(); err == nil || !strings.Contains(err.Error(), "log has changed") {
			f.t.Errorf("after a line that was taken has grown: %v", err)
		}
		if len(f.warnings) == 0 || !strings.Contains(f.warnings[0], "set arrives_whole") {
			f.t.Errorf("the warnings are %q", f.warnings)
		}
	})
}

func TestAFileThatIsWrittenAgainIsNotReadOn(t *testing.T) {
	for _, content := range []string{"id\n7\n8\n9\n", "id\n"} {
		follow(t, csvLines, func(f *follower) {
			f.start()
			f.add("id\n1\n")
			must(f.t, os.WriteFile("log", []byte(content), 0o666))
			time.Sleep(3 * time.Second)
			if err := f.stop(); err == nil || !strings.Contains(err.Error(), "log has changed") {
				f.t.Errorf("with %q: %v", content, err)
			}
			f.holds("1,2\n")
		})
	}
}

func TestNoEmptyFileIsCommittedWhileTheFirstInputSettles(t *testing.T) {
	follow(t, csvLines, func(f *follower) {
		t := f.t
		must(t, os.WriteFile("log", []byte("id\n7\n"), 0o666))
		must(t, os.Chtimes("log", time.Now(), time.Now()))
		f.start("--commit-interval", "50ms")
		must(t, f.stop())
		f.holds("7,2\n")
		if paths, _ := filepath.Glob("out/*.csv"); len(paths) != 1 {
			t.Errorf("the files are %q", paths)
		}
	})
}
