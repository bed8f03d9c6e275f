package spec

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// The limits of include. maxTotalBytes is for the spec and its included files together.
const (
	maxIncludeDepth = 32
	maxIncluded     = 1000
	maxTotalBytes   = 16 << 20
)

// file is the spec, or a file that it includes.
type file struct {
	name string
	// folder is where the file really is, so that what it names does not depend on the way that it was reached.
	folder string
	// info is nil if the spec is not in a file.
	info fs.FileInfo
	// includedAt is the item of include that reached it first. The spec itself has none.
	includedAt Text
}

func fileAt(name string) *file {
	f := &file{name: name, folder: filepath.Dir(name)}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		f.folder = filepath.Dir(resolved)
	}
	f.info, _ = os.Stat(name) // a spec that has no file cannot be included again
	return f
}

func (f *file) isIncluded() bool { return f.includedAt.Given() }

func (f *file) isSame(other *file) bool { return f.info != nil && os.SameFile(f.info, other.info) }

// definition is an entry of tables, params or functions, which has not been read yet.
type definition struct {
	entry
	in *file
}

// library gathers the definitions of a spec and of the files that it includes.
type library struct {
	tables, params, functions []definition
	// defined has the first place of each name.
	defined map[definedName]Text
	// reached has the included files. open has the spec, and the files on the way to the one that is being read.
	reached, open []*file
	// isIncomplete is set if a file could not be read, so that any name may be defined there.
	isIncomplete bool
	// isOverLimit is set once the files are too many or too large, after which no other is tried.
	isOverLimit bool
}

type definedName struct{ kind, name string }

// sharedKeys returns the handlers of the keys that a file gives to whoever includes it. The items of include are added
// to included, and are to be followed once the file's own definitions are known.
func (r *reader) sharedKeys(in *file, included *[]Text) keys {
	define := func(kind string, into *[]definition) func(Text, *yaml.Node) {
		return func(key Text, value *yaml.Node) {
			entries, _ := r.entries(value, key.Value)
			for _, e := range entries {
				if r.claim(kind, e.key) {
					*into = append(*into, definition{e, in})
				}
			}
		}
	}
	return keys{
		"tables":    define("table", &r.library.tables),
		"params":    define("parameter", &r.library.params),
		"functions": define("function", &r.library.functions),
		"include":   func(_ Text, value *yaml.Node) { *included = r.texts(value, "an item of include", r.text) },
		"version": func(key Text, value *yaml.Node) {
			if version := r.text(value, key.Value); version.Given() && version.Value != "1" {
				r.Add(version.Pos, "this lookupgen reads version 1 of the spec, not %s", version.Value)
			}
		},
	}
}

// claim reports whether a name is defined for the first time. Otherwise it adds a mistake at each of the two places.
func (r *reader) claim(kind string, name Text) bool {
	id := definedName{kind, name.Value}
	if kind == "function" {
		id.name = strings.ToLower(id.name)
	}
	first, isTaken := r.library.defined[id]
	if !isTaken {
		r.library.defined[id] = name
		return true
	}
	r.Add(first.Pos, "%s %q is defined twice: here, and at %s", kind, first.Value, r.Place(name.Pos))
	r.Add(name.Pos, "%s %q is defined twice: at %s, and here", kind, name.Value, r.Place(first.Pos))
	return false
}

// includeAll follows the items of a file's include.
func (r *reader) includeAll(in *file, paths []Text) {
	l := &r.library
	l.open = append(l.open, in)
	for _, path := range paths {
		if !l.isOverLimit && !r.include(in, path) {
			l.isIncomplete = true
		}
	}
	l.open = l.open[:len(l.open)-1]
}

// include reports whether the definitions of the file at a path are known afterwards.
func (r *reader) include(from *file, path Text) bool {
	l := &r.library
	f, err := findIncluded(from.folder, path.Value)
	if err != nil {
		r.Add(path.Pos, "cannot include %q: %v", path.Value, err)
		return false
	}
	f.includedAt = path
	switch start := slices.IndexFunc(l.open, f.isSame); {
	case start >= 0:
		r.reportCycle(l.open[start:], path)
		return true
	case slices.ContainsFunc(l.reached, f.isSame):
		return true
	case len(l.open) > maxIncludeDepth:
		r.Add(path.Pos, "includes nest more deeply here than the limit of %d", maxIncludeDepth)
	case len(l.reached) == maxIncluded:
		r.Add(path.Pos, "the spec includes more files than the limit of %d", maxIncluded)
	case f.info.Size() <= maxBytes && r.bytes+int(f.info.Size()) > maxTotalBytes:
		r.Add(path.Pos, "with this file, the spec and its includes are larger than the limit of %d MiB",
			maxTotalBytes>>20)
	default:
		l.reached = append(l.reached, f)
		return r.readIncluded(f)
	}
	l.isOverLimit = true
	return false
}

