package job

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// rejects collects a run's rejected rows in a temporary file, and appends them to their own at the commit.
type rejects struct {
	table, path string
	most, count int64
	first       flow.Reject

	staged *os.File
	buffer *bufio.Writer
	target *os.File
}

// rejectLine is a line of the rejects file.
type rejectLine struct {
	Table   string      `json:"table"`
	At      string      `json:"at"`
	Reason  flow.Reason `json:"reason"`
	Message string      `json:"message"`
	Row     string      `json:"row"`
	// RowBytes keeps a row that JSON cannot spell, as it is not UTF-8.
	RowBytes []byte `json:"row_base64,omitempty"`
}

func newRejects(table string, settings setting.Values) *rejects {
	return &rejects{table: table, path: setting.RejectsPath.In(settings), most: setting.RejectsMax.In(settings)}
}

func (r *rejects) add(reject flow.Reject) error {
	if r.count++; r.count == 1 {
		r.first = reject
	}
	switch {
	case r.path == "":
		return fmt.Errorf("%s: %s\nTo set such rows aside and go on, pass --rejects FILE, or give the spec rejects", reject.At, reject.Message)
	case r.count > r.most:
		return fmt.Errorf("more than %d rows were rejected; if that is expected, raise --max-rejects\nthe first: %s: %s\nthe last:  %s: %s",
			r.most, r.first.At, r.first.Message, reject.At, reject.Message)
	}
	if err := r.stage(reject); err != nil {
		return fmt.Errorf("writing the rejects: %w", err)
	}
	return nil
}

func (r *rejects) stage(reject flow.Reject) (err error) {
	if r.staged == nil {
		if r.staged, err = os.CreateTemp("", "lookupgen-rejects-"); err != nil {
			return err
		}
		_ = os.Remove(r.staged.Name()) // on Windows, Abort does
		r.buffer = bufio.NewWriter(r.staged)
	}
	line := rejectLine{Table: r.table, At: reject.At, Reason: reject.Reason, Message: reject.Message, Row: reject.Row}
	if !utf8.ValidString(reject.Row) {
		line.RowBytes = []byte(reject.Row)
	}
	encoder := json.NewEncoder(r.buffer)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(line)
}

func (r *rejects) Prepare(context.Context) (err error) {
	if r.path == "" {
		return nil
	}
	if r.staged != nil {
		err = r.buffer.Flush()
	}
	if err == nil {
		err = os.MkdirAll(filepath.Dir(r.path), 0o777)
	}
	if err == nil {
		r.target, err = os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	}
	return err
}

func (r *rejects) Publish(context.Context) error {
	defer r.Abort()
	if r.staged == nil {
		return nil
	}
	info, err := r.target.Stat()
	if err == nil {
		_, err = r.staged.Seek(0, io.SeekStart)
	}
	if err != nil {
		return err
	}
	if _, err = io.Copy(r.target, r.staged); !info.Mode().IsRegular() {
		return err
	} else if err != nil {
		return errors.Join(err, r.target.Truncate(info.Size()))
	}
	return r.target.Sync()
}

func (r *rejects) Abort() (discarded bool) {
	// What mattered was synced, or is being thrown away.
	if r.staged != nil {
		_, _ = r.staged.Close(), os.Remove(r.staged.Name())
	}
	if r.target != nil {
		_ = r.target.Close()
	}
	r.staged, r.target = nil, nil
	return true
}
