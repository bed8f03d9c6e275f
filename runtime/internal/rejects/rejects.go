// Package rejects keeps the rows that a job sets aside, and commits them together with its output.
package rejects

import (
	"bufio"
	"cmp"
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

// Log collects a run's rejected rows in a staged file, and appends them to the rejects file at each commit. If they go
// to a table, it only gathers them for that. It is not safe for concurrent use.
type Log struct {
	table, path string
	most, count int64
	first       flow.Reject
	// hasMessages is set if the rows are a topic's.
	hasMessages bool
	// into names the table that takes the rejects, if any. pending has those that it has yet to get, in pendingBytes.
	into         string
	pending      []record
	pendingBytes int
	// onlyCopy names the table that the job both reads and overwrites, if any. A rejected row would be gone from it.
	onlyCopy string
	// onlyCounts is set in a dry run, which keeps no reject.
	onlyCounts bool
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

// NewLog returns the log for the rows of a table. hasMessages says whether that is a topic.
func NewLog(table string, hasMessages bool, settings setting.Values, on disk.FS) *Log {
	return &Log{
		disk: on, table: table, hasMessages: hasMessages,
		path: setting.RejectsPath.In(settings), most: setting.RejectsMax.In(settings),
	}
}

// Into has the log, which has no file, gather the rejects for a table.
func (l *Log) Into(table string) { l.into = table }

// OnlyCount has the log count the rejects against its limit, and keep none. It fails if its file could not be made.
func (l *Log) OnlyCount() error {
	l.onlyCounts = true
	if l.path == "" {
		return nil
	}
	_, err := l.disk.Stat(l.path)
	return disk.UnlessMissing(err)
}

// Place returns the path of the rejects file, or the name of their table, or "" if there is neither.
func (l *Log) Place() string { return cmp.Or(l.path, l.into) }

// Count returns how many rows have been rejected.
func (l *Log) Count() int64 { return l.count }

// First returns the first of them.
func (l *Log) First() flow.Reject { return l.first }

// Forbid makes the first reject fail the job, because the job overwrites the table that has the only copy of the row.
func (l *Log) Forbid(table string) { l.onlyCopy = table }

// Room returns how many more rejects are tolerated.
func (l *Log) Room() int64 {
	if l.Place() == "" || l.onlyCopy != "" {
		return 0
	}
	return l.most - (l.count - l.dropped)
}

// KeepCount notes that the rejects so far belong to work that is committed.
func (l *Log) KeepCount() { l.settled = l.count }

// Discard drops what is staged. The rejects since KeepCount no longer count towards the limit.
func (l *Log) Discard() {
	l.closeFiles()
	l.dropPending()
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
	case l.Place() == "":
		return fmt.Errorf("%s: %s\nTo set such rows aside and go on, pass --rejects FILE, or give the spec rejects",
			reject.At, reject.Message)
	case l.Room() < 0:
		return fmt.Errorf("more than %d rows were rejected; if that is expected, raise --max-rejects\n"+
			"the first: %s: %s\nthe last:  %s: %s",
			l.most, l.first.At, l.first.Message, reject.At, reject.Message)
	case l.onlyCounts:
		return nil
	case l.into != "":
		l.pending = append(l.pending, l.recordOf(reject))
		l.pendingBytes += len(reject.Row) + len(reject.Message)
		return nil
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
	encoder := json.NewEncoder(l.buffer)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(l.recordOf(reject).line(utf8.ValidString))
}

func failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing the rejects: %w", err)
}
