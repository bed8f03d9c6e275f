package dataset

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// Unrecorded is the Bytes and Rows of a file that another tool wrote.
const Unrecorded = -1

// List returns the files of a dataset as of its last commit, and those that other tools put there, in the order of their paths.
// A file that has Staged may still be there, and not at its Path.
func List(on disk.FS, root string) ([]File, error) {
	l, others, err := open(on, root)
	if err != nil {
		return nil, err
	}
	for _, f := range l.Last.Add {
		l.Files[f.Path] = f
	}
	for _, other := range others {
		l.Files[other] = File{Path: other, Bytes: Unrecorded, Rows: Unrecorded}
	}
	return slices.SortedFunc(maps.Values(l.Files), func(a, b File) int { return strings.Compare(a.Path, b.Path) }), nil
}

// open returns a dataset's log, and the data files that no record names.
func open(on disk.FS, root string) (l *log, others []string, err error) {
	if err := refuseTable(on, root); err != nil {
		return nil, nil, err
	}
	// The files are listed first: one that a commit publishes meanwhile is then in the log, and one that it removes is gone or in its record.
	found, err := walk(on, root, "", 0)
	if err == nil {
		l, err = readLog(on, root)
	}
	if err != nil {
		return nil, nil, err
	}
	removed := slices.Sorted(slices.Values(l.Last.Remove))
	for _, name := range found {
		_, isLive := l.Files[name]
		if _, isRemoved := slices.BinarySearch(removed, name); isLive || isRemoved {
			continue
		}
		if _, err := on.Stat(l.path(name)); err == nil {
			others = append(others, name)
		} else if !disk.IsMissing(err) {
			return nil, nil, err
		}
	}
	return l, others, nil
}

// IsHidden reports whether readers pass over a file or folder of this name, as Spark does.
func IsHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

func walk(on disk.FS, root, inside string, depth int) (files []string, err error) {
	const deepest = 64
	folder := filepath.Join(root, inside)
	if depth > deepest {
		return nil, fmt.Errorf("%s is over %d folders deep; does a link lead in a circle?", folder, deepest)
	}
	names, err := on.List(folder)
	if depth > 0 && disk.IsMissing(err) {
		return nil, nil
	}
	for _, name := range names {
		if IsHidden(name) || err != nil {
			continue
		}
		var more []string
		switch info, failure := on.Stat(filepath.Join(folder, name)); {
		case failure != nil:
			err = disk.UnlessMissing(failure)
		case info.IsDir():
			more, err = walk(on, root, path.Join(inside, name), depth+1)
		default:
			more = []string{path.Join(inside, name)}
		}
		files = append(files, more...)
	}
	return files, err
}

var tableMarkers = map[string]string{"_delta_log": "Delta Lake", ".hoodie": "Hudi", "_spark_metadata": "Spark's streaming sink"}

// refuseTable refuses a folder whose own log says which of its files count.
func refuseTable(on disk.FS, folder string) error {
	owner := ""
	for marker, name := range tableMarkers {
		if _, err := on.Stat(filepath.Join(folder, marker)); err == nil {
			owner = name
		}
	}
	names, _ := on.List(filepath.Join(folder, "metadata")) // most folders have none
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, ".metadata.json") }) {
		owner = "Iceberg"
	}
	if owner != "" {
		return fmt.Errorf("%s belongs to %s, whose own log says which of its files count", folder, owner)
	}
	return nil
}

// HasCommits reports whether a folder is a dataset that a job has written, with or without rows.
func HasCommits(on disk.FS, root string) bool {
	_, err := on.Stat((&log{root: root}).recordPath(1))
	return err == nil
}
