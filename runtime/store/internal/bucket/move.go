package bucket

import (
	"errors"
	"io/fs"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// Link implements disk.FS. It is what commits, so it is one request, of a kind that the server has been seen to refuse.
func (f *FS) Link(from, to string) error { return f.link(from, to, protection{}) }

func (f *FS) link(from, to string, with protection) error {
	content, err := disk.ReadFile(f, from)
	put := func(name string) error {
		u := f.begin(locate(name), with)
		u.buffer = content
		return u.Publish(false)
	}
	if err == nil && !f.honoursConditions.Load() {
		if err = put(from); err == nil {
			return errors.New("the server ignores If-None-Match, without which two commits could overwrite each other")
		} else if errors.Is(err, fs.ErrExist) {
			err = nil
			f.honoursConditions.Store(true)
		}
	}
	if err != nil {
		return err
	}
	return put(to)
}

// Rename implements disk.FS. It looks at the destination first, so that if two jobs move one file, the slower cannot
// undo what has come after.
func (f *FS) Rename(from, to string) error {
	for tries := 1; ; tries++ {
		seen, err := f.head(locate(to))
		if disk.UnlessMissing(err) != nil {
			return err
		} else if err = f.Replace(from, to, seen); !errors.Is(err, fs.ErrExist) || tries == 10 {
			return err
		}
	}
}

// Replace implements disk.Remote.
func (f *FS) Replace(from, to string, seen fs.FileInfo) error {
	known, _ := seen.(*info)
	if err := f.copy(from, to, known); err != nil {
		return err
	}
	return f.Remove(from)
}

// copy goes by way of an upload, as not every server heeds the conditions of a plain copy. seen is nil if there must be
// nothing at to.
func (f *FS) copy(from, to string, seen *info) error {
	source, err := f.head(locate(from))
	if err != nil {
		return err
	}
	var kept protection
	if source.isProtected {
		if kept, err = f.protectionOf(source); err != nil {
			return err
		}
	}
	u := f.begin(locate(to), kept)
	defer u.Discard()
	u.stamp = source.stamp
	u.spliced = span{&object{fs: f, info: source}, 0, source.size}
	return u.publish(unchanged(seen))
}
