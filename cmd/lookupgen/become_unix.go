//go:build unix

package main

import (
	"os"
	"syscall"
)

// become replaces this process with a job, so that the job gets the signals and sets the exit status.
func become(binary string, args []string) error {
	return syscall.Exec(binary, append([]string{binary}, args...), os.Environ())
}
