package cli

import (
	"fmt"
	"io"
	"runtime"

	"github.com/lookupgen/lookupgen/internal/release"
)

func (c *Command) printVersion(to io.Writer) {
	_, _ = fmt.Fprintf(to, "%s %s, built by lookupgen %s %s %s/%s\n",
		c.Name, c.Digest, release.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