// findIncluded returns the file that a path names from a folder.
func findIncluded(folder, path string) (*file, error) {
	if strings.Contains(path, "${") {
		return nil, errors.New("it is read with the spec, so its path cannot come from the environment or a parameter")
	}
	if strings.HasPrefix(path, "~/") {
		return nil, errors.New("only a shell knows ~; write the path from this file's folder")
	}
	if _, err := setting.LocalPath(path); err != nil {
		return nil, err
	}
	if !filepath.IsAbs(path) {
		// Join would drop a link that .. follows, and so name another file than the system does.
		path = folder + string(filepath.Separator) + path
	}
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is no file " + filepath.Clean(path))
	} else if err != nil {
		return nil, err
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a plain file")
	}
	return &file{name: resolved, folder: filepath.Dir(resolved), info: info}, nil
}

// reportCycle adds a mistake at each include of a cycle. closing leads from the last of its files back to the first.
func (r *reader) reportCycle(cycle []*file, closing Text) {
	var names []string
	places := []Text{closing}
	for i, f := range cycle {
		names = append(names, f.name)
		if i > 0 {
			places = append(places, f.includedAt)
		}
	}
	for _, place := range places {
		r.Add(place.Pos, "this include is part of a cycle: %s -> %s", strings.Join(names, " -> "), names[0])
	}
}

// readIncluded reports whether a file could be read as a map.
func (r *reader) readIncluded(f *file) bool {
	opened, err := os.Open(f.name)
	var source string
	if err == nil {
		source, err = readSource(opened)
		_ = opened.Close() // it was only read
	}
	if err != nil {
		r.Add(f.includedAt.Pos, "cannot include %q: %v", f.includedAt.Value, err)
		return false
	}
	root := r.document("included file", source, r.AddFile(f.name, source))
	if root == nil {
		return false
	}
	var included []Text
	known := r.sharedKeys(f, &included)
	// A whole spec may be included for its tables. In any other file, the keys of a job are a slip.
	for key := range r.jobKeys(new(Spec)) {
		known[key] = func(key Text, _ *yaml.Node) {
			if key.Value != "name" && key.Value != "description" && !hasKey(root, "name") {
				r.Warn(key.Pos, "%s has no effect: include takes only tables, params and functions", key.Value)
			}
		}
	}
	isMap := r.fields(withoutExtensions(root), "an included file", known) != nil
	r.includeAll(f, included)
	return isMap
}

// define reads the definitions that have been gathered. job is the spec's own keys.
func (r *reader) define(s *Spec, job *yaml.Node, stores []string) {
	l := &r.library
	for _, d := range l.tables {
		table := r.table(d.entry, stores)
		table.IsIncluded = d.in.isIncluded()
		s.Tables = append(s.Tables, table)
	}
	for _, d := range l.params {
		param := r.param(d.entry)
		param.IsIncluded = d.in.isIncluded()
		s.Params = append(s.Params, param)
	}
	called := l.calledBy(job)
	for _, d := range l.functions {
		f := Function{Name: d.key, Path: r.text(d.value, "function "+strconv.Quote(d.key.Value))}
		if d.in.isIncluded() {
			f.Folder = d.in.folder
		}
		if !d.in.isIncluded() || called[strings.ToLower(f.Name.Value)] {
			s.Functions = append(s.Functions, f)
		}
	}
}

var callOfName = regexp.MustCompile(`(\w+)"?\s*\(`)

// calledBy returns, in lower case, every name that a job or a table that it names may call. Finding a function takes
// Go and the function's source, so that must be known before any expression is compiled.
func (l *library) calledBy(job *yaml.Node) map[string]bool {
	called, named := map[string]bool{}, map[string]bool{}
	if !slices.ContainsFunc(l.functions, func(d definition) bool { return d.in.isIncluded() }) {
		return called
	}
	noteCalls := func(text string) {
		for _, match := range callOfName.FindAllStringSubmatch(text, -1) {
			called[strings.ToLower(match[1])] = true
		}
	}
	for pair := range slices.Chunk(job.Content, 2) {
		if !slices.Contains([]string{"tables", "profiles", "tests", "description"}, pair[0].Value) {
			eachScalar(pair[1], func(text string) {
				named[text] = true
				noteCalls(text)
			})
		}
	}
	for _, d := range l.tables {
		if !d.in.isIncluded() || named[d.key.Value] {
			eachScalar(d.value, noteCalls)
		}
	}
	return called
}

func eachScalar(n *yaml.Node, visit func(string)) {
	n = resolve(n)
	if n.Kind == yaml.ScalarNode {
		visit(n.Value)
	}
	for _, child := range n.Content {
		eachScalar(child, visit)
	}
}

// withoutExtensions returns the root of a file less its keys that start with x-.
func withoutExtensions(root *yaml.Node) *yaml.Node {
	root = resolve(root)
	if root.Kind != yaml.MappingNode {
		return root
	}
	trimmed := *root
	trimmed.Content = nil
	for pair := range slices.Chunk(root.Content, 2) {
		if !strings.HasPrefix(pair[0].Value, "x-") {
			trimmed.Content = append(trimmed.Content, pair...)
		}
	}
	return &trimmed
}
