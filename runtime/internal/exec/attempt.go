package exec

import (
	"cmp"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// mostAttemptBytes bounds the rows that a worker keeps back during an attempt.
const mostAttemptBytes = 8 * pieceBytes

// attempt implements flow.Batch.Attempt.
func (w *worker) attempt(run func() error, judge func(rejects []flow.Reject) bool) (flow.Verdict, error) {
	if err := w.flush(flow.Tally{}); err != nil {
		return flow.Refused, err
	}
	b, deliver := w.pipeline.Batch, w.deliver
	b.Verbatim = nil // It could not go back to rows that are tried again.
	var pieces []Piece
	bytes := 0
	w.deliver = func(piece Piece) error {
		if piece.Rows != nil {
			pieces = append(pieces, piece)
			bytes += piece.Rows.Size(0, piece.Rows.Len) + piece.Rows.Len
		}
		if bytes > mostAttemptBytes {
			releaseAll(pieces)
			pieces = nil
		}
		return w.ctx.Err()
	}
	undoTrace := func() {}
	if b.Traced() != nil {
		undoTrace = b.Trace.Mark()
	}
	before := b.Tally
	b.Tally = flow.Tally{}
	err := cmp.Or(run(), w.flush(flow.Tally{}))
	tally := b.Tally
	b.Tally, w.deliver = before, deliver

	verdict := flow.Refused
	if bytes > mostAttemptBytes {
		verdict = flow.TooLarge
	} else if err == nil && judge(tally.Rejects) {
		verdict = flow.Accepted
	}
	if verdict != flow.Accepted {
		undoTrace()
		releaseAll(pieces)
		b.Tally.AddRequests(&tally)
		return verdict, err
	}
	b.Tally.Add(&tally)
	b.Tally.Rejects = append(b.Tally.Rejects, tally.Rejects...)
	b.Tally.Parked = append(b.Tally.Parked, tally.Parked...)
	for _, piece := range pieces {
		if err := deliver(piece); err != nil {
			return verdict, err
		}
	}
	return verdict, nil
}

func releaseAll(pieces []Piece) {
	for _, piece := range pieces {
		piece.Rows.Release()
	}
}
