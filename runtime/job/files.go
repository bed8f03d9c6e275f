package job

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
)

// use is a file that a job reads or writes.
type use struct{ path, by string }

// checkFiles refuses a job that would write over what it reads, write one file twice, or read standard input twice.
func (j *Job) checkFiles(f *flags) error {
	stores := j.stores()
	var read []use
	for _, store := range stores[:len(stores)-1] {
		read = append(read, usesOf(store)...)
	}
	var piped string
	for _, each := range read {
		if each.path == "-" && piped != "" {
			return setting.Misusef("%s and %s would both read standard input", piped, each.by)
		} else if each.path == "-" {
			piped = each.by
		}
	}
	written := append(usesOf(j.Sink), use{setting.RejectsPath.In(j.Rejects), "--rejects"}, use{f.stats, "--stats"})
	if f.checkpoint != "" {
		written = append(written, use{f.checkpoint + "/", "--checkpoint"})
	}
	for i, each := range written {
		if each.path == "-" && each.by[0] == '-' {
			return setting.Misusef("%s takes a file; /dev/stderr is one", each.by)
		}
		for _, other := range append(written[:i:i], read...) {
			switch {
			case each.by == other.by || j.updates() && each.by == "table "+j.Sink.Table().Name && other.by[0] != '-':
			case sameFile(each.path, other.path) || matches(other.path, each.path):
				return setting.Misusef("%s would write %s, which is also a file of %s", each.by, each.path, other.by)
			case isAmong(each.path, other.path) || isAmong(other.path, each.path):
				return setting.Misusef("%s would write %s, which overlaps %s of %s", each.by, each.path, other.path, other.by)
			}
		}
	}
	return nil
}

func usesOf(store flow.Store) (uses []use) {
	for _, path := range flow.FilesOf(store) {
		uses = append(uses, use{path, "table " + store.Table().Name})
	}
	return uses
}

// sameFile reports whether two paths name one regular file, or one that does not exist yet.
func sameFile(a, b string) bool {
	if a == "" || b == "" || a == "-" || b == "-" {
		return false
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	absoluteA, _ := filepath.Abs(a)
	absoluteB, _ := filepath.Abs(b)
	return absoluteA == absoluteB
}

// matches reports whether a glob would find a file once that is written.
func matches(glob, path string) bool {
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(glob))
	inside, err := filepath.Rel(resolved(base), resolved(path))
	if path == "" || path == "-" || setting.IsDataset(path) || !strings.ContainsAny(pattern, "*?[{") || err != nil || !filepath.IsLocal(inside) {
		return false
	}
	found, _ := doublestar.Match(pattern, filepath.ToSlash(inside)) // the source reports a wrong pattern
	return found && !slices.ContainsFunc(strings.Split(filepath.ToSlash(inside), "/"), dataset.IsHidden)
}

// isAmong reports whether path, which may be a glob, would be taken for a file of a folder that ends in a slash.
func isAmong(path, folder string) bool {
	if path == "" || path == "-" || !setting.IsDataset(folder) {
		return false
	}
	inside, err := filepath.Rel(resolved(folder), resolved(path))
	return err == nil && filepath.IsLocal(inside) && (inside == "." || !dataset.IsHidden(strings.Split(filepath.ToSlash(inside), "/")[0]))
}

// resolved returns an absolute path without links, as far as it exists.
func resolved(path string) string {
	path, _ = filepath.Abs(path) // without a working directory nothing can be opened
	if plain, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return plain
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}
