package lines

import (
	"errors"
	"io"
	"time"
)

// pipe is a reader that stops waiting for more a moment after its first bytes, so that a slow source's rows move on.
type pipe struct {
	chunks chan []byte
	err    error // set before chunks is closed
	rest   []byte
	// timeout is the timer that limits the wait. After it is set to nil, the next bytes to arrive start it again.
	timeout <-chan time.Time
	wait    time.Duration
}

// The first wait is longer, as a format learns its dialect from what has come by then.
const firstWait, laterWait = 50 * time.Millisecond, 10 * time.Millisecond

const chunkSize = 64 << 10

var errSlow = errors.New("nothing more has come")

func newPipe(from io.Reader) *pipe {
	p := &pipe{chunks: make(chan []byte), wait: firstWait}
	go func() {
		defer close(p.chunks)
		// While one buffer is filled, the other is being read.
		buffer, other := make([]byte, chunkSize), make([]byte, chunkSize)
		for n := 0; p.err == nil; {
			n, p.err = from.Read(buffer)
			if n > 0 {
				p.chunks <- buffer[:n]
				buffer, other = other, buffer
			}
		}
	}()
	return p
}

func (p *pipe) Read(into []byte) (int, error) {
	if len(p.rest) == 0 {
		select {
		case p.rest = <-p.chunks:
		case <-p.timeout:
			return 0, errSlow
		}
	}
	if p.rest == nil {
		return 0, p.err
	}
	if p.timeout == nil {
		p.timeout, p.wait = time.After(p.wait), laterWait
	}
	n := copy(into, p.rest)
	p.rest = p.rest[n:]
	return n, nil
}
