package bucket

import (
	"io"
)

const blockBytes, blocksAhead = 4 << 20, 4

// prefetcher reads a range in blocks, which are asked for side by side once the first has been taken.
type prefetcher struct {
	*object
	next, end int64
	ahead     []chan block
	current   block
	hasBegun  bool
}

type block struct {
	data []byte
	err  error
}

func (o *object) fetch(from, length, firstBytes int64) *prefetcher {
	f := &prefetcher{object: o, next: from, end: min(from+length, o.info.size)}
	f.prefetch(firstBytes)
	return f
}

func (f *prefetcher) prefetch(bytes int64) {
	if f.next >= f.end {
		return
	}
	from := f.next
	data := make([]byte, min(bytes, f.end-from))
	arrives := make(chan block, 1)
	f.next += int64(len(data))
	f.ahead = append(f.ahead, arrives)
	go func() {
		n, err := f.ReadAt(data, from)
		arrives <- block{data[:n], err}
	}()
}

func (f *prefetcher) Read(p []byte) (int, error) {
	for len(f.current.data) == 0 {
		for f.hasBegun && f.current.err == nil && len(f.ahead) < blocksAhead && f.next < f.end {
			f.prefetch(blockBytes)
		}
		if f.current.err != nil {
			return 0, f.current.err
		} else if len(f.ahead) == 0 {
			return 0, io.EOF
		}
		f.current = <-f.ahead[0]
		f.ahead = f.ahead[1:]
		f.hasBegun = true
	}
	n := copy(p, f.current.data)
	f.current.data = f.current.data[n:]
	return n, nil
}
