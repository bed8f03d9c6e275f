package redis

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/redis/rueidis"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Sink returns a table that is written. No column of its key is NULL.
func Sink(table *schema.Table) flow.Sink { return &sink{store: newStore(table)} }

// sink stages a commit's commands in a scratch file, so that a run which fails has sent none.
// They can be sent again without harm, as each sets what it sets outright.
type sink struct {
	*store
	warn    func(string, ...any)
	client  rueidis.Client
	speller text.Writer

	staged  *disk.Scratch
	buffer  *bufio.Writer
	encoder *gob.Encoder
	// pipeline is the commands that are still to be staged. Each has its key second.
	pipeline [][]string
}

const commandsInPipeline = 4096

func (*sink) Settings() []*setting.Setting {
	return []*setting.Setting{setting.RedisURL.Setting, setting.RedisWrite.Setting, setting.Timeout.Setting, setting.RetryFor.Setting}
}

func (*sink) Terms() flow.Terms { return flow.Terms{Forgets: true} }

func (s *sink) Open(ctx context.Context, options flow.Options) (_ uint64, err error) {
	s.warn = options.Warn
	if err = s.reconnect(ctx); err == nil {
		s.staged, err = disk.NewScratch("")
	}
	if err == nil {
		err = s.rewind()
	}
	return 0, endpoint.Writing(s.table, err)
}

func (s *sink) reconnect(ctx context.Context) error {
	return endpoint.Timed(ctx, s.table, func(ctx context.Context) error {
		client, err := s.connect(ctx)
		if err == nil {
			s.client = client
		}
		return err
	})
}

func (s *sink) rewind() error {
	s.buffer = bufio.NewWriter(io.NewOffsetWriter(s.staged, 0))
	s.encoder = gob.NewEncoder(s.buffer)
	return s.staged.Truncate(0)
}

func (s *sink) Append(_ context.Context, rows *flow.Rows) (err error) {
	defer rows.Release()
	columns := s.table.Read()
	var inKey []int
	for _, name := range s.template.Columns {
		inKey = append(inKey, slices.IndexFunc(columns, func(c *schema.Column) bool { return c.Name == name }))
	}
	stored := make([]*schema.Column, len(columns))
	for i, c := range columns {
		stored[i] = &schema.Column{Name: c.Path()[0], Type: c.Type}
	}
	for row := 0; row < rows.Len && err == nil; row++ {
		key := []byte(s.template.Texts[0])
		for n, i := range inKey {
			key = append(append(key, s.speller.Spell(rows.Vectors[i], row, columns[i].Type)...), s.template.Texts[n+1]...)
		}
		if s.isJSON {
			s.pipeline = append(s.pipeline, []string{"SET", value.View(key), text.RowJSON(stored, rows.Vectors, row)})
		} else {
			s.addHash(value.View(key), stored, rows, row)
		}
		if len(s.pipeline) >= commandsInPipeline {
			err = s.stage()
		}
	}
	return endpoint.Writing(s.table, err)
}

// addHash sets the fields that have values, the key's among them, and removes those that are NULL.
func (s *sink) addHash(key string, columns []*schema.Column, rows *flow.Rows, row int) {
	set, remove := []string{"HSET", key}, []string{"HDEL", key}
	for i, c := range columns {
		if rows.Vectors[i].IsNull(row) {
			remove = append(remove, c.Name)
		} else {
			set = append(set, c.Name, strings.Clone(s.speller.Spell(rows.Vectors[i], row, c.Type)))
		}
	}
	if s.pipeline = append(s.pipeline, set); len(remove) > 2 {
		s.pipeline = append(s.pipeline, remove)
	}
}

func (s *sink) stage() error {
	err := s.encoder.Encode(s.pipeline)
	s.pipeline = s.pipeline[:0]
	return err
}

func (s *sink) Prepare(context.Context, uint64) error {
	err := s.stage()
	if err == nil {
		err = s.buffer.Flush()
	}
	return endpoint.Writing(s.table, err)
}

func (s *sink) Commit(ctx context.Context) error {
	for decoder := gob.NewDecoder(io.NewSectionReader(s.staged, 0, 1<<62)); ; {
		var pipeline [][]string
		err := decoder.Decode(&pipeline)
		if err == io.EOF {
			return endpoint.Writing(s.table, s.rewind())
		}
		if err == nil {
			err = endpoint.Retry(ctx, s.table, s.warn, func(again bool) error { return s.send(ctx, pipeline, again) })
		}
		if err != nil {
			return endpoint.Writing(s.table, fmt.Errorf("%w\nOther rows may have been written; once this is mended, the job can be run again", err))
		}
	}
}

func (s *sink) send(ctx context.Context, pipeline [][]string, afresh bool) error {
	if afresh {
		s.client.Close()
		if err := s.reconnect(ctx); err != nil {
			return err
		}
	}
	commands := make([]rueidis.Completed, len(pipeline))
	for i, words := range pipeline {
		commands[i] = s.client.B().Arbitrary(words[0]).Keys(words[1]).Args(words[2:]...).Build()
	}
	return endpoint.Timed(ctx, s.table, func(ctx context.Context) error {
		for i, reply := range s.client.DoMulti(ctx, commands...) {
			if err := reply.Error(); err != nil {
				return s.failure(fmt.Errorf("the key %s: %w", value.Excerpt(pipeline[i][1]), err), err)
			}
		}
		return nil
	})
}

func (s *sink) Close() {
	if s.client != nil {
		s.client.Close()
	}
	if s.staged != nil {
		_ = s.staged.Close() // nothing in it is needed
	}
}
