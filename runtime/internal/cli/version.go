package cli

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"strings"

	"github.com/lookupgen/lookupgen/internal/release"
)

func (c *Command) printVersion(to io.Writer) {
	_, _ = fmt.Fprintf(to, "%s %s, built by lookupgen %s %s %s/%s\n",
		c.Name, digestOf(c.Code), release.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// digestOf stands for a spec by its code, so that the spec's comments and layout do not count. Nor does the package's
// name, which is in each package clause and throughout the API, or how a checkout has ended the lines.
func digestOf(code fs.FS) string {
	hash := sha256.New()
	// Embedded files can always be read.
	names, _ := fs.Glob(code, "*")
	for _, name := range names {
		content, _ := fs.ReadFile(code, name)
		for line := range strings.Lines(string(content)) {
			if name != "api.gen.go" && !strings.HasPrefix(line, "package ") {
				hash.Write([]byte(strings.TrimRight(line, "\r\n") + "\n"))
			}
		}
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}
