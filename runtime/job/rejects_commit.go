package job

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// rejectsToken says where the rejects of a commit go. They are there once their staged file is gone.
type rejectsToken struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
}

// stagedPath alternates between two names, as only the last commit's and the next one's can be needed.
func (r *rejects) stagedPath(number uint64) string {
	return r.checkpoint.Path(fmt.Sprintf("rejects-%d.jsonl", number%2))
}

// restore finishes the last commit.
func (r *rejects) restore(saved *rejectsToken) (err error) {
	number := r.checkpoint.Last().Number
	if saved != nil {
		var staged disk.File
		if staged, err = r.disk.OpenFile(r.stagedPath(number), os.O_RDONLY); err == nil {
			r.staged, r.token = staged, *saved
			err = r.publish()
		} else {
			err = disk.UnlessMissing(err)
		}
	}
	return errors.Join(err, disk.UnlessMissing(r.disk.Remove(r.stagedPath(number+1))))
}

// prepare returns nil if the commit has no rejects. It makes their file all the same, so that a wrong path fails first.
func (r *rejects) prepare() (_ *rejectsToken, err error) {
	if r.path == "" || r.staged == nil && r.token.Path != "" {
		return nil, nil
	}
	if r.token.Path, err = filepath.Abs(r.path); err == nil && !disk.IsStream(r.path) {
		r.token.Offset, _, err = r.openTarget()
	}
	if r.staged == nil || err != nil {
		return nil, err
	}
	err = r.buffer.Flush()
	if file, isDurable := r.staged.(disk.File); isDurable && err == nil {
		err = file.Sync()
	}
	return &r.token, err
}

// openTarget opens the file afresh for each commit, as it may be rotated.
func (r *rejects) openTarget() (size int64, regular bool, err error) {
	if r.target == nil {
		if err = r.disk.MkdirAll(filepath.Dir(r.token.Path)); err == nil {
			r.target, err = r.disk.OpenFile(r.token.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
		}
	}
	if err != nil {
		return 0, false, err
	}
	info, err := r.target.Stat()
	if err != nil {
		return 0, false, err
	}
	return info.Size(), info.Mode().IsRegular(), nil
}

// publish appends the staged rejects, and removes them.
func (r *rejects) publish() error {
	if r.staged == nil {
		r.close()
		return nil
	}
	appendStaged := r.appendToFile
	if disk.IsStream(r.token.Path) {
		appendStaged = r.appendToStream
	}
	err := appendStaged()
	r.close()
	if err != nil || r.checkpoint == nil {
		return err
	}
	return r.disk.Remove(r.stagedPath(r.checkpoint.Last().Number))
}

func (r *rejects) appendToStream() error {
	stream, err := disk.OpenStream(r.token.Path)
	if err != nil {
		return err
	}
	_, err = io.Copy(stream, io.NewSectionReader(r.staged, 0, math.MaxInt64))
	return errors.Join(err, stream.Close())
}

// appendToFile appends whatever of the staged rejects is not at their offset already.
func (r *rejects) appendToFile() error {
	size, regular, err := r.openTarget()
	var done int64
	if err == nil && regular && r.checkpoint != nil && size > r.token.Offset {
		done, err = r.alreadyThere()
	}
	if err != nil {
		return err
	}
	if _, err = io.Copy(r.target, io.NewSectionReader(r.staged, done, math.MaxInt64)); err != nil && regular {
		return errors.Join(err, r.target.Truncate(size))
	}
	if err == nil && regular {
		err = errors.Join(r.target.Sync(), disk.MakeFolder(r.disk, filepath.Dir(r.token.Path)),
			r.disk.SyncFolder(filepath.Dir(r.token.Path)))
	}
	return err
}

// alreadyThere returns how much of the staged rejects a run that died had appended, or 0 if something else is in their
// place.
func (r *rejects) alreadyThere() (n int64, err error) {
	target, err := r.disk.OpenFile(r.token.Path, os.O_RDONLY)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	there := bufio.NewReader(io.NewSectionReader(target, r.token.Offset, math.MaxInt64))
	for staged := bufio.NewReader(io.NewSectionReader(r.staged, 0, math.MaxInt64)); ; n++ {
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

// close drops errors: what mattered was synced, or is being thrown away.
func (r *rejects) close() {
	for _, file := range []io.Closer{r.staged, r.target} {
		if file != nil {
			_ = file.Close()
		}
	}
	r.staged, r.target = nil, nil
}
