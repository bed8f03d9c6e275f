package parquet

import (
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/internal/spare"
)

// chunkJob encodes a leaf's chunk of a row group again, for each file that takes rows of the group.
type chunkJob struct {
	*copier
	group, leaf int
	shares      []share
	// plan is nil if the chunk is not to be spliced.
	plan *splicePlan
	// copyBytes is nil unless the chunk keeps its rows and values, so that only its dictionary may have to change.
	copyBytes func() error
}

// chunkEncoder holds a chunk from when it is encoded until it is written.
type chunkEncoder struct {
	groupEncoder
	splicer splicer
	encoded meta.ColumnChunk
}

var spareChunkEncoders spare.Pool[chunkEncoder]

// newEncoder returns an encoder for a leaf's chunk that is like the chunk of a row group.
func (c *copier) newEncoder(g, leaf int) *chunkEncoder {
	e := spareChunkEncoders.Get()
	e.withoutDeltas, e.plainArrays = c.fields != nil, c.base.footer.CreatedBy != createdBy
	_, e.alwaysCoded = c.dictionaries[leaf]
	e.neverCoded = false
	e.compressor, e.out = compressorOf(c.codecOf(g, leaf)), append(e.out[:0], 0)
	return e
}

// writeEncoded writes the chunk of an encoder, which is then given up.
func (c *copier) writeEncoded(to *copied, e *chunkEncoder) error {
	defer spareChunkEncoders.Put(e)
	indexes, err := e.indexes(c.indexed, to.offset-1)
	if err != nil {
		return err
	}
	chunk := &e.encoded.MetaData
	place(chunk, to.offset)
	if !slices.Contains(c.encoded, chunk.PathInSchema[0]) {
		c.encoded = append(c.encoded, chunk.PathInSchema[0])
	}
	to.chunks = append(to.chunks, &copiedChunk{raw: rawOf(&e.encoded), indexes: indexes})
	to.bytes += chunk.TotalUncompressedSize
	_, err = to.Write(e.out[1:])
	return err
}

func (j *chunkJob) run() (write func() error, err error) {
	if j.plan == nil {
		return j.merge()
	}
	e := j.newEncoder(j.group, j.leaf)
	s := &e.splicer
	if err := s.splice(j.view, j.group, j.leaf, j.plan); err != nil {
		return nil, err
	}
	if s.dictionary != nil {
		s.prune(j.shared[j.leaf])
	}
	if j.copyBytes != nil && !s.hasLostValues() {
		spareChunkEncoders.Put(e)
		return j.copyBytes, nil
	}
	err = s.encode(&e.groupEncoder, &e.encoded.MetaData)
	return func() error { return j.writeEncoded(j.shares[0].file, e) }, err
}

// merge encodes the rows of each share from their values. It suits a chunk that is mostly new, or that is dealt out.
func (j *chunkJob) merge() (write func() error, err error) {
	states, latest, err := j.view.merge(j.group, j.leaf)
	if err != nil {
		return nil, err
	}
	// One share is encoded ahead of the writing, and the others as they are written, to bound the memory.
	encode := func(s share) (*chunkEncoder, error) {
		rows := make([]int32, len(s.rows))
		for i, row := range s.rows {
			rows[i] = latest[row]
		}
		e := j.newEncoder(j.group, j.leaf)
		return e, e.encodeRows(states, rows, &e.encoded.MetaData)
	}
	e, err := encode(j.shares[0])
	return func() (err error) {
		for i := 0; i < len(j.shares) && err == nil; i++ {
			if i > 0 {
				e, err = encode(j.shares[i])
			}
			if err == nil {
				err = j.writeEncoded(j.shares[i].file, e)
			}
		}
		return err
	}, err
}
