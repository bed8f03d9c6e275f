package text

import (
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/internal/marks"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// lead is the text from the end of one value to the start of the next value, or to the start of the next line. A file
// has few leads, mostly in the same order. So the reader predicts the next lead and compares bytes, instead of parsing
// a key.
type lead struct {
	head
	text string
	next *lead
	// spans is where the column's spans start in a run. twin is the same for the cell that says whether the field is
	// absent.
	spans, twin int
	opens, ends bool
	// nested stands before the first gap of an array or an object that follows it.
	nested gap
}

// leads holds the leads of one block.
type leads struct {
	texts intern.Strings
	all   []*lead
	// guesses has, by a hash of some text's first bytes, the lead that was last found at such text.
	guesses [256]*lead
	// start stands before each line.
	start lead
	// isIrregular is set once the block's lines have proved too irregular, and are all left to a Row.
	isIrregular bool
}

// noLead matches no text.
var noLead = lead{head: noHead}

// CutJSON adds up to most regular lines, starting at from. It returns how many it added and where they end. A regular
// line is one object, each of whose keys either matches a column exactly or resembles none. The block must be UTF-8.
func (r *Run) CutJSON(from, most int) (rows, end int) {
	if !r.isMarked {
		r.startJSON()
	}
	block, last := blockOf(r.text), len(r.text)-2*slack
	for end = from; rows < most && !r.leads.isIrregular; rows, end = rows+1, from {
		spans := r.spans[r.len:]
		for before := &r.leads.start; ; {
			if from > last {
				return rows, end
			}
			l := before.next
			if !l.startsAt(block, from) || len(l.text) > 16 && !strings.HasPrefix(r.text[from:], l.text) {
				l = r.guessLead(from)
				if l == nil || l.opens != (before == &r.leads.start) {
					return rows, end
				}
				before.next = l
			}
			from, before = from+len(l.text), l
			if l.ends {
				break
			}
			var s span
			if first := peek(block, from); first == '"' {
				if to := r.stops.Near(from + 1); peek(block, to) == '"' {
					s, from = span{int32(from + 1), int32(to), jsonString, plain}, to+1
				}
			} else if to := r.nonDigits.Near(from); to > from && (first != '0' || to == from+1) {
				if peek(block, to) == '.' && peek(block, to+1)-'0' <= 9 {
					to = r.nonDigits.Near(to + 1)
				}
				if next := peek(block, to); next == ',' || next == '}' || next == ' ' {
					s, from = span{int32(from), int32(to), jsonLiteral, plain}, to
				}
			}
			if s.place != plain {
				if s, from = r.cutValue(l, from); from < 0 {
					return rows, end
				}
			}
			spans[l.spans], spans[l.twin] = s, s
		}
		r.len++
	}
	return rows, end
}

func (r *Run) startJSON() {
	r.isMarked, r.leads.isIrregular, r.leads.all, r.leads.start.next = true, false, r.leads.all[:0], &noLead
	r.gaps.reset()
	clear(r.leads.guesses[:])
	r.leads.texts.Reset(len(r.row.cells))
	r.findJSONMarks()
}

func (r *Run) findJSONMarks() {
	r.stops.Find(r.text, marks.Class{One: '"', Other: '\\', More: ' ' - 1})
	r.nonDigits.Find(r.text, marks.Class{First: '9' + 1, More: 255 - 10})
}

// cutValue cuts any value that follows a lead, and returns where it ends. The end is negative if the value is invalid,
// does not end in its line, or ends near the block's end.
func (r *Run) cutValue(l *lead, from int) (s span, end int) {
	for isAt(r.text, from, ' ') {
		from++
	}
	if (isAt(r.text, from, '[') || isAt(r.text, from, '{')) && r.gaps.credit > 0 {
		if end := r.skipNested(&l.nested, from); end > 0 && end <= len(r.text)-slack {
			return spanOf(from, end, jsonNested), end
		}
	}
	end, found := scanValue(r.text, from, 0)
	if end < 0 || end > len(r.text)-slack || found == jsonNested &&
		(strings.IndexByte(r.text[from:end], '\n') >= 0 || strings.IndexByte(r.text[from:end], '\r') >= 0) {
		return s, -1
	}
	return spanOf(from, end, found), end
}

// guessLead is findLead with a second guess, by the first bytes. That serves records whose fields come in any order.
func (r *Run) guessLead(from int) *lead {
	const guessedBytes = 6
	block := blockOf(r.text)
	guess := &r.leads.guesses[load(block, from)<<(64-8*guessedBytes)*0x9E3779B97F4A7C15>>56]
	if l := *guess; l != nil && l.startsAt(block, from) &&
		(len(l.text) <= 16 || strings.HasPrefix(r.text[from:], l.text)) {
		return l
	}
	*guess = r.findLead(from)
	return *guess
}

// findLead returns the lead at a position, or nil if what is there is not regular.
func (r *Run) findLead(from int) *lead {
	const longestKey = 2 * marks.Reach
	end := r.stops.Near(from)
	switch r.text[end] {
	case '\r':
		end++
	case '"':
		end = r.stops.Near(end + 1)
		if r.text[end] != '"' {
			end = r.stops.Near(end)
		}
		for end++; end < from+longestKey && r.text[end] == ' '; {
			end++
		}
		if r.text[end+1] == ' ' {
			end++
		}
	}
	text := r.text[from : end+1]
	if code := r.leads.texts.Find(text); code >= 0 {
		return r.leads.all[code]
	}
	l := r.newLead(text)
	r.leads.isIrregular = r.leads.isIrregular || len(r.leads.all) >= mostSteps
	if l != nil {
		r.leads.texts.Add(text)
		r.leads.all = append(r.leads.all, l)
	}
	return l
}

// newLead returns nil unless text is a brace or a comma and then a key and its colon, or is a closing brace and a line
// break.
func (r *Run) newLead(text string) *lead {
	noCell := len(r.row.cells) * r.size
	l := &lead{text: text, next: &noLead, spans: noCell, twin: noCell}
	l.head = headOf(text)
	l.nested.next = [2]*gap{&noGap, &noGap}
	if before, ends := strings.CutSuffix(text, "\n"); ends {
		l.ends = true
		if strings.Trim(strings.TrimSuffix(before, "\r"), " ") != "}" {
			return nil
		}
		return l
	}
	parts := strings.Split(text, `"`)
	if len(parts) != 3 || plainRun(parts[1], 0) < len(parts[1]) || strings.Trim(parts[2], " ") != ":" {
		return nil
	}
	l.opens = strings.Trim(parts[0], " ") == "{"
	if !l.opens && strings.Trim(parts[0], " ") != "," {
		return nil
	}
	m := r.row.object.exact[parts[1]]
	if m == nil && r.row.object.folded[schema.Fold(parts[1])] == nil {
		return l
	} else if m == nil || m.inner != nil || len(m.cells) > 2 {
		r.leads.isIrregular = true
		return nil
	}
	l.spans, l.twin = m.cells[0].position*r.size, m.cells[len(m.cells)-1].position*r.size
	if parts := &r.parts[m.cells[0].position]; parts.owner != nil {
		l.nested.parts = parts
	}
	return l
}
