package ipc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// messages is an ipc.MessageReader that verifies each message of a stream, and allocates only as its bytes come.
type messages struct {
	*verifier
	from io.Reader
	last *ipc.Message
	// largest is the size of the largest body so far.
	largest int
}

var errCutShort = errors.New("the stream is cut short")

func readFull(from io.Reader, into []byte) error {
	_, err := io.ReadFull(from, into)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return errCutShort
	}
	return err
}

// readMetadata returns the next message's metadata, or io.EOF at the end marker. A stream may end without the marker
// between messages, but nowhere else.
func readMetadata(from io.Reader) ([]byte, error) {
	const continuation = 0xFFFFFFFF
	var word [4]byte
	_, err := io.ReadFull(from, word[:1])
	if err == nil {
		err = readFull(from, word[1:])
	}
	if err == nil && binary.LittleEndian.Uint32(word[:]) == continuation {
		err = readFull(from, word[:])
	}
	size := int64(binary.LittleEndian.Uint32(word[:]))
	switch {
	case err != nil:
		return nil, err
	case size == 0:
		return nil, io.EOF
	case size > maxMetadataBytes:
		return nil, fmt.Errorf("it is damaged, or has a schema or a header over the limit of %d MiB",
			maxMetadataBytes>>20)
	}
	metadata, err := io.ReadAll(io.LimitReader(from, size))
	if err == nil && int64(len(metadata)) < size {
		err = errCutShort
	}
	return metadata, err
}

func (m *messages) Message() (*ipc.Message, error) {
	metadata, err := readMetadata(m.from)
	if err != nil {
		return nil, err
	}
	size := m.message(metadata)
	body := memory.NewResizableBuffer(m.buffers)
	defer body.Release()
	// Batches are mostly alike, so only the first is copied as it grows.
	const firstBytes, growth = 1 << 20, 8
	for body.Len() < size && err == nil {
		done := body.Len()
		next := min(size, max(growth*max(done, m.largest), firstBytes))
		m.buffers.allow(next)
		body.Resize(next)
		err = readFull(m.from, body.Bytes()[done:])
	}
	if err != nil {
		return nil, err
	}
	m.buffers.allowInflated(size)
	m.Release()
	m.last, m.largest = ipc.NewMessage(memory.NewBufferBytes(metadata), body), max(m.largest, size)
	return m.last, nil
}

// Retain does nothing, because the reader has one owner.
func (*messages) Retain() {}

func (m *messages) Release() {
	if m.last != nil {
		m.last.Release()
		m.last = nil
	}
}

// newStreamReader reads the schema that a stream starts with.
func newStreamReader(from io.Reader) (*ipc.Reader, error) {
	v := newVerifier()
	return ipc.NewReaderFromMessageReader(&messages{verifier: v, from: from}, readOptions(v.buffers)...)
}
