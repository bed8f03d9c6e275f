// Command livebench measures joins to tables that change, and to one that is larger than --memory. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

var (
	soak = flag.Duration("soak", 10*time.Minute, "how long staleness and memory are watched")
	runs = flag.Int("runs", 5, "how often throughput is timed")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background(), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, names []string) error {
	dir, err := os.MkdirTemp("", "lookupgen-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	workloads := map[string]func() error{
		"topic":    func() error { return measureLive(ctx, dir, "kafka", newTopic) },
		"postgres": func() error { return measureLive(ctx, dir, "postgres", newPostgres) },
		"large":    func() error { return measureLarge(dir) },
	}
	if len(names) == 0 {
		names = []string{"topic", "postgres", "large"}
	}
	for _, name := range names {
		if workloads[name] == nil {
			return fmt.Errorf("there is no workload %q", name)
		}
		fmt.Println(name)
		if err := workloads[name](); err != nil {
			return err
		}
	}
	return nil
}

// build returns the binary of a job that joins the ids of its input to a table of products, and prints CSV.
func build(dir, name, store string) (string, error) {
	spec := `version: 1
name: ` + name + `
tables:
  orders: {file: {path: "-", format: csv, header: false}, columns: {id: int64 not null}}
  products: {` + store + `, key: [id], columns: {id: int64 not null, changed: int64, title: string}}
  out: {file: {path: "-", format: csv, header: false}}
from: orders
joins: [{inner: products, on: products.id = orders.id, strategy: scan}]
select: [orders.id, products.changed, products.title]
into: out
`
	path := filepath.Join(dir, name+".yaml")
	if err := os.WriteFile(path, []byte(spec), 0o666); err != nil {
		return "", err
	}
	if printed, err := exec.Command("bin/lookupgen", "build", path, "-o", dir).CombinedOutput(); err != nil {
		return "", errors.Join(err, errors.New(string(printed)))
	}
	return filepath.Join(dir, name), nil
}

var anonymous = regexp.MustCompile(`RssAnon:\s*(\d+)`)

// watchMemory samples a process's anonymous memory in MiB, until the result is called. That leaves out the pages of
// mapped files, which the system takes back when it needs them.
func watchMemory(process *os.Process) (samples func() []int) {
	stop, all := make(chan struct{}), make(chan []int)
	go func() {
		var taken []int
		for {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid)) // It may have ended.
			if found := anonymous.FindSubmatch(status); found != nil {
				kibibytes, _ := strconv.Atoi(string(found[1])) // It is digits.
				taken = append(taken, kibibytes>>10)
			}
			select {
			case <-stop:
				all <- taken
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() []int {
		close(stop)
		return <-all
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
