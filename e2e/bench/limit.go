package main

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/s2"
)

var inputPath = regexp.MustCompile(`\$\{DATA\}/([^"]+)`)

const blockBytes = 1 << 20

// limit times, on every core, only what no job can leave out: reading the files of the last spec, and compressing and
// writing as much as its job did. It returns 0 if the job wrote no single file.
func (b *bench) limit() (time.Duration, error) {
	written, _ := filepath.Glob(filepath.Join(b.out, "out.*")) // the pattern is valid
	if len(written) != 1 {
		return 0, nil
	}
	steps, err := b.writingSteps(written[0])
	for _, match := range inputPath.FindAllStringSubmatch(b.spec, -1) {
		reads, failure := b.readingSteps(filepath.Join(b.data, match[1]))
		steps, err = append(steps, reads...), errors.Join(err, failure)
	}
	if err != nil {
		return 0, err
	}
	// One core can write a file at a time, so the steps are mixed.
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	var taken atomic.Int64
	var cores sync.WaitGroup
	started, failures := time.Now(), make([]error, runtime.NumCPU())
	for core := range failures {
		cores.Go(func() {
			buffer := make([]byte, s2.MaxEncodedLen(blockBytes))
			for n := taken.Add(1); n <= int64(len(steps)) && failures[core] == nil; n = taken.Add(1) {
				failures[core] = steps[n-1](buffer)
			}
		})
	}
	cores.Wait()
	return time.Since(started), errors.Join(failures...)
}

// step is the work on one block.
type step func(buffer []byte) error

func (b *bench) readingSteps(path string) (steps []step, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	b.cleanUp = append(b.cleanUp, file.Close)
	size, err := file.Seek(0, io.SeekEnd)
	for at := int64(0); at < size; at += blockBytes {
		steps = append(steps, func(buffer []byte) error {
			_, err := file.ReadAt(buffer[:min(size-at, blockBytes)], at)
			return err
		})
	}
	return steps, err
}

// writingSteps write as many bytes as a file has. For Parquet they also compress as many as were in the columns that
// snappy shrank, of made-up names.
func (b *bench) writingSteps(like string) (steps []step, err error) {
	info, err := os.Stat(like)
	if err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(b.out, "limit"))
	if err != nil {
		return nil, err
	}
	b.cleanUp = append(b.cleanUp, file.Close)
	for range info.Size() / blockBytes {
		steps = append(steps, func(buffer []byte) error {
			_, err := file.Write(buffer[:blockBytes])
			return err
		})
	}
	if filepath.Ext(like) != ".parquet" {
		return steps, nil
	}
	printed, err := b.duck("select coalesce(sum(total_uncompressed_size), 0) from parquet_metadata('" + like +
		"') where total_compressed_size < 0.9 * total_uncompressed_size")
	shrunk, failure := strconv.Atoi(strings.TrimSpace(printed))
	var page []byte
	for len(page) < blockBytes {
		page = strconv.AppendInt(append(page, "user "...), rand.Int64N(1<<48), 16)
	}
	for range shrunk / blockBytes {
		steps = append(steps, func(buffer []byte) error {
			s2.EncodeSnappy(buffer, page[:blockBytes])
			return nil
		})
	}
	return steps, errors.Join(err, failure)
}
