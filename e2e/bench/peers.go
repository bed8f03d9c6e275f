package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// peer is another way to do a job.
type peer struct {
	name string
	run  func() (time.Duration, error)
}

func (b *bench) duck(query string, flags ...string) (string, error) {
	printed, err := b.command(slices.Concat([]string{filepath.Join(b.bin, "duck")}, flags, []string{query})...).Output()
	return string(printed), err
}

// duckDB returns the peer that runs a query, which writes to a file or a folder whose name starts with peer.
func (b *bench) duckDB(query string, flags ...string) peer {
	return peer{"DuckDB", func() (time.Duration, error) {
		if err := b.remove("peer*"); err != nil {
			return 0, err
		}
		started := time.Now()
		_, err := b.duck(query, flags...)
		return time.Since(started), err
	}}
}

//go:embed in_polars.py
var polarsScript string

// polars returns the peer that runs a workload of in_polars.py.
func (b *bench) polars(workload string) peer {
	return peer{"Polars", func() (time.Duration, error) {
		if err := b.remove("polars*"); err != nil {
			return 0, err
		}
		python := filepath.Join(b.bin, "polars", "bin", "python")
		printed, err := b.command(python, "-c", polarsScript, workload).Output()
		if err != nil {
			return 0, fmt.Errorf("running Polars: %w", err)
		}
		seconds, err := strconv.ParseFloat(strings.TrimSpace(string(printed)), 64)
		return time.Duration(seconds * float64(time.Second)), err
	}}
}

// remove removes the outputs of an earlier run, so that nobody is timed while they are freed.
func (b *bench) remove(pattern string) (err error) {
	paths, _ := filepath.Glob(filepath.Join(b.out, pattern)) // the patterns are valid
	for _, path := range paths {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

// sameAsPeers checks that the job's rows and those of Polars are DuckDB's. theirs follows the name of each peer.
func (b *bench) sameAsPeers(ours, theirs string) error {
	want, err := b.digest(b.out + "/peer" + theirs)
	for _, path := range []string{b.out + "/" + ours, b.out + "/polars" + theirs} {
		if err == nil {
			err = b.hasDigest(path, want)
		}
	}
	return err
}

func (b *bench) hasDigest(path, want string) error {
	got, err := b.digest(path)
	if err == nil && got != want {
		err = fmt.Errorf("the rows of %s differ from DuckDB's: count and digest %q, not %q", path, got, want)
	}
	return err
}

func (b *bench) digest(path string) (string, error) {
	const query = "select count(*), sum(hash(t::varchar)) from %s t"
	if strings.HasSuffix(path, ".arrow") {
		return b.duck(fmt.Sprintf(query, "arrow"), "-from-arrow", path)
	}
	return b.duck(fmt.Sprintf(query, "'"+path+"'"))
}
