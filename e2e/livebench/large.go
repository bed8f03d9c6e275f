package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// measureLarge joins 10M rows to a table whose values take 1,280 MiB, with a tenth of that as --memory and with plenty.
func measureLarge(dir string) error {
	const rows, titleBytes, asked = 1280 << 20 / 160, 160 - 2*8, 10_000_000
	path := filepath.Join(dir, "products.csv")
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	table := bufio.NewWriter(file)
	_, _ = fmt.Fprintln(table, "id,changed,title") // Flush reports a failure.
	for id := range rows {
		_, _ = fmt.Fprintf(table, "%d,0,%0*d\n", id, titleBytes, id)
	}
	binary, err := build(dir, "large", "file: {path: products.csv}")
	if err := errors.Join(err, table.Flush(), file.Close()); err != nil {
		return err
	}
	ids := randomIDs(asked, rows)
	for _, limit := range []string{"128MiB", "8GiB"} {
		var written lineCount
		job := exec.Command(binary, "--quiet", "--memory", limit, "--products.path", path)
		job.Stdin, job.Stdout, job.Stderr = bytes.NewReader(ids), &written, os.Stderr
		started := time.Now()
		if err := job.Start(); err != nil {
			return err
		}
		memory := watchMemory(job.Process)
		if err := job.Wait(); err != nil || written != asked {
			return errors.Join(fmt.Errorf("the job wrote %d rows", written), err)
		}
		fmt.Printf("  --memory %s: %.1f s, %d MiB\n", limit, time.Since(started).Seconds(), slices.Max(memory()))
	}
	return nil
}
