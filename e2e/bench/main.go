// Command bench times lookupgen and its peers on each workload, turn about, and checks that their rows agree.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// workload prepares a contest, or none if it lacks its data.
type workload func(*bench) (*contest, error)

var workloads = []struct {
	name    string
	prepare workload
}{
	{"json", toParquet("json", "ndjson", "read_ndjson('%s', columns = "+clickColumns+")")},
	{"untidy-json", untidyJSON},
	{"csv", toParquet("csv", "csv", "read_csv('%s', header = true, columns = "+clickColumns+")")},
	{"parquet", toParquet("parquet", "parquet", "'%s'")},
	{"arrow", arrowToArrow},
	{"string-key", stringKey.prepare},
	{"composite-key", compositeKey.prepare},
	{"five-joins", fiveJoins.prepare},
	{"100-columns", hundredColumns().prepare},
	{"nested-json", nestedJSON.prepare},
	{"collect", collect.prepare},
	{"to-json", toJSON.prepare},
	{"flights", flights},
	{"sorted", sorted()},
	{"sorted-256MiB", sorted("--memory", "256MiB")},
	{"temporal", temporalJoin(false)},
	{"state", temporalJoin(true)},
	{"update", columnUpdate("copy_on_write", 2_000_000, 100)},
	{"inplace", inPlace(2_000_000, 100)},
	{"overlay-10", columnUpdate("merge_on_read", 200_000, 10)},
	{"overlay-100", columnUpdate("merge_on_read", 200_000, 100)},
	{"overlay-1000", columnUpdate("merge_on_read", 200_000, 1000)},
	{"merge", merge("copy_on_write", 2_000_000, 100, 100)},
	{"merge-overlay", merge("merge_on_read", 2_000_000, 100, 100)},
	{"merge-overlay-10", merge("merge_on_read", 2_000_000, 100, 10)},
	{"landing", landing},
	{"postgres", postgresLookup},
	{"redis", redisLookup},
	{"pebble", pebbleLookup},
	{"prefix", prefixJoin},
}

// contest is a job's command, and its peers' ways of doing the same.
type contest struct {
	ours  []string
	peers []peer
	// limit follows a run of the job, and times what no job can leave out.
	limit func() (time.Duration, error)
	check func() error
	// reset, which comes before each run of the job, and note, which is printed after its time, may be nil.
	reset func() error
	note  func() (string, error)
}

// bench is the folders and settings of a run.
type bench struct {
	bin, data, out, scratch  string
	scale                    float64
	runs                     int
	prefixes, flights, chart string
	// spec is the last that was built.
	spec    string
	results []result
	// cleanUp ends what a workload started.
	cleanUp []func() error
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.bin, "bin", "bin", "the folder of lookupgen, duck, measure and polars")
	flag.Float64Var(&b.scale, "scale", 1, "the size of the inputs")
	flag.IntVar(&b.runs, "runs", 3, "how often each is timed; the median counts")
	flag.StringVar(&b.prefixes, "prefixes", "", "a CSV of networks that do not nest, with the columns cidr and country")
	flag.StringVar(&b.flights, "flights", "",
		"the folder of nycflights13: flights.csv.gz, airlines.csv, planes.csv and airports.csv")
	flag.StringVar(&b.chart, "chart", filepath.Join("bin", "speed.svg"), "where the chart of the ratios goes")
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(names []string) (err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	b.data = filepath.Join(cache, "lookupgen", "bench", fmt.Sprint(b.scale))
	if err := b.makeData(); err != nil {
		return err
	}
	fmt.Println("| Workload | lookupgen | Peers | Ratio | Peak MiB | Limit |\n|---|---|---|---|---|---|")
	for _, w := range workloads {
		if len(names) > 0 && !slices.Contains(names, w.name) {
			continue
		}
		if err := b.inScratch(func() error { return b.measure(w.name, w.prepare) }); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return drawChart(b.chart, b.results)
}

// inScratch writes output to a RAM disk if there is one, as only lookupgen waits for fsync.
func (b *bench) inScratch(work func() error) (err error) {
	if b.scratch, err = os.MkdirTemp("", "lookupgen-bench-"); err != nil {
		return err
	}
	if b.out, err = os.MkdirTemp("/dev/shm", "lookupgen-bench-"); err != nil {
		b.out = b.scratch
	}
	err = work()
	for _, end := range b.cleanUp {
		err = errors.Join(err, end())
	}
	b.cleanUp = nil
	return errors.Join(err, os.RemoveAll(b.out), os.RemoveAll(b.scratch))
}

func (b *bench) measure(name string, prepare workload) error {
	c, err := prepare(b)
	if c == nil || err != nil {
		return err
	}
	var ours, limits []time.Duration
	theirs := make([][]time.Duration, len(c.peers))
	var peak int64
	for range max(b.runs, 1) {
		took, memory, err := b.runJob(c)
		if err != nil {
			return err
		}
		limit, err := c.limit()
		ours, limits, peak = append(ours, took), append(limits, limit), max(peak, memory)
		for i := 0; i < len(c.peers) && err == nil; i++ {
			took, err = c.peers[i].run()
			theirs[i] = append(theirs[i], took)
		}
		if err != nil {
			return err
		}
	}
	var note string
	if c.note != nil {
		note, err = c.note()
	}
	if err := cmp.Or(err, c.check()); err != nil {
		return err
	}
	fastest := math.Inf(1)
	var peers []string
	for i, p := range c.peers {
		fastest = min(fastest, median(theirs[i]))
		peers = append(peers, fmt.Sprintf("%s %.3g s", p.name, median(theirs[i])))
	}
	b.results = append(b.results, result{name, fastest / median(ours)})
	fmt.Printf("| `%s` | %.3g s%s | %s | %.1fx | %d | %.2g s (%.0f%%) |\n", name, median(ours), note,
		strings.Join(peers, ", "), fastest/median(ours), peak>>20, median(limits), 100*median(limits)/median(ours))
	return nil
}

func (b *bench) runJob(c *contest) (took time.Duration, bytes int64, err error) {
	err = b.remove("out*")
	if c.reset != nil && err == nil {
		err = c.reset()
	}
	if err != nil {
		return 0, 0, err
	}
	return b.timeJob(c.ours)
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}

func (b *bench) scaled(rows int) int { return max(int(float64(rows)*b.scale), 1) }

func (b *bench) command(args ...string) *exec.Cmd {
	command := exec.Command(args[0], args[1:]...)
	command.Env, command.Stderr = append(os.Environ(), "DATA="+b.data, "OUT="+b.out), os.Stderr
	return command
}

// build returns the command that runs a spec.
func (b *bench) build(spec string) ([]string, error) {
	b.spec = spec
	file, err := os.CreateTemp(b.scratch, "*.yaml")
	if err != nil {
		return nil, err
	}
	if _, err := file.WriteString(spec); errors.Join(err, file.Close()) != nil {
		return nil, err
	}
	binary := file.Name() + ".bin"
	if printed, err := exec.Command(filepath.Join(b.bin, "lookupgen"), "build", file.Name(), "-o", binary).
		CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, printed)
	}
	return []string{binary, "--quiet"}, nil
}

// timeJob returns the time and the peak memory of a whole process.
func (b *bench) timeJob(args []string) (took time.Duration, bytes int64, err error) {
	printed, err := b.command(append([]string{filepath.Join(b.bin, "measure")}, args...)...).Output()
	if err == nil {
		_, err = fmt.Sscan(string(printed), &took, &bytes)
	}
	return took, bytes, err
}
