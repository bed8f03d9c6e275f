package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// Every tenth change is of the probe, a key for which the stream asks every millisecond.
const probe, probeEvery = 0, 10

// epoch is before any change.
var epoch = time.Now()

func measureLive(ctx context.Context, dir, kind string, open func(context.Context, string) (*store, error)) error {
	server, err := servers.New(kind)
	if err != nil {
		return err
	}
	defer func() { _ = server.Remove() }()
	table, err := open(ctx, server.URL)
	if err != nil {
		return err
	}
	defer table.close()
	live, liveErr := build(dir, "live", table.live)
	static, staticErr := build(dir, "static", table.static)
	if err := errors.Join(liveErr, staticErr, os.Setenv("URL", server.URL)); err != nil {
		return err
	}
	changes := startChanging(table)
	if *runs > 0 {
		err = compareThroughput(live, static)
	}
	if err == nil {
		err = watchStaleness(live, changes)
	}
	return errors.Join(err, changes.stop())
}

// changer makes a thousand changes a second, each by itself.
type changer struct {
	stop func() error

	mutex sync.Mutex
	// probed has the times at which the probe's changes were sent.
	probed []int64
}

// everyMillisecond calls step until ctx ends. After a pause it catches up.
func everyMillisecond(ctx context.Context, step func(n int) error) error {
	for n, started := 0, time.Now(); ctx.Err() == nil; n++ {
		time.Sleep(time.Until(started.Add(time.Duration(n) * time.Millisecond)))
		if err := step(n); err != nil {
			return err
		}
	}
	return nil
}

func startChanging(table *store) *changer {
	ctx, cancel := context.WithCancel(context.Background())
	c, ended, made, started := new(changer), make(chan error), 0, time.Now()
	go func() {
		ended <- everyMillisecond(ctx, func(n int) error {
			id, at := 1+rand.IntN(keys-1), time.Now().UnixMicro()
			made++
			if n%probeEvery == 0 {
				id = probe
				c.mutex.Lock()
				c.probed = append(c.probed, at)
				c.mutex.Unlock()
			}
			return table.change(id, at)
		})
	}()
	c.stop = func() error {
		cancel()
		err := <-ended
		fmt.Printf("  changes a second: %.0f\n", float64(made)/time.Since(started).Seconds())
		return err
	}
	return c
}

// between returns the times of the probe's changes after one, up to another.
func (c *changer) between(after, through int64) []int64 {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	from, _ := slices.BinarySearch(c.probed, after+1)
	to, _ := slices.BinarySearch(c.probed, through+1)
	return c.probed[from:max(from, to)]
}

// job is one that has loaded its table.
type job struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func start(binary string, flags ...string) (*job, error) {
	command := exec.Command(binary, append(flags, "--quiet")...)
	command.Stderr = os.Stderr
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, command.Start()); err != nil {
		return nil, err
	}
	j := &job{command, in, bufio.NewReaderSize(out, 1<<20)}
	if _, err := io.WriteString(in, "1\n"); err != nil {
		return nil, err
	}
	_, err := j.out.ReadString('\n')
	return j, err
}

// randomIDs returns lines of keys below a limit, other than the probe.
func randomIDs(count, limit int) (lines []byte) {
	for range count {
		lines = append(strconv.AppendInt(lines, int64(1+rand.IntN(limit-1)), 10), '\n')
	}
	return lines
}

// lineCount is a writer.
type lineCount int

func (c *lineCount) Write(text []byte) (int, error) {
	*c += lineCount(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

// throughput gives a job some ids again and again, as fast as it takes them, and returns its rows a second.
func (j *job) throughput(ids []byte, rounds int) (float64, error) {
	started, written := time.Now(), make(chan error, 1)
	go func() {
		var err error
		for n := 0; n < rounds && err == nil; n++ {
			_, err = j.in.Write(ids)
		}
		written <- errors.Join(err, j.in.Close())
	}()
	var rows lineCount
	_, err := io.CopyBuffer(&rows, struct{ io.Reader }{j.out}, make([]byte, 1<<20))
	rate := float64(rows) / time.Since(started).Seconds()
	if want := rounds * bytes.Count(ids, []byte("\n")); int(rows) != want {
		err = errors.Join(err, fmt.Errorf("the job wrote %d rows of %d", rows, want))
	}
	return rate, errors.Join(err, <-written, j.Wait())
}

func compareThroughput(live, static string) error {
	const rounds = 20
	ids, rates := randomIDs(4*keys, keys), map[string][]float64{}
	for range *runs {
		for _, binary := range []string{live, static} {
			j, err := start(binary)
			if err != nil {
				return err
			}
			rate, err := j.throughput(ids, rounds)
			if err != nil {
				return err
			}
			rates[binary] = append(rates[binary], rate)
		}
	}
	var shares []float64 // of each pair, as the machine's speed drifts
	for n, rate := range rates[live] {
		shares = append(shares, 100*rate/rates[static][n])
	}
	fmt.Printf("  rows a second: live %.0f, static %.0f; live has %.0f%% of static, the median of %.0f\n",
		median(rates[live]), median(rates[static]), median(shares), shares)
	return nil
}

// watchStaleness times each change of the probe, from before it is sent until the output shows it or a later one. The
// stream has 100,000 rows a second.
func watchStaleness(live string, changes *changer) error {
	j, err := start(live, "--commit-interval", "5ms")
	if err != nil {
		return err
	}
	memory, written := watchMemory(j.Process), make(chan error, 1)
	ctx, cancel := context.WithTimeout(context.Background(), *soak)
	defer cancel()
	go func() {
		err := everyMillisecond(ctx, func(int) error {
			_, err := j.in.Write(fmt.Appendln(randomIDs(99, keys), probe))
			return err
		})
		written <- errors.Join(err, j.in.Close())
	}()
	var delays []time.Duration
	seen, prefix, lines := time.Now().UnixMicro(), fmt.Append(nil, probe, ","), bufio.NewScanner(j.out)
	for lines.Scan() {
		if rest, isProbe := bytes.CutPrefix(lines.Bytes(), prefix); isProbe {
			digits, _, _ := bytes.Cut(rest, []byte(","))
			changed, err := strconv.ParseInt(string(digits), 10, 64)
			if err != nil {
				return err
			}
			for _, sent := range changes.between(seen, changed) {
				delays = append(delays, time.Since(time.UnixMicro(sent)).Round(100*time.Microsecond))
			}
			seen = max(seen, changed)
		}
	}
	samples := memory()
	if err := errors.Join(lines.Err(), <-written, j.Wait()); err != nil || len(delays) == 0 {
		return errors.Join(errors.New("the job did not show its table's changes to the end"), err)
	}
	slices.Sort(delays)
	fmt.Printf("  staleness of %d changes: median %v, 99th percentile %v, worst %v\n", len(delays),
		delays[len(delays)/2], delays[len(delays)*99/100], delays[len(delays)-1])
	fmt.Print("  least and most MiB in each tenth of the time:")
	for tenth := range slices.Chunk(samples, len(samples)/10+1) {
		fmt.Printf(" %d-%d", slices.Min(tenth), slices.Max(tenth))
	}
	fmt.Println()
	return nil
}
