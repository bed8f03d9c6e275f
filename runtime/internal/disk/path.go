package disk

import (
	"path"
	"path/filepath"
	"strings"
)

// Scheme starts the paths of a Remote. The functions below work as in package filepath, but keep it.
const Scheme = "s3://"

// Join joins the parts of a path.
func Join(first string, more ...string) string {
	if rest, isURL := strings.CutPrefix(first, Scheme); isURL {
		return Scheme + path.Join(rest, filepath.ToSlash(path.Join(more...)))
	}
	return filepath.Join(append([]string{first}, more...)...)
}

// Clean returns the shortest spelling of a path.
func Clean(name string) string {
	if strings.HasPrefix(name, Scheme) {
		return Join(name)
	}
	return filepath.Clean(name)
}

// Dir returns the folder of a path, which for a bucket is itself.
func Dir(name string) string {
	rest, isURL := strings.CutPrefix(name, Scheme)
	if !isURL {
		return filepath.Dir(name)
	} else if !strings.Contains(rest, "/") {
		return name
	}
	return Scheme + path.Dir(rest)
}

// Abs returns a path that does not depend on the working directory.
func Abs(name string) (string, error) {
	if strings.HasPrefix(name, Scheme) {
		return Join(name), nil
	}
	return filepath.Abs(name)
}
