package rejects

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// token says where the rejects of a commit go. They are there once their staged file is gone.
type token struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
}

// stagedPath alternates between two names, as only the last commit's and the next one's can be needed.
func (l *Log) stagedPath(number uint64) string {
	return l.checkpoint.Path(fmt.Sprintf("rejects-%d.jsonl", number%2))
}

// Name implements commit.Participant.
func (*Log) Name() string { return "rejects" }

// Restore finishes the last commit, and removes what was staged for the next.
func (l *Log) Restore(from *checkpoint.Checkpoint, encoded []byte) (err error) {
	l.checkpoint = from
	var saved *token
	if encoded != nil {
		if err := json.Unmarshal(encoded, &saved); err != nil {
			return err
		}
	}
	number := l.checkpoint.Last().Number
	if saved != nil {
		var staged disk.File
		if staged, err = l.disk.OpenFile(l.stagedPath(number), os.O_RDONLY); err == nil {
			l.staged, l.token = staged, *saved
			err = l.publish()
		} else {
			err = disk.UnlessMissing(err)
		}
	}
	return errors.Join(err, disk.UnlessMissing(l.disk.Remove(l.stagedPath(number+1))))
}

// Prepare returns no token if the commit has no rejects. It makes their file all the same, so that a wrong path fails
// before the output is committed.
func (l *Log) Prepare(context.Context, uint64) (any, error) {
	if err := l.prepare(); err != nil || l.staged == nil {
		return nil, failed(err)
	}
	return l.token, nil
}

func (l *Log) prepare() (err error) {
	if l.path == "" || l.staged == nil && l.token.Path != "" {
		return nil
	}
	if l.token.Path, err = filepath.Abs(l.path); err == nil && !disk.IsStream(l.path) {
		l.token.Offset, _, err = l.openTarget()
	}
	if l.staged == nil || err != nil {
		return err
	}
	err = l.buffer.Flush()
	if file, isDurable := l.staged.(disk.File); isDurable && err == nil {
		err = file.Sync()
	}
	return err
}

// openTarget opens the file afresh for each commit, as it may be rotated.
func (l *Log) openTarget() (size int64, regular bool, err error) {
	if l.target == nil {
		if err = l.disk.MkdirAll(filepath.Dir(l.token.Path)); err == nil {
			l.target, err = l.disk.OpenFile(l.token.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
		}
	}
	if err != nil {
		return 0, false, err
	}
	info, err := l.target.Stat()
	if err != nil {
		return 0, false, err
	}
	return info.Size(), info.Mode().IsRegular(), nil
}

// Publish appends the staged rejects to their file, and removes them.
func (l *Log) Publish(context.Context) error { return failed(l.publish()) }

func (l *Log) publish() error {
	if l.staged == nil {
		l.closeFiles()
		return nil
	}
	appendStaged := l.appendToFile
	if disk.IsStream(l.token.Path) {
		appendStaged = l.appendToStream
	}
	err := appendStaged()
	l.closeFiles()
	if err != nil || l.checkpoint == nil {
		return err
	}
	return l.disk.Remove(l.stagedPath(l.checkpoint.Last().Number))
}

func (l *Log) appendToStream() error {
	stream, err := disk.OpenStream(l.token.Path)
	if err != nil {
		return err
	}
	_, err = io.Copy(stream, io.NewSectionReader(l.staged, 0, math.MaxInt64))
	return errors.Join(err, stream.Close())
}

// appendToFile appends whatever of the staged rejects is not at their offset already.
func (l *Log) appendToFile() error {
	size, regular, err := l.openTarget()
	var done int64
	if err == nil && regular && l.checkpoint != nil && size > l.token.Offset {
		done, err = l.alreadyThere()
	}
	if err != nil {
		return err
	}
	if _, err = io.Copy(l.target, io.NewSectionReader(l.staged, done, math.MaxInt64)); err != nil && regular {
		return errors.Join(err, l.target.Truncate(size))
	}
	if err == nil && regular {
		err = errors.Join(l.target.Sync(), disk.MakeFolder(l.disk, filepath.Dir(l.token.Path)),
			l.disk.SyncFolder(filepath.Dir(l.token.Path)))
	}
	return err
}

// alreadyThere returns how much of the staged rejects a run that died had appended, or 0 if something else is in their
// place.
func (l *Log) alreadyThere() (n int64, err error) {
	target, err := l.disk.OpenFile(l.token.Path, os.O_RDONLY)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	there := bufio.NewReader(io.NewSectionReader(target, l.token.Offset, math.MaxInt64))
	for staged := bufio.NewReader(io.NewSectionReader(l.staged, 0, math.MaxInt64)); ; n++ {
		want, err := staged.ReadByte()
		var got byte
		if err == nil {
			got, err = there.ReadByte()
		}
		if err == io.EOF {
			return n, nil
		} else if err != nil || got != want {
			return 0, err
		}
	}
}

// closeFiles drops errors: what mattered was synced, or is being thrown away.
func (l *Log) closeFiles() {
	for _, file := range []io.Closer{l.staged, l.target} {
		if file != nil {
			_ = file.Close()
		}
	}
	l.staged, l.target = nil, nil
}
