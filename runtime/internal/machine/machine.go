// Package machine is what a job knows of the memory and the cores that it runs on.
package machine

import (
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/pbnjay/memory"
)

// Memory returns the least of the machine's memory, the container's and GOMEMLIMIT, in bytes.
func Memory() int64 {
	least := debug.SetMemoryLimit(-1)
	if total := memory.TotalMemory(); total > 0 && total < math.MaxInt64 {
		least = min(least, int64(total))
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path) // absent outside Linux, and "max" without a limit
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			least = min(least, limit)
		}
	}
	return least
}
