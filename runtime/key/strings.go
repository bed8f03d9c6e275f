package key

import (
	"github.com/lookupgen/lookupgen/runtime/column"
)

// dictionary is the keys of a dictionary's strings, and what an index says of them.
type dictionary struct {
	of   *column.Bytes
	keys *Batch // nil until enough rows have had its codes to pay for it
	rows int

	answeredBy *byte
	answers    []int32
}

// Strings fills an empty batch with keys that are one string each. A row's key is Null if the row is NULL in v or in
// any of others. Dictionary-encoded strings are encoded and looked up once for each dictionary.
func (b *Batch) Strings(v *column.Bytes, others ...*column.Nulls) {
	if keys := b.dictionary.keysOf(v); keys != nil {
		b.words = column.Resize(b.words, len(v.Codes))
		for row, code := range v.Codes {
			b.words[row] = keys.words[code]
		}
		b.encoded.Dict, b.encoded.Codes = &keys.encoded, append(b.encoded.Codes, v.Codes...)
	} else {
		b.addStrings(v)
	}
	for _, nulls := range append(others, &v.Nulls) {
		for row := range nulls.Between(0, v.Len()) {
			b.keyless = append(b.keyless, keyless{int32(row), NullKey})
		}
	}
}

func (b *Batch) addStrings(v *column.Bytes) {
	for row := range v.Len() {
		b.End(AppendString(b.Begin(), v.At(row)))
	}
}

// keysOf returns nil unless a vector has a dictionary whose keys are worth making.
func (d *dictionary) keysOf(v *column.Bytes) *Batch {
	if v.Dict == nil {
		return nil
	} else if v.Dict != d.of {
		*d = dictionary{of: v.Dict, answers: d.answers}
	}
	d.rows += v.Len()
	if d.keys == nil && 2*d.rows >= d.of.Len() {
		d.keys = new(Batch)
		d.keys.addStrings(d.of)
	}
	return d.keys
}

func (d *dictionary) answer(x *Index, codes, answers []int32) {
	if d.answeredBy != x.built {
		d.answers, d.answeredBy = x.Find(d.keys, d.answers), x.built
	}
	for row, code := range codes {
		answers[row] = d.answers[code]
	}
}
