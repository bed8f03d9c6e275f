package flow

import "github.com/lookupgen/lookupgen/runtime/column"

// Spare is a second set of rows for a batch, made from the batch's own. Generated code knows each vector by its
// address, so the rows are shown by exchanging their contents with the batch's, and hidden by exchanging them again.
// Its zero value is ready for use.
type Spare struct {
	// Positions belong to whichever rows the batch does not have.
	Positions []int64
	// vectors are the batch's that take part, and held has their other contents.
	vectors, held []column.Vector
}

// Fill makes it these rows of some of the batch's vectors, which must have the same types at every call.
func (s *Spare) Fill(b *Batch, vectors []column.Vector, rows []int32) {
	s.vectors = append(s.vectors[:0], vectors...)
	for len(s.held) < len(vectors) {
		s.held = append(s.held, vectors[len(s.held)].New())
	}
	for i, vector := range vectors {
		s.held[i].Reset()
		if vector.Len() > 0 {
			s.held[i].Gather(vector, rows)
		}
	}
	s.Positions = column.Resize(s.Positions, len(rows))
	for i, row := range rows {
		s.Positions[i] = b.Positions[row]
	}
}

// Exchange exchanges its rows with the batch's.
func (s *Spare) Exchange(b *Batch) {
	s.ExchangeVectors()
	b.Positions, s.Positions = s.Positions, b.Positions
	b.Len = len(b.Positions)
}

// ExchangeVectors is Exchange for only the contents of the vectors.
func (s *Spare) ExchangeVectors() {
	for i, vector := range s.vectors {
		vector.Swap(s.held[i])
	}
}

// Poison ends the loan of its rows, once they are hidden again.
func (s *Spare) Poison() { column.Poison(s.held...) }
