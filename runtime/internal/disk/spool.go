package disk

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"io"
)

// Spool keeps items in a scratch file until they are wanted. Its zero value is empty, and it must be closed.
type Spool[T any] struct {
	file    *Scratch
	buffer  *bufio.Writer
	encoder *gob.Encoder // nil while it is empty
}

// Put adds an item.
func (s *Spool[T]) Put(item T) (err error) {
	if s.file == nil {
		if s.file, err = NewScratch(""); err != nil {
			return err
		}
	}
	if s.encoder == nil {
		s.buffer = bufio.NewWriter(io.NewOffsetWriter(s.file, 0))
		s.encoder = gob.NewEncoder(s.buffer)
	}
	if err := s.encoder.Encode(item); err != nil {
		return err
	}
	return s.buffer.Flush()
}

// Each gives take the items in order, and keeps them.
func (s *Spool[T]) Each(take func(T) error) error {
	for decoder := gob.NewDecoder(io.NewSectionReader(s.file, 0, 1<<62)); s.encoder != nil; {
		var item T
		err := decoder.Decode(&item)
		if err == io.EOF {
			break
		} else if err == nil {
			err = take(item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Clear drops the items.
func (s *Spool[T]) Clear() error {
	if s.encoder == nil {
		return nil
	}
	s.encoder = nil
	return s.file.Truncate(0)
}

// Drain gives up the items in order.
func (s *Spool[T]) Drain(take func(T) error) error { return cmp.Or(s.Each(take), s.Clear()) }

// Close drops what is left.
func (s *Spool[T]) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed
	}
	*s = Spool[T]{}
}
