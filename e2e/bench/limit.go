package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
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
)

var specPath = regexp.MustCompile(`\$\{(DATA|OUT)\}/([^"]+)`)

const blockBytes = 1 << 20

// timeFiles times, on every core, only what no job can leave out: reading the inputs of the last spec, and writing as
// many bytes as its job did.
func (b *bench) timeFiles() (time.Duration, error) {
	var read []string
	var written int64
	for _, match := range specPath.FindAllStringSubmatch(b.spec, -1) {
		path := filepath.Join(map[string]string{"DATA": b.data, "OUT": b.out}[match[1]], match[2])
		files, bytes, err := filesIn(path)
		if err != nil {
			return 0, err
		}
		if strings.HasPrefix(match[2], "out") {
			written += bytes
		} else {
			read = append(read, files...)
		}
	}
	return b.timeCopy(read, -1, written)
}

// timeUpdate is timeFiles for an update, which must read as much of its table as it writes, and at least its keys.
func (b *bench) timeUpdate() (time.Duration, error) {
	printed, err := b.duck(fmt.Sprintf(`select "update".bytes_written, (select sum(total_compressed_size)
		from parquet_metadata('%s/original/*') where path_in_schema = 'id') from read_json('%[1]s/stats')`, b.out))
	if err != nil {
		return 0, err
	}
	first, second, _ := strings.Cut(strings.TrimSpace(printed), "\t")
	written, unwritten := strconv.ParseInt(first, 10, 64)
	keys, unkeyed := strconv.ParseInt(second, 10, 64)
	files, _, err := filesIn(b.out + "/original")
	if err := errors.Join(err, unwritten, unkeyed); err != nil {
		return 0, err
	}
	return b.timeCopy(files, max(written, keys), written)
}

func filesIn(root string) (paths []string, bytes int64, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			paths, bytes = append(paths, path), bytes+info.Size()
		}
		return err
	})
	return paths, bytes, err
}

// step is the work on one block.
type step func(buffer []byte) error

// timeCopy reads some bytes of files, or if that is negative all of them, and writes some to a new file.
func (b *bench) timeCopy(paths []string, read, written int64) (_ time.Duration, err error) {
	var steps []step
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return 0, err
		}
		b.cleanUp = append(b.cleanUp, file.Close)
		steps = append(steps, readingSteps(file)...)
	}
	if read >= 0 {
		steps = steps[:min(len(steps), int(read/blockBytes)+1)]
	}
	file, err := os.Create(filepath.Join(b.out, "limit"))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(file.Name())) }()
	for at := int64(0); at < written; at += blockBytes {
		steps = append(steps, func(buffer []byte) error {
			_, err := file.WriteAt(buffer[:min(written-at, blockBytes)], at)
			return err
		})
	}
	return timeSteps(steps)
}

func readingSteps(file *os.File) (steps []step) {
	size, _ := file.Seek(0, io.SeekEnd) // A file that cannot be read has failed the job.
	for at := int64(0); at < size; at += blockBytes {
		steps = append(steps, func(buffer []byte) error {
			_, err := file.ReadAt(buffer[:min(size-at, blockBytes)], at)
			return err
		})
	}
	return steps
}

func timeSteps(steps []step) (time.Duration, error) {
	// One core can write a file at a time, so the steps are mixed.
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	var taken atomic.Int64
	var cores sync.WaitGroup
	started, failures := time.Now(), make([]error, runtime.NumCPU())
	for core := range failures {
		cores.Go(func() {
			buffer := make([]byte, blockBytes)
			for n := taken.Add(1); n <= int64(len(steps)) && failures[core] == nil; n = taken.Add(1) {
				failures[core] = steps[n-1](buffer)
			}
		})
	}
	cores.Wait()
	return time.Since(started), errors.Join(failures...)
}
