package dataset

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// CheckNothingPending refuses a folder whose files would be read without the changes that its dataset has pending.
func CheckNothingPending(on disk.FS, folder string) error {
	folder, _ = disk.Abs(folder)
	return refusePending(on, AbovePartitions(folder))
}

// AbovePartitions climbs out of any Hive folders.
func AbovePartitions(folder string) string {
	for strings.Contains(filepath.Base(folder), "=") {
		folder = disk.Dir(folder)
	}
	return folder
}

func refusePending(on disk.FS, folder string) error {
	if _, err := on.Stat(disk.Join(folder, commitsFolder)); err != nil {
		return nil //nolint:nilerr // it is no dataset
	}
	l, err := readLog(on, folder)
	if err == nil &&
		slices.ContainsFunc(slices.Collect(maps.Values(l.Files)), func(f File) bool { return f.As != "" }) {
		return fmt.Errorf("the dataset %s has updates pending, which its files alone do not show; read it whole, "+
			"by a path that ends in /, or run the update's compact", folder)
	}
	return err
}

// HasCommits reports whether a folder is a dataset that a job has written, with or without rows.
func HasCommits(on disk.FS, root string) bool {
	_, err := on.Stat((&log{root: root}).recordPath(1))
	return err == nil
}

// CheckNotInside refuses to change a file or a partition behind the back of the dataset or the table that it is in.
func CheckNotInside(on disk.FS, inside string) error {
	folder, err := disk.Abs(inside)
	if err != nil {
		return err
	}
	folder = AbovePartitions(disk.Dir(folder))
	if HasCommits(on, folder) {
		return fmt.Errorf("it is a part of the dataset %s; update that, by a path that ends in /", folder)
	}
	return NewTableGuard(on).Check(inside)
}
