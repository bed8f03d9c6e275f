package dataset

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// CheckNothingPending refuses a folder whose files would be read without the changes that its dataset has pending.
func CheckNothingPending(on disk.FS, folder string) error {
	folder, _ = disk.Abs(folder)
	return refusePending(on, AbovePartitions(folder))
}

// AbovePartitions climbs out of any Hive folders.
func AbovePartitions(folder string) string {
	for isPartition(folder) {
		folder = disk.Dir(folder)
	}
	return folder
}

func refusePending(on disk.FS, folder string) error {
	if !exists(on, disk.Join(folder, commitsFolder)) {
		return nil
	}
	l, err := readLog(on, folder)
	if err == nil &&
		slices.ContainsFunc(slices.Collect(maps.Values(l.Files)), func(f file) bool { return f.As != "" }) {
		return fmt.Errorf("the dataset %s has updates pending, which its files alone do not show; read it whole, "+
			"by a path that ends in /, or run the update's compact", folder)
	}
	return err
}

// hasCommits reports whether a folder is a dataset that a job has written, with or without rows.
func hasCommits(on disk.FS, root string) bool {
	return exists(on, (&log{root: root}).recordPath(1))
}

// CheckNotInside refuses to change a file or a partition behind the back of the dataset or the table that it is in.
func CheckNotInside(on disk.FS, inside string) error {
	folder, err := disk.Abs(inside)
	if err != nil {
		return err
	}
	folder = AbovePartitions(disk.Dir(folder))
	if hasCommits(on, folder) {
		return fmt.Errorf("it is a part of the dataset %s; update that, by a path that ends in /", folder)
	}
	return NewTableGuard(on).Check(inside)
}
