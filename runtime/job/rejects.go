package job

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

// rejects collects a run's rejected rows in a staged file, and appends them to their own at each commit.
type rejects struct {
	table, path string
	most, count int64
	first       flow.Reject
	// onlyCopy names the table that the job both reads and overwrites, if any. A rejected row would be gone from it.
	onlyCopy string
	// settled is the count at the last commit. dropped are those of work that was lost, which will be rejected again.
	settled, dropped int64

	disk       disk.FS
	checkpoint *checkpoint.Checkpoint // nil if there is none
	// staged holds those of this commit, and is nil if there are none. With a checkpoint it is a file of that.
	staged staging
	buffer *bufio.Writer
	// target is nil unless the rejects go to a file, and it is open.
	target disk.File
	token  rejectsToken
}

// staging is a file of the checkpoint, or a disk.Buffer.
type staging interface {
	io.WriteCloser
	io.ReaderAt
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

func newRejects(table string, settings setting.Values, on disk.FS) *rejects {
	return &rejects{
		disk: on, table: table, path: setting.RejectsPath.In(settings), most: setting.RejectsMax.In(settings),
	}
}

// room returns how many more are tolerated.
func (r *rejects) room() int64 {
	if r.path == "" {
		return 0
	}
	return r.most - (r.count - r.dropped)
}

func (r *rejects) forgetUncommitted() { r.dropped, r.settled = r.dropped+r.count-r.settled, r.count }

func (r *rejects) add(reject flow.Reject) error {
	r.count++
	if r.count == 1 {
		r.first = reject
	}
	switch {
	case r.onlyCopy != "":
		return fmt.Errorf(
			"%s: %s\nThe job overwrites %s, which it also reads, so a rejected row would be lost; nothing was changed",
			reject.At, reject.Message, r.onlyCopy)
	case r.path == "":
		return fmt.Errorf("%s: %s\nTo set such rows aside and go on, pass --rejects FILE, or give the spec rejects",
			reject.At, reject.Message)
	case r.room() < 0:
		return fmt.Errorf("more than %d rows were rejected; if that is expected, raise --max-rejects\n"+
			"the first: %s: %s\nthe last:  %s: %s",
			r.most, r.first.At, r.first.Message, reject.At, reject.Message)
	}
	return ofRejects(r.stage(reject))
}

// newStaging keeps many rejects beside their file, where there must be room for them anyway.
func (r *rejects) newStaging() (staging, error) {
	if r.checkpoint != nil {
		return disk.Create(r.checkpoint.Disk, r.stagedPath(r.checkpoint.Last().Number+1))
	}
	info, err := r.disk.Stat(r.path)
	if disk.IsStream(r.path) || err == nil && !info.Mode().IsRegular() {
		return new(disk.Buffer), nil
	}
	folder := filepath.Dir(r.path)
	return &disk.Buffer{Folder: folder}, r.disk.MkdirAll(folder)
}

func (r *rejects) stage(reject flow.Reject) error {
	if r.staged == nil {
		staged, err := r.newStaging()
		if err != nil {
			return err
		}
		r.staged, r.buffer = staged, bufio.NewWriter(staged)
	}
	line := rejectLine{Table: r.table, At: reject.At, Reason: reject.Reason, Message: reject.Message, Row: reject.Row}
	if !utf8.ValidString(reject.Row) {
		line.RowBytes = []byte(reject.Row)
	}
	encoder := json.NewEncoder(r.buffer)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(line)
}

func ofRejects(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing the rejects: %w", err)
}
