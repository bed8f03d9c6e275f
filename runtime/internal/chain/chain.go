// Package chain keeps state in the logs of a group, for each partition's next owner.
//
// A log may have records of work that was never committed, and a copy that has lost the partition may still add to it.
// So each record names the one before it, a position names the last, and only that chain counts. That holds wherever
// the positions are stored, and needs no transaction.
package chain

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"golang.org/x/sync/errgroup"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// Link names a record. The digest tells it from one at the same offset of a log that was made again.
type Link struct {
	Offset int64  `json:"offset"`
	Digest uint64 `json:"digest,string"`
}

// Ends says where a chain is. It runs from the record at the offset First to Last. If it is empty, Last is zero and the
// records before First are of no use.
type Ends struct {
	First int64 `json:"first"`
	Last  Link  `json:"last,omitzero"`
}

// header starts a record. Entries follow, and the last of them may go on in the next record.
type header struct {
	Version  uint8
	Previous Link
	// Mark is at least the mark of every entry up to here in the chain.
	Mark int64
}

// Chain is the records that count in one partition's log. Each entry has a mark, such as a time, by which it expires.
type Chain struct {
	Ends
	Logs      group.Logs
	Partition int32
	// Version is that of its owner's format.
	Version uint8
	// Stretch is the most by which the marks of records may differ that are dropped together, or -1 for any.
	Stretch int64

	// Unwritten has the entries that have yet to be flushed, and Mark is at least the mark of every entry.
	Unwritten []byte
	Mark      int64

	// stretches divide the chain, oldest first. It is shortened by whole stretches.
	stretches []stretch
	// trimmed is the offset before which the log is known to have no records.
	trimmed int64
}

// stretch is some records in a row, with the Mark of the first and of the last.
type stretch struct{ offset, opening, mark int64 }

// Flush writes the entries of some chains, side by side.
func Flush(ctx context.Context, chains []*Chain) error {
	var writers errgroup.Group
	for _, c := range chains {
		if len(c.Unwritten) > 0 {
			writers.Go(func() error { return c.write(ctx) })
		}
	}
	return writers.Wait()
}

func (c *Chain) write(ctx context.Context) error {
	for part := range slices.Chunk(c.Unwritten, group.MostRecordBytes-binary.Size(header{})) {
		record, _ := binary.Append(nil, binary.LittleEndian, header{c.Version, c.Last, c.Mark}) // It has a size.
		record = append(record, part...)
		offset, err := c.Logs.Append(ctx, c.Partition, record)
		if err != nil {
			return err
		}
		c.extend(Link{offset, xxh3.Hash(record)})
	}
	c.Unwritten = nil
	return nil
}

// extend adds a record. The records that one entry spans have the same mark, so they share a stretch.
func (c *Chain) extend(record Link) {
	c.Last = record
	if len(c.stretches) == 0 {
		c.First = record.Offset
	} else if last := &c.stretches[len(c.stretches)-1]; c.Stretch < 0 ||
		uint64(c.Mark-last.opening) <= uint64(c.Stretch) {
		last.mark = c.Mark
		return
	}
	c.stretches = append(c.stretches, stretch{record.Offset, c.Mark, c.Mark})
}

// Shorten drops the stretches that have only entries from before a mark.
func (c *Chain) Shorten(floor int64) {
	for len(c.stretches) > 0 && c.stretches[0].mark < floor {
		c.stretches = c.stretches[1:]
		if len(c.stretches) > 0 {
			c.First = c.stretches[0].offset
		} else {
			c.Ends = c.Emptied()
		}
	}
}

// Emptied returns the ends of a chain without its records.
func (e Ends) Emptied() Ends {
	if e.Last == (Link{}) {
		return e
	}
	return Ends{First: e.Last.Offset + 1}
}

// Trim removes the records before some chains of one log, once those are committed.
func Trim(ctx context.Context, chains []*Chain) {
	before := map[int32]int64{}
	for _, c := range chains {
		if c.First > c.trimmed {
			before[c.Partition], c.trimmed = c.First, c.First
		}
	}
	if len(before) > 0 {
		chains[0].Logs.Trim(ctx, before)
	}
}

// fetched is a record that has been copied to a buffer.
type fetched struct {
	Link
	header
	// start and size say where its entries are.
	start, size int64
}

// Load gives take the entries between the chain's Ends, unless it has none. It copies the log first, as the chain can
// only be followed from its end. Its error is group.ErrGone if the log lacks some of it.
func (c *Chain) Load(ctx context.Context, take func(entries io.Reader, size int64) error) error {
	if c.Last == (Link{}) {
		return nil
	}
	var buffer disk.Buffer
	defer func() { _ = buffer.Close() }() // It is only a copy.
	records, err := c.fetch(ctx, &buffer)
	if err != nil && !errors.Is(err, group.ErrGone) {
		return err
	}
	records, isWhole := c.follow(records)
	if !isWhole {
		return group.ErrGone
	}
	var parts []io.Reader
	var size int64
	for _, record := range records {
		c.Mark = record.Mark
		c.extend(record.Link)
		parts = append(parts, io.NewSectionReader(&buffer, record.start, record.size))
		size += record.size
	}
	return take(io.MultiReader(parts...), size)
}

// fetch copies the entries of the records that lie where the chain does. It passes over what is no record of its
// format.
func (c *Chain) fetch(ctx context.Context, to io.Writer) (records []fetched, err error) {
	var written int64
	err = c.Logs.Read(ctx, c.Partition, c.First, c.Last.Offset, func(offset int64, record []byte) error {
		next := fetched{Link: Link{offset, xxh3.Hash(record)}, start: written}
		start, short := binary.Decode(record, binary.LittleEndian, &next.header)
		if isOurs := short == nil && next.Version == c.Version; !isOurs {
			return nil
		}
		next.size = int64(len(record) - start)
		written += next.size
		records = append(records, next)
		_, err := to.Write(record[start:])
		return err
	})
	return records, err
}

// follow returns the records of the chain, oldest first.
func (c *Chain) follow(records []fetched) (chain []fetched, isWhole bool) {
	wanted := c.Last
	for _, record := range slices.Backward(records) {
		if record.Link == wanted {
			chain = append(chain, record)
			wanted = record.Previous
		}
	}
	slices.Reverse(chain)
	return chain, len(chain) > 0 && chain[0].Offset == c.First
}
