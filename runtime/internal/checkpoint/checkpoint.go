// Package checkpoint keeps, in a folder, how far a job has come.
//
// A commit is recorded here first and in the outputs second, and one output decides: the record
// holds the new commit and the one before it, and a restart asks that output which of them it has.
package checkpoint

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	random "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

const (
	// formatVersion rises with any change to the record, or to what its participants keep.
	formatVersion = 3
	recordName    = "checkpoint.json"
	lockName      = "checkpoint.lock"
)

// Commit is what the parts of a job need in order to go on after one.
type Commit struct {
	// Number counts commits from 1.
	Number uint64 `json:"number"`
	// Epoch is what the deciding output stores. It is random, so that a commit which was taken back is not taken for
	// the one made in its place.
	Epoch  uint64                     `json:"epoch"`
	Tokens map[string]json.RawMessage `json:"tokens,omitempty"`
}

type record struct {
	ID       string `json:"id"`
	Latest   Commit `json:"latest"`
	Previous Commit `json:"previous"`
	// IsConfirmed is set if the deciding output is known to have got Latest.
	IsConfirmed bool `json:"confirmed,omitempty"`
}

// Checkpoint is an open folder, which no other job can open.
type Checkpoint struct {
	Disk   disk.FS
	Folder string
	// Name is the folder that messages name. It differs from Folder in a copy.
	Name   string
	isCopy bool
	record record
	lock   io.Closer
}

// Open makes the checkpoint if there is none. It holds rows of the inputs, so only its owner may read it.
func Open(on disk.FS, folder string) (_ *Checkpoint, err error) {
	// The folders above it may hold the output too, so they get the usual mode.
	if err := on.MkdirAll(disk.Dir(disk.Clean(folder))); err != nil {
		return nil, err
	}
	on = disk.Private(on)
	c := &Checkpoint{Disk: on, Folder: folder, Name: folder}
	if err = disk.MakeFolder(on, folder); err == nil {
		err = c.checkFolder()
	}
	if err != nil {
		return nil, err
	}
	if c.lock, err = takeLock(on, folder); err != nil {
		return nil, err
	}
	if err = disk.ReadSealed(on, c.Path(recordName), formatVersion, &c.record); disk.IsMissing(err) {
		c.record.ID = strings.ToLower(rand.Text()[:16])
		err = c.write(c.record)
	} else if err == nil {
		err = on.SyncFolder(folder) // the last run may have died before it could
	}
	if err == nil {
		err = c.makePrivate()
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func takeLock(on disk.FS, folder string) (io.Closer, error) {
	lock, err := on.TryLock(filepath.Join(folder, lockName))
	if errors.Is(err, disk.ErrLocked) {
		return nil, errors.New("another job is using it")
	}
	return lock, err
}

// checkFolder refuses to start afresh among other files, which may be a checkpoint that has lost its record.
func (c *Checkpoint) checkFolder() error {
	names, err := c.Disk.List(c.Folder)
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return strings.HasPrefix(name, "checkpoint.") || belongsToSystem(name)
	})
	if len(others) > 0 && !slices.Contains(names, recordName) {
		return fmt.Errorf(
			"it holds %s and no %s, so it is damaged or is not a checkpoint; a new one needs an empty folder",
			others[0], recordName)
	}
	return err
}

// makePrivate withdraws others' access to files that were copied here, or stored under a looser mode.
func (c *Checkpoint) makePrivate() error {
	names, err := c.Disk.List(c.Folder)
	if err != nil {
		return err
	}
	for _, name := range slices.DeleteFunc(names, belongsToSystem) {
		if err := disk.MakePrivate(c.Disk, c.Path(name)); err != nil {
			return err
		}
	}
	return nil
}

// belongsToSystem reports whether a name in the folder belongs to the system, as those on a mounted volume may.
func belongsToSystem(name string) bool { return name[0] == '.' || name == "lost+found" }

// Path returns the path of a file in the folder.
func (c *Checkpoint) Path(name string) string { return filepath.Join(c.Folder, name) }

// ID tells this checkpoint from all others. Sinks store it with each epoch.
func (c *Checkpoint) ID() string { return c.record.ID }

// Last returns the last commit.
func (c *Checkpoint) Last() Commit { return c.record.Latest }

// Previous returns the commit before the last.
func (c *Checkpoint) Previous() Commit { return c.record.Previous }

// TakeBack makes the previous commit the last, as the output that decides never got the last. That is recorded at once,
// because the participants will write over what the last refers to.
func (c *Checkpoint) TakeBack() error {
	return c.write(record{ID: c.record.ID, Latest: c.record.Previous, Previous: c.record.Previous, IsConfirmed: true})
}

// Confirm records that the deciding output has got the last commit.
func (c *Checkpoint) Confirm() error {
	confirmed := c.record
	confirmed.IsConfirmed = true
	return c.write(confirmed)
}

// IsConfirmed reports whether the deciding output is known to have got the last commit.
func (c *Checkpoint) IsConfirmed() bool { return c.record.IsConfirmed }

// NewEpoch returns an epoch for a commit. It is never 0, and a float holds it.
func NewEpoch() uint64 { return 1 + random.Uint64N(1<<52) }

// Record makes a commit the last. The files that its tokens refer to must be synced, but not their names.
func (c *Checkpoint) Record(epoch uint64, tokens map[string]json.RawMessage) error {
	if err := c.Disk.SyncFolder(c.Folder); err != nil {
		return err
	}
	latest := Commit{c.record.Latest.Number + 1, epoch, tokens}
	return c.write(record{ID: c.record.ID, Latest: latest, Previous: c.record.Latest})
}

func (c *Checkpoint) write(r record) error {
	encoded, err := disk.Seal(formatVersion, r)
	if err == nil {
		err = disk.Replace(c.Disk, c.Path(recordName), c.Path("checkpoint.tmp"), encoded)
	}
	if err == nil {
		c.record = r
	}
	return err
}

// Close lets another job open it.
func (c *Checkpoint) Close() error {
	err := c.lock.Close()
	if c.isCopy {
		return errors.Join(err, os.RemoveAll(c.Folder))
	}
	return err
}
