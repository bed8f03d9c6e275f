//go:build unix

package main

import (
	"os"
	"syscall"
)

// execJob replaces this process with a job, so that the job gets the signals and sets the exit status.
func execJob(binary string, args []string) error {
	return syscall.Exec(binary, append([]string{binary}, args...), os.Environ())
}
