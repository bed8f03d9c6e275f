//go:build !unix

package main

import (
	"os"
	"os/exec"
)

// execJob runs a job, and exits with its status.
func execJob(binary string, args []string) error {
	job := exec.Command(binary, args...)
	job.Stdin, job.Stdout, job.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := job.Run()
	if job.ProcessState != nil {
		os.Exit(job.ProcessState.ExitCode())
	}
	return err
}
