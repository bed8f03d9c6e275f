package key

import (
	"encoding/binary"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// What an Index answers for a row that has no group.
const (
	Miss    int32 = -1
	NullKey int32 = -2
)

// Batch holds a key for each row, as generated encoders make them: all words, or all bytes.
type Batch struct {
	words   []uint64     // the key itself, or the hash of its bytes
	encoded column.Bytes // empty for words
	keyless []keyless
	// found, later and laterHomes are scratch for Find.
	found             column.Bytes
	later, laterHomes []int32
	dictionary        dictionary
}

type keyless struct{ row, answer int32 }

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.words, b.keyless = b.words[:0], b.keyless[:0]
	b.encoded.Reset()
}

// Grow makes room for more rows.
func (b *Batch) Grow(rows int) { b.words = column.Grow(b.words, rows) }

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.words) }

// Word adds a key that is one word.
func (b *Batch) Word(word uint64) { b.words = append(b.words, word) }

// Begin returns the buffer to append the next key's parts to. End takes it back.
func (b *Batch) Begin() []byte { return b.encoded.Data }

// End adds the key that was appended to the buffer from Begin.
func (b *Batch) End(k []byte) {
	for len(b.encoded.Ends) < len(b.words) { // rows without a key
		b.encoded.Append("")
	}
	b.words = append(b.words, intern.HashWithRest(k[len(b.encoded.Data):]))
	b.encoded.Data, b.encoded.Ends = k, append(b.encoded.Ends, len(k))
	if len(b.words) == sampledKeys {
		b.reserve()
	}
}

// sampledKeys is how many keys tell how long the others will be.
const sampledKeys = 1 << 14

// reserve makes room at once for the bytes of as many keys as Grow was told of.
func (b *Batch) reserve() {
	const longest = 64 // A few long keys must not be taken for the rule.
	left := cap(b.words) - len(b.words)
	b.encoded.Data = column.Grow(b.encoded.Data, left*min(len(b.encoded.Data)/sampledKeys+2, longest))
	b.encoded.Ends = column.Grow(b.encoded.Ends, left)
}

// EndAbove is End for a key of one marked part. Unless that is NULL, the key it adds sorts after the
// value and before every greater one, so that "at most" on the keys is "less than" on the values.
func (b *Batch) EndAbove(k []byte) {
	if k[len(b.encoded.Data)] == Known {
		k = append(k, 0)
	}
	b.End(k)
}

// Null adds a row whose key has a NULL part, and so matches nothing.
func (b *Batch) Null() { b.addKeyless(NullKey) }

// Skip adds a row that is known to match nothing.
func (b *Batch) Skip() { b.addKeyless(Miss) }

func (b *Batch) addKeyless(answer int32) {
	b.keyless = append(b.keyless, keyless{int32(len(b.words)), answer})
	b.words = append(b.words, 0)
}

// Drop makes a row that has been added match nothing.
func (b *Batch) Drop(row int) { b.keyless = append(b.keyless, keyless{int32(row), Miss}) }

// AppendIn adds the keys of another batch to one whose memory is in an arena.
func (b *Batch) AppendIn(a *arena.Arena, more *Batch) {
	first := len(b.words)
	for _, k := range more.keyless {
		b.keyless = arena.Append(a, b.keyless, keyless{k.row + int32(first), k.answer})
	}
	b.words = arena.Append(a, b.words, more.words...)
	if more.encoded.Len() == 0 {
		return
	}
	for b.encoded.Len() < first { // rows without a key
		b.encoded.Ends = arena.Append(a, b.encoded.Ends, len(b.encoded.Data))
	}
	column.AppendIn(a, []column.Vector{&b.encoded}, []column.Vector{&more.encoded}, 0, more.encoded.Len())
}

// Bytes returns the key of a row. It is empty for a word, and means nothing for a row without a key. Its capacity
// may be read, but not appended to.
func (b *Batch) Bytes(row int) []byte {
	if row >= b.encoded.Len() {
		return nil
	}
	return b.encoded.WithRest(row)
}

// Text returns the key of a row, a word too, as a string that is valid until the batch changes.
func (b *Batch) Text(row int) string {
	if b.encoded.Len() == 0 {
		return value.View(column.Reinterpret[byte](b.words[row : row+1]))
	}
	return value.View(b.Bytes(row))
}

// Keyed sets each row of answers to 0 if it has a key, and otherwise to Miss or NullKey.
func (b *Batch) Keyed(answers []int32) []int32 {
	answers = column.Resize(answers, b.Len())
	clear(answers)
	b.markKeyless(answers)
	return answers
}

func (b *Batch) markKeyless(answers []int32) {
	for _, k := range b.keyless {
		answers[k.row] = k.answer
	}
}

// Append appends the key of a row that has one as bytes, a word too.
func (b *Batch) Append(dst []byte, row int) []byte {
	if b.encoded.Len() == 0 {
		return binary.BigEndian.AppendUint64(dst, b.words[row])
	}
	return append(dst, b.Bytes(row)...)
}

// AsBytes returns every row's key as Append encodes it. The keys are valid until the batch or spare changes.
func (b *Batch) AsBytes(spare *Batch) *column.Bytes {
	if b.encoded.Len() == 0 {
		spare.Reset()
		for row := range b.words {
			spare.End(b.Append(spare.Begin(), row))
		}
		b = spare
	}
	for b.encoded.Len() < len(b.words) { // rows without a key
		b.encoded.Append("")
	}
	return &b.encoded
}
