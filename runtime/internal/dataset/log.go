// Package dataset keeps the commit records of a folder of plain files.
//
// A commit stages its files, creates the next numbered record if nobody else has, and then publishes:
// it moves the files into place and removes those that it replaces. Whoever writes a record first
// finishes publishing the one before it, so only the last can be unpublished.
package dataset

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

const (
	// formatVersion rises with any change to a record or to the summary. What has no positions of a group is written as
	// plainVersion. Version 2 added those positions, and version 3 their flow.TopicInfo.
	formatVersion, plainVersion = 3, 1
	ownFolder                   = "_lookupgen"
	commitsFolder               = ownFolder + "/commits"
	stagingFolder               = ownFolder + "/staging"
	pendingFolder               = ownFolder + "/pending"
	// The summary is the state after some record. It spares a reader the records up to that.
	summaryPath  = ownFolder + "/summary.json"
	summaryEvery = 100
)

// Shape is what the files of a dataset have in common.
type Shape struct {
	Format string `json:"format"`
	// Columns are each a name and a type, as a spec spells them.
	Columns     []string `json:"columns"`
	PartitionBy []string `json:"partition_by,omitempty"`
}

func (s Shape) String() string {
	text := fmt.Sprintf("%s files of (%s)", s.Format, strings.Join(s.Columns, ", "))
	if len(s.PartitionBy) > 0 {
		text += " partitioned by " + strings.Join(s.PartitionBy, ", ")
	}
	return text
}

// File is a data file. Its paths have slashes, and start at the dataset's folder.
type File struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	Rows  int64  `json:"rows"`
	// Staged is where it is until it is published.
	Staged string `json:"staged,omitempty"`
	// As is set for a file that is pending, and is kept out of other readers' sight: the path of the file that it is
	// rows of, or a patch to.
	As string `json:"as,omitempty"`
	// Foreign is set if it replaces a file of another tool. Once it is published it is that tool's again, and no record
	// names it.
	Foreign bool `json:"foreign,omitempty"`
}

// Logical returns the path of the plain file that it is, or belongs to.
func (f File) Logical() string { return cmp.Or(f.As, f.Path) }

type record struct {
	Number uint64 `json:"number"`
	Mode   string `json:"mode"`
	// Checkpoint and Epoch are the commit's id, if it has one.
	Checkpoint string `json:"checkpoint,omitempty"`
	Epoch      uint64 `json:"epoch,omitempty"`
	// Groups has the positions that it moves, if a copy of a job in a group made it.
	Groups groups   `json:"groups,omitempty"`
	Shape  Shape    `json:"shape"`
	Add    []File   `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

// state is a dataset after a record.
type state struct {
	Last   record            `json:"last"`
	Files  map[string]File   `json:"files"`
	Epochs map[string]uint64 `json:"epochs"`
	Groups groups            `json:"groups,omitempty"`
}

// log is the state of a dataset as far as its records were read.
type log struct {
	disk disk.FS
	root string
	state
}

func (l *log) path(inside string) string { return disk.Join(l.root, filepath.FromSlash(inside)) }

func (l *log) recordPath(number uint64) string {
	return l.path(fmt.Sprintf("%s/%010d.json", commitsFolder, number))
}

func readLog(on disk.FS, root string) (*log, error) {
	l := &log{on, root, state{Files: map[string]File{}, Epochs: map[string]uint64{}, Groups: groups{}}}
	names, err := on.List(l.path(commitsFolder))
	if err = disk.UnlessMissing(err); err == nil {
		err = disk.UnlessMissing(disk.ReadSealed(on, l.path(summaryPath), formatVersion, &l.state))
	}
	if err == nil {
		err = l.checkSummary()
	}
	if err == nil {
		_, err = l.catchUp()
	}
	for _, name := range names {
		if number, _ := strconv.ParseUint(strings.TrimSuffix(name, ".json"), 10, 64); err == nil &&
			number > l.Last.Number {
			err = fmt.Errorf("the commit record %s is missing", l.recordPath(l.Last.Number+1))
		}
	}
	return l, err
}

// checkSummary refuses one with null for a map, or a file that is not as apply leaves it.
func (l *log) checkSummary() error {
	isSound, paths := l.Files != nil && l.Epochs != nil && l.Groups != nil, []string{}
	for path, f := range l.Files {
		isSound, paths = isSound && f.Path == path && f.Staged == "", append(paths, path, f.Logical())
	}
	if !isSound {
		return disk.Damaged(l.path(summaryPath))
	}
	return l.checkPaths(l.path(summaryPath), &l.Last, paths)
}

// catchUp applies the records that are new, and returns them.
func (l *log) catchUp() (news []record, err error) {
	for {
		var r record
		path := l.recordPath(l.Last.Number + 1)
		if err = disk.ReadSealed(l.disk, path, formatVersion, &r); err != nil {
			return news, cmp.Or(disk.UnlessMissing(err), l.forgetIfPublished())
		}
		if err = l.checkPaths(path, &r, nil); err != nil || r.Number != l.Last.Number+1 {
			return nil, disk.Damaged(path)
		}
		l.apply(r)
		news = append(news, r)
	}
}

// isUpdate reports whether a commit may name the files of other tools.
func (r record) isUpdate() bool { return r.Mode == Update || r.Mode == Compact }

func (l *log) publishedPath() string {
	return l.path(fmt.Sprintf("%s/%010d.published", commitsFolder, l.Last.Number))
}

// forgetIfPublished makes sure that what another tool has since put under a name of the last record is left alone.
func (l *log) forgetIfPublished() error {
	if !l.Last.isUpdate() {
		return nil
	}
	_, err := l.disk.Stat(l.publishedPath())
	if err == nil {
		l.Last.Add, l.Last.Remove = nil, nil
	}
	return disk.UnlessMissing(err)
}

// checkPaths keeps a record from naming a file outside the dataset.
func (l *log) checkPaths(source string, r *record, paths []string) error {
	for _, f := range r.Add {
		paths = append(paths, f.Path, f.Staged, f.Logical())
	}
	if slices.ContainsFunc(append(paths, r.Remove...), func(path string) bool { return !filepath.IsLocal(path) }) {
		return disk.Damaged(source)
	}
	return nil
}

func (l *log) apply(r record) {
	for _, path := range r.Remove {
		delete(l.Files, path)
	}
	for _, f := range r.Add {
		f.Staged = ""
		if !f.Foreign {
			l.Files[f.Path] = f
		}
	}
	l.Groups.add(r.Groups)
	l.Last = r
	if r.Checkpoint != "" {
		l.Epochs[r.Checkpoint] = r.Epoch
	}
}
