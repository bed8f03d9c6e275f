package job

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format/csv"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
	"github.com/lookupgen/lookupgen/runtime/text"
)

var errBroken = errors.New("the source is broken")

// brokenSource fails its first read, and warns then and as it closes, which it does once mayClose is closed.
type brokenSource struct {
	flow.Source
	warn     func(format string, args ...any)
	mayClose chan struct{}
}

func (s *brokenSource) Open(_ context.Context, options flow.Options) (flow.Reader, error) {
	s.warn = options.Warn
	return brokenReader{s}, nil
}

type brokenReader struct{ *brokenSource }

func (brokenReader) Caps() flow.ReaderCaps { return flow.ReaderCaps{} }

func (s brokenReader) Next(context.Context) (flow.Split, error) {
	s.warn("reading")
	return nil, errBroken
}

func (s brokenReader) Progress() (done, total int64) { return 0, 0 }

func (s brokenReader) Close() error {
	<-s.mayClose
	s.warn("closing")
	return nil
}

func TestWarnIsNotCalledOnceARunHasReturned(t *testing.T) {
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		columns := []schema.Column{
			{Name: "id", Type: schema.Of(schema.Int32)}, {Name: "line", Type: schema.Of(schema.Int32)},
		}
		in := &schema.Table{Name: "in", Columns: columns, Settings: setting.Values{"path": {"in.csv"}}}
		out := &schema.Table{Name: "out", Columns: columns, Settings: setting.Values{"path": {"out.csv"}}}
		source := &brokenSource{Source: file.Source(in, csvLines), mayClose: make(chan struct{})}
		var warnings []string
		job := &Job{
			Name: "broken", Stream: source,
			Outputs: []flow.Output{Write(file.Sink(out, csv.Output(',', func(*lined, *text.Writer, int) {})))},
			Warn:    func(message string) { warnings = append(warnings, message) },
			NewPipeline: func() *flow.Pipeline {
				return flow.Passing(new(flow.Batch), new(lined), func() column.Set { return new(lined) })
			},
		}
		_, err := job.Run(t.Context(), nil)
		close(source.mayClose)
		synctest.Wait()
		if !errors.Is(err, errBroken) || !slices.Equal(warnings, []string{"reading"}) {
			t.Errorf("the error is %v, and the warnings are %q", err, warnings)
		}
	})
}
