package dataset

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/hive"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// A table of Delta Lake and its like has a log that says which of its files count. The others hold rows that were
// removed or never committed, so no part of it is read or written as plain files.

// tableMarkers has the owner of a folder that holds a folder of one of these names.
var tableMarkers = map[string]string{
	"_delta_log": "Delta Lake", ".hoodie": "Hudi", "_spark_metadata": "Spark's streaming sink",
}

// Iceberg's folder has an everyday name, so it counts only if a file in it is named as Iceberg names its metadata or a
// manifest.
const icebergFolder = "metadata"

const uuid = `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`

var icebergFile = regexp.MustCompile(`^((v\d+|\d{5,}-` + uuid + `)(\.gz)?\.metadata\.json(\.gz)?|(snap-[-\d]+-` + uuid +
	`|` + uuid + `-m\d+)\.avro)$`)

func belongsTo(folder, owner string) error {
	return fmt.Errorf("%s belongs to %s, whose own log says which of its files count", folder, owner)
}

// ownerOf returns whose table a folder is the root of, or nothing.
func ownerOf(on disk.FS, folder string) (string, error) {
	for marker, owner := range tableMarkers {
		name := disk.Join(folder, marker)
		if disk.IsRemote(on) {
			name += "/" // which spares the request for an object of that name
		}
		_, err := on.Stat(name)
		if err == nil {
			return owner, nil
		}
		if !disk.IsMissing(err) {
			return "", err
		}
	}
	list := on.List
	if remote := on.Remote(); remote != nil {
		list = remote.ListFirst
	}
	names, _ := list(disk.Join(folder, icebergFolder)) // most folders have none
	if slices.ContainsFunc(names, icebergFile.MatchString) {
		return "Iceberg", nil
	}
	return "", nil
}

// tableOfLog returns the table whose log has the file or folder at a path with slashes. The owner is empty if there is
// none.
func tableOfLog(name string) (root, owner string) {
	start := 0
	for part := range strings.SplitSeq(name, "/") {
		end := start + len(part)
		if marked, isMarker := tableMarkers[part]; isMarker {
			return name[:start], marked
		}
		if part == icebergFolder && end < len(name) && icebergFile.MatchString(name[end+1:]) {
			return name[:start], "Iceberg"
		}
		start = end + 1
	}
	return "", ""
}

// refuseLog refuses a dataset in whose listing a name is of a table's log, unless that table is in a folder which is
// passed over.
func refuseLog(root, name string) error {
	table, owner := tableOfLog(name)
	if owner == "" || slices.ContainsFunc(strings.Split(table, "/"), hive.IsHidden) {
		return nil
	}
	return belongsTo(disk.Join(root, table), owner)
}

// TableGuard refuses the paths that are inside a table. It asks about each folder once, and is not safe for concurrent
// use.
type TableGuard struct {
	on disk.FS
	// owners has the owner of each folder that has been asked about. It is empty for most.
	owners map[string]string
	// listed is a prefix. A listing has shown the owners of all the folders that start with it.
	listed string
	// passed has the folders whose files are in no table.
	passed map[string]bool
}

// NewTableGuard returns a guard that knows no folder yet.
func NewTableGuard(on disk.FS) *TableGuard {
	return &TableGuard{on: on, owners: map[string]string{}, passed: map[string]bool{}}
}

// Learn takes what a Remote's Walk returned, so that no folder under its prefix is asked about.
func (g *TableGuard) Learn(prefix string, names []string) {
	g.listed = prefix
	for _, name := range names {
		if table, owner := tableOfLog(prefix + name); owner != "" {
			g.owners[disk.Clean(table)] = owner
		}
	}
}

// Check refuses a file or a folder that is inside a table, as it is named or where its links lead. It need not exist.
func (g *TableGuard) Check(name string) error {
	name, err := disk.Abs(name)
	if err != nil {
		return err
	}
	err = g.climb(name)
	if err != nil || disk.IsRemote(g.on) {
		return err
	}
	return g.climb(withoutLinks(name))
}

// CheckSibling is Check for one of many files. Once a folder has passed with one of them, it passes with all that are
// no links.
func (g *TableGuard) CheckSibling(name string) error {
	folder := disk.Dir(name)
	if g.passed[folder] && !g.isLink(name) {
		return nil
	}
	err := g.Check(name)
	g.passed[folder] = err == nil && !hive.IsHidden(filepath.Base(name))
	return err
}

func (g *TableGuard) isLink(name string) bool {
	if disk.IsRemote(g.on) {
		return false
	}
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// withoutLinks resolves as much of an absolute path as exists.
func withoutLinks(name string) string {
	plain, err := filepath.EvalSymlinks(name)
	if err == nil {
		return plain
	}
	if name == filepath.Dir(name) {
		return name
	}
	return filepath.Join(withoutLinks(filepath.Dir(name)), filepath.Base(name))
}

// climb checks the folders above a path. A table's log, and what is in its hidden folders, are not among its files.
func (g *TableGuard) climb(name string) error {
	for ; name != disk.Dir(name); name = disk.Dir(name) {
		folder := disk.Dir(name)
		owner, err := g.owner(folder)
		if err != nil && disk.IsRemote(g.on) {
			// A bucket that withholds this folder, or is down, does the same with the folders above.
			return nil //nolint:nilerr // as explained
		}
		base := path.Base(filepath.ToSlash(name))
		if owner != "" && !hive.IsHidden(base) && base != icebergFolder {
			return belongsTo(folder, owner)
		}
	}
	return nil
}

// owner returns an error only the first time. After that, a folder that cannot be read is nobody's.
func (g *TableGuard) owner(folder string) (string, error) {
	owner, isKnown := g.owners[folder]
	if isKnown || g.listed != "" && strings.HasPrefix(folder+"/", g.listed) {
		return owner, nil
	}
	owner, err := ownerOf(g.on, folder)
	g.owners[folder] = owner
	return owner, err
}
