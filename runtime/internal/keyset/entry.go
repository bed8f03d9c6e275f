package keyset

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// entry is a key and its time. It is encoded as the key's length, which is a uvarint, the key, and in a set that is
// timed, 8 bytes of the time, little-endian.
type entry struct {
	key     []byte
	time    int64
	encoded []byte
}

const timeBytes = 8

func appendEntry(dst, key []byte, time int64, isTimed bool) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(key)))
	dst = append(dst, key...)
	if isTimed {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(time))
	}
	return dst
}

// firstEntry returns the entry that src starts with. Its encoding is nil if src has only a part of it.
func firstEntry(src []byte, isTimed bool) (e entry) {
	if len(src) == 0 {
		return entry{}
	}
	length, start := uint64(src[0]), 1
	if isLong := length >= 0x80; isLong {
		length, start = binary.Uvarint(src)
	}
	if start <= 0 || length > uint64(len(src)-start) {
		return entry{}
	}
	end := start + int(length)
	e.key = src[start:end]
	if isTimed {
		if len(src)-end < timeBytes {
			return entry{}
		}
		e.time = int64(binary.LittleEndian.Uint64(src[end:]))
		end += timeBytes
	}
	e.encoded = src[:end]
	return e
}

// timeIn returns the time of the first of some entries that has a key, or Absent.
func timeIn(entries, key []byte, isTimed bool) int64 {
	for {
		e := firstEntry(entries, isTimed)
		switch {
		case e.encoded == nil:
			return Absent
		case string(e.key) == string(key):
			return e.time
		}
		entries = entries[len(e.encoded):]
	}
}

// entryReader reads the entries of a file in order.
type entryReader struct {
	from    io.Reader
	isTimed bool
	// unread is the end of buffer.
	buffer, unread []byte
}

// bufferBytes is the size of the buffer through which a file is read or written.
const bufferBytes = 64 << 10

var errMalformed = errors.New("a file of keys is damaged")

// next returns an entry that is valid until the next call, or io.EOF.
func (r *entryReader) next() (entry, error) {
	for {
		if e := firstEntry(r.unread, r.isTimed); e.encoded != nil {
			r.unread = r.unread[len(e.encoded):]
			return e, nil
		}
		if err := r.fill(); err != nil {
			return entry{}, err
		}
	}
}

func (r *entryReader) fill() error {
	kept := len(r.unread)
	r.buffer = append(r.buffer[:0], r.unread...)
	r.buffer = slices.Grow(r.buffer, max(kept, bufferBytes-kept))
	n, err := io.ReadAtLeast(r.from, r.buffer[kept:cap(r.buffer)], 1)
	r.unread = r.buffer[:kept+n]
	if err == io.EOF && kept > 0 {
		return errMalformed
	}
	return err
}
