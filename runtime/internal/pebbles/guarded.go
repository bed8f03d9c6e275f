package pebbles

import (
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// guardedFS hides from Pebble the failures at which it would end the process or panic: failed writes of its manifest,
// its markers and its folder. It gives them to fail instead. Pebble never reads those files back while it is open.
//
// A failure to write a file of rows does reach Pebble, which reports it as a background error.
type guardedFS struct {
	vfs.FS
	fail func(error)
}

func (g guardedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := g.FS.Create(name, category)
	if strings.HasSuffix(name, ".sst") {
		return file, err
	}
	if err != nil {
		g.fail(err)
		return vfs.NewMem().Create("discarded", category)
	}
	return guardedFile{file, g.fail}, nil
}

func (g guardedFS) OpenDir(name string) (vfs.File, error) {
	folder, err := g.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return guardedFile{folder, g.fail}, nil
}

// Remove is guarded as Pebble removes its old marker when it writes a new one.
func (g guardedFS) Remove(name string) error {
	err := g.FS.Remove(name)
	if err != nil && strings.HasPrefix(g.PathBase(name), "marker.") {
		g.fail(err)
		return nil
	}
	return err
}

func (g guardedFS) Unwrap() vfs.FS { return g.FS }

type guardedFile struct {
	vfs.File
	fail func(error)
}

func (f guardedFile) absorb(err error) error {
	if err != nil {
		f.fail(err)
	}
	return nil
}

func (f guardedFile) Write(p []byte) (int, error) {
	_, err := f.File.Write(p)
	return len(p), f.absorb(err)
}

func (f guardedFile) Sync() error     { return f.absorb(f.File.Sync()) }
func (f guardedFile) SyncData() error { return f.absorb(f.File.SyncData()) }
func (f guardedFile) Close() error    { return f.absorb(f.File.Close()) }

func (f guardedFile) SyncTo(length int64) (fullSync bool, err error) {
	fullSync, err = f.File.SyncTo(length)
	return fullSync, f.absorb(err)
}
