//go:build unix

package main

import (
	"os"
	"syscall"
)

// become replaces this process with a job, which so gets its signals and gives its exit status.
func become(binary string, args []string) error {
	return syscall.Exec(binary, append([]string{binary}, args...), os.Environ())
}
