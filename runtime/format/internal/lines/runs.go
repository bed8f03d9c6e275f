package lines

import (
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/spare"
	"github.com/lookupgen/lookupgen/runtime/text"
)

var spareRuns spare.Pool[text.Run]

// NextRun fills the run with the next records of the batch, and reports false if there are none.
// cut adds regular records as text.Run's CutJSON does, and may be nil. next moves to any other record.
func (s *Scanner) NextRun(cut func(from, most int) (rows, end int), next func() bool) bool {
	b := s.batch
	if s.Run == nil {
		s.Run = spareRuns.Get()
		s.Run.Start(s.Row, s.block, func(row int, err error) { b.Reject(b.Len-s.Run.Len()+row, flow.Malformed, err) })
	}
	for s.Run.Reset(); s.More() && s.Run.Room() > 0; {
		most, rows := int(min(int64(min(s.Run.Room(), b.MaxRows-b.Len)), s.left)), 0
		if cut != nil && s.isRegular {
			var end int
			rows, end = cut(len(s.block)-len(s.Rest), most)
			s.acceptLines(rows, end)
		}
		if rows < most && next() {
			s.Run.Keep()
		}
	}
	return s.Run.Len() > 0
}

// acceptLines adds to the batch a row for each of the next lines, which end at a position of the block.
func (s *Scanner) acceptLines(lines, end int) {
	b := s.batch
	for line := range int64(lines) {
		b.Positions = append(b.Positions, s.position(s.Line+line))
	}
	b.Len, b.Tally.Read = b.Len+lines, b.Tally.Read+int64(lines)
	s.Rest, s.Line, s.left = s.block[end:], s.Line+int64(lines), s.left-int64(lines)
}
