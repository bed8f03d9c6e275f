// Package rejects keeps the rows that a job sets aside, and commits them together with its output.
package rejects

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// Log collects a run's rejected rows in a staged file, and appends them to the rejects file at each commit. It is not
// safe for concurrent use.
type Log struct {
	table, path string
	most, count int64
	first       flow.Reject
	// onlyCopy names the table that the job both reads and overwrites, if any. A rejected row would be gone from it.
	onlyCopy string
	// settled is the count at the last commit. dropped counts the rejects of work that was lost, which come again.
	settled, dropped int64

	disk       disk.FS
	checkpoint *checkpoint.Checkpoint // nil if there is none
	// staged holds this commit's rejects, and is nil if there are none. If there is a checkpoint it is a file there.
	staged staging
	buffer *bufio.Writer
	// target is nil unless the rejects go to a file, and it is open.
	target disk.File
	token  token
}

// staging is a file of the checkpoint, or a disk.Buffer.
type staging interface {
	io.WriteCloser
	io.ReaderAt
}

// line is a line of the rejects file.
type line struct {
	Table   string      `json:"table"`
	At      string      `json:"at"`
	Reason  flow.Reason `json:"reason"`
	Message string      `json:"message"`
	Row     string      `json:"row"`
	// RowBytes keeps a row that JSON cannot spell, as it is not UTF-8.
	RowBytes []byte `json:"row_base64,omitempty"`
}

// NewLog returns the log for the rows of a table.
func NewLog(table string, settings setting.Values, on disk.FS) *Log {
	return &Log{
		disk: on, table: table, path: setting.RejectsPath.In(settings), most: setting.RejectsMax.In(settings),
	}
}

// Path returns the path of the rejects file, or "" if there is none.
func (l *Log) Path() string { return l.path }

// Count returns how many rows have been rejected.
func (l *Log) Count() int64 { return l.count }

// First returns the first of them.
func (l *Log) First() flow.Reject { return l.first }

// Forbid makes the first reject fail the job, because the job overwrites the table that has the only copy of the row.
func (l *Log) Forbid(table string) { l.onlyCopy = table }

// Room returns how many more rejects are tolerated.
func (l *Log) Room() int64 {
	if l.path == "" || l.onlyCopy != "" {
		return 0
	}
	return l.most - (l.count - l.dropped)
}

// KeepCount notes that the rejects so far belong to work that is committed.
func (l *Log) KeepCount() { l.settled = l.count }

// Discard drops what is staged. The rejects since KeepCount no longer count towards the limit.
func (l *Log) Discard() {
	l.closeFiles()
	l.dropped += l.count - l.settled
	l.KeepCount()
}

// Add stages a reject, or returns the error that ends the job if there is no room for it.
func (l *Log) Add(reject flow.Reject) error {
	l.count++
	if l.count == 1 {
		l.first = reject
	}
	switch {
	case l.onlyCopy != "":
		return fmt.Errorf(
			"%s: %s\nThe job overwrites %s, which it also reads, so a rejected row would be lost; nothing was changed",
			reject.At, reject.Message, l.onlyCopy)
	case l.path == "":
		return fmt.Errorf("%s: %s\nTo set such rows aside and go on, pass --rejects FILE, or give the spec rejects",
			reject.At, reject.Message)
	case l.Room() < 0:
		return fmt.Errorf("more than %d rows were rejected; if that is expected, raise --max-rejects\n"+
			"the first: %s: %s\nthe last:  %s: %s",
			l.most, l.first.At, l.first.Message, reject.At, reject.Message)
	}
	return failed(l.stage(reject))
}

// newStaging keeps many rejects beside their file, where there must be room for them anyway.
func (l *Log) newStaging() (staging, error) {
	if l.checkpoint != nil {
		return disk.Create(l.checkpoint.Disk, l.stagedPath(l.checkpoint.Last().Number+1))
	}
	info, err := l.disk.Stat(l.path)
	if disk.IsStream(l.path) || err == nil && !info.Mode().IsRegular() {
		return new(disk.Buffer), nil
	}
	folder := filepath.Dir(l.path)
	return &disk.Buffer{Folder: folder}, l.disk.MkdirAll(folder)
}

func (l *Log) stage(reject flow.Reject) error {
	if l.staged == nil {
		staged, err := l.newStaging()
		if err != nil {
			return err
		}
		l.staged, l.buffer = staged, bufio.NewWriter(staged)
	}
	entry := line{Table: l.table, At: reject.At, Reason: reject.Reason, Message: reject.Message, Row: reject.Row}
	if !utf8.ValidString(reject.Row) {
		entry.RowBytes = []byte(reject.Row)
	}
	encoder := json.NewEncoder(l.buffer)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(entry)
}

func failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing the rejects: %w", err)
}
