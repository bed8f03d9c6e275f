package machine

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"unsafe"
)

// flagsAt returns the kernel's flags of the mapping that has an address.
func flagsAt(t *testing.T, address uintptr) string {
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Skip(err)
	}
	isInside := false
	for line := range strings.Lines(string(mappings)) {
		var from, to uintptr
		if n, _ := fmt.Sscanf(line, "%x-%x", &from, &to); n == 2 {
			isInside = from <= address && address < to
		} else if isInside && strings.HasPrefix(line, "VmFlags:") {
			return line
		}
	}
	return ""
}

func TestTheHeapGrowsIntoTheMemoryThatPrefersHugePages(t *testing.T) {
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip("the kernel has no huge pages")
	}
	PreferHugePages(128 << 20)
	later := make([]byte, 32<<20)
	if flags := flagsAt(t, uintptr(unsafe.Pointer(&later[len(later)/2]))); !strings.Contains(flags, " hg") {
		t.Errorf("a later allocation has %q", flags)
	}
	runtime.KeepAlive(later)
}
