package text

import "strings"

// gap is the text from the end of one scalar of a nested JSON value to the start of the next, such as },{"sku": in a
// list of objects. The values of one field mostly repeat a few gaps. So a run checks such a value by predicting the
// next gap and comparing bytes, as it does with the leads of a record.
type gap struct {
	head
	gapKey
	// after has the closers of the arrays and objects that are open after it, the innermost last.
	after string
	// next has the two gaps that followed it most recently.
	next [2]*gap
	// meaning and field are what it is to its parts, if it has any.
	meaning, field int
}

// gapKey identifies a gap. Its text is valid wherever the same closers are awaited before it.
type gapKey struct {
	before, text string
	// parts is nil unless the gap is in the values of a shallow column.
	parts *Parts
}

// gaps holds the gaps of one block.
type gaps struct {
	known map[gapKey]*gap
	// credit rises with each value, and falls with each prediction that fails. Below zero, predicting costs more
	// than it saves.
	credit int
}

// noGap matches no text.
var noGap = gap{head: noHead}

func (g *gaps) reset() {
	const startingCredit = 256
	clear(g.known)
	g.credit = startingCredit
}

// skipNested returns the end of the array or object at a position. start stands before each value of its field. The
// result is 0 unless the value is valid, on one line, regular, and well before the block's end.
func (r *Run) skipNested(start *gap, from int) int {
	text, block, last := r.text, blockOf(r.text), len(r.text)-slack
	r.gaps.credit++
	// parts becomes nil at a gap that it cannot take.
	parts, own := start.parts, cut{start: int32(from)}
	if parts != nil {
		own.from = int32(parts.elements)
	}
	for before := start; from <= last; {
		g := before.next[0]
		if !g.startsAt(block, from) || len(g.text) > 16 {
			g = r.gaps.find(before, text, from)
		}
		if g == nil {
			return 0
		}
		from += len(g.text)
		if g.meaning == irregularGap {
			parts = nil
		}
		if g.after == "" {
			if parts != nil {
				own.to = int32(parts.elements)
				parts.cuts[r.len] = own
			}
			return from
		}
		if from > last {
			return 0
		}
		var s span
		if first := peek(block, from); first == '"' {
			if to := r.stops.Near(from + 1); peek(block, to) == '"' {
				s, from = span{int32(from + 1), int32(to), jsonString, plain}, to+1
			}
		} else if to := r.nonDigits.Near(from); to > from && (first != '0' || to == from+1) {
			if next := peek(block, to); next == ',' || next|0x20 == '}' { // or ]
				s, from = span{int32(from), int32(to), jsonLiteral, plain}, to
			}
		}
		if s.place != plain {
			end, found := scanValue(text, from, 0)
			if end < 0 || found == jsonNested {
				r.gaps.credit -= 2
				return 0
			}
			s, from = spanOf(from, end, found), end
		}
		if parts != nil && g.meaning == startsElement {
			parts = parts.addElement()
		}
		if parts != nil {
			parts.spans[g.field][parts.elements-1] = s
		}
		before = g
	}
	return 0
}

// find is learn, unless the gap is one of the two that are predicted.
func (g *gaps) find(before *gap, text string, from int) *gap {
	for _, next := range &before.next {
		if next.startsAt(blockOf(text), from) && (len(next.text) <= 16 || strings.HasPrefix(text[from:], next.text)) {
			return next
		}
	}
	return g.learn(before, text, from)
}

// learn returns the gap at a position, and predicts it after before. It returns nil if there is no regular one.
func (g *gaps) learn(before *gap, text string, from int) *gap {
	g.credit--
	end, after := scanGap(text, from, before.after)
	if end < 0 || len(g.known) >= mostSteps || strings.ContainsAny(text[from:end], "\r\n") {
		return nil
	}
	key := gapKey{before.after, text[from:end], before.parts}
	found := g.known[key]
	if found == nil {
		found = &gap{gapKey: key, after: after, next: [2]*gap{&noGap, &noGap}}
		found.head = headOf(key.text)
		if key.parts != nil {
			found.meaning, found.field = key.parts.interpret(key.text)
		}
		if g.known == nil {
			g.known = map[gapKey]*gap{}
		}
		g.known[key] = found
	}
	// A list ends once, and goes on many times.
	if after == "" && before.next[0] != &noGap {
		before.next[1] = found
	} else {
		before.next = [2]*gap{found, before.next[0]}
	}
	return found
}

// scanGap scans to the next scalar, or to the end of the whole value. closers are those that are awaited, and without
// any the value starts at the position. It returns where it stopped, which is negative at a fault, and the closers that
// are awaited there.
func scanGap(s string, i int, closers string) (end int, after string) {
	const deepest = 16
	expectsValue, isFirst := closers == "", false
	for i >= 0 && len(closers) <= deepest {
		switch {
		case expectsValue && (isAt(s, i, '[') || isAt(s, i, '{')):
			closers += string(rune(s[i] + 2)) // in ASCII, for both brackets
			i++
			expectsValue, isFirst = false, true
		case expectsValue || closers == "":
			return i, closers
		default:
			closer := closers[len(closers)-1]
			var closed bool
			i, closed = nextItem(s, i, isFirst, closer)
			expectsValue, isFirst = !closed, false
			if closed {
				closers = closers[:len(closers)-1]
			} else if closer == '}' {
				_, _, i = scanKey(s, i)
			}
		}
	}
	return -1, ""
}
