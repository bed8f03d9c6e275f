package commit

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// A spool is frames: a head, the followers' blocks, and a tail. A frame is its owner, the length of its content and the
// CRC-32 of that, and then the content. The owner of a block is its follower's place in the head, from 1. The head and
// the tail are JSON, and have the owner 0.

// spoolVersion rises with any change to the frames, or to what a job puts in a block.
const spoolVersion = 1

const frameHeaderBytes, spoolBufferBytes = 4 + 8 + 4, 256 << 10

type spoolHead struct {
	Version int            `json:"version"`
	Outputs []spooledShape `json:"outputs"`
}

type spooledShape struct {
	Name  string `json:"name"`
	Shape string `json:"shape"`
}

type spoolTail struct {
	// Positions are where the commit leaves a group, less the name of the spool itself.
	Positions group.Positions `json:"positions,omitempty"`
}

var errDamagedSpool = errors.New("the spool of the last commit is damaged; nothing was changed")

// spool is one that is being written.
type spool struct {
	to     group.SpoolWriter
	buffer *bufio.Writer
}

func (s *spool) put(owner int, content []byte) error {
	header := binary.LittleEndian.AppendUint32(make([]byte, 0, frameHeaderBytes), uint32(owner))
	header = binary.LittleEndian.AppendUint64(header, uint64(len(content)))
	header = binary.LittleEndian.AppendUint32(header, checksum(header, content))
	_, _ = s.buffer.Write(header) // the next write has its error
	_, err := s.buffer.Write(content)
	return err
}

func checksum(ownerAndLength, content []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(ownerAndLength), crc32.IEEETable, content)
}

func (s *spool) putJSON(document any) error {
	encoded, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return s.put(0, encoded)
}

func (s *spool) abandon() { s.to.Abandon() }

// Note tells the coordinator that an output gets rows. If they must be spooled, it calls block for them, and keeps
// nothing of the result.
func (c *Coordinator) Note(ctx context.Context, o *Output, block func() []byte) error {
	o.hasRows = true
	at := slices.Index(c.followers, o)
	if at < 0 || c.spools == nil {
		return nil
	}
	if c.spool == nil {
		if err := c.startSpool(ctx); err != nil {
			return c.checkpointError(err)
		}
	}
	return c.checkpointError(c.spool.put(at+1, block()))
}

func (c *Coordinator) startSpool(ctx context.Context) error {
	to, err := c.spools.Create(ctx)
	if err != nil {
		return err
	}
	c.spool = &spool{to, bufio.NewWriterSize(to, spoolBufferBytes)}
	head := spoolHead{Version: spoolVersion}
	for _, o := range c.followers {
		head.Outputs = append(head.Outputs, spooledShape{o.Name, o.Shape})
	}
	return c.spool.putJSON(head)
}

// sealSpool makes the commit's spool durable, if it has one.
func (c *Coordinator) sealSpool(positions group.Positions) (err error) {
	c.sealed = group.Spool{}
	s := c.spool
	if s == nil {
		return nil
	}
	if err := s.putJSON(spoolTail{positions}); err != nil {
		return err
	}
	if err := s.buffer.Flush(); err != nil {
		return err
	}
	var names []string
	for _, o := range c.followers {
		if o.hasRows {
			names = append(names, o.Name)
		}
	}
	encoded, _ := json.Marshal(names) // they are only strings
	c.spool = nil
	c.sealed.Outputs = string(encoded)
	c.sealed.Place, err = s.to.Seal()
	return err
}

// replay gives an output the blocks that a spool has under a name, and returns the spool's positions.
func replay(ctx context.Context, spools group.Spools, place, name string, o *Output) (group.Positions, error) {
	content, err := spools.Open(ctx, place)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }() // it was only read
	frames := &frameReader{from: bufio.NewReaderSize(content, spoolBufferBytes)}
	owner, err := frames.readHead(name, o.Shape)
	if err != nil {
		return nil, err
	}
	var tail spoolTail
	err = o.Table.Replay(ctx, func(take func([]byte) error) error {
		for {
			of, block, err := frames.next()
			switch {
			case err != nil:
			case of == 0:
				return json.Unmarshal(block, &tail)
			case of == owner:
				err = take(block)
			}
			if err != nil {
				return err
			}
		}
	})
	return tail.Positions, err
}

type frameReader struct {
	from    io.Reader
	content bytes.Buffer
}

// next returns a frame, whose content is valid until the next call.
func (r *frameReader) next() (owner int, content []byte, err error) {
	var header [frameHeaderBytes]byte
	_, err = io.ReadFull(r.from, header[:])
	if err == nil {
		// The buffer grows with what is read, as the length may be damaged.
		r.content.Reset()
		_, err = io.CopyN(&r.content, r.from, int64(binary.LittleEndian.Uint64(header[4:])))
	}
	content = r.content.Bytes()
	isShort := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if isShort || err == nil && checksum(header[:12], content) != binary.LittleEndian.Uint32(header[12:]) {
		err = errDamagedSpool
	}
	return int(binary.LittleEndian.Uint32(header[:])), content, err
}

// readHead returns the owner of an output's blocks.
func (r *frameReader) readHead(name, shape string) (owner int, err error) {
	_, content, err := r.next()
	if err != nil {
		return 0, err
	}
	var head spoolHead
	err = json.Unmarshal(content, &head)
	at := slices.IndexFunc(head.Outputs, func(o spooledShape) bool { return o.Name == name })
	switch {
	case head.Version > spoolVersion:
		return 0, disk.TooNew("the spool of the last commit has", head.Version, spoolVersion)
	case err != nil || at < 0:
		return 0, errDamagedSpool
	case head.Outputs[at].Shape != shape:
		return 0, fmt.Errorf("%s has yet to get the rows of the last commit, which are %s, and this job writes %s; "+
			"run the earlier spec once more", name, head.Outputs[at].Shape, shape)
	}
	return at + 1, nil
}
