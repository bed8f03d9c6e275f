package lines

import (
	"bufio"
	"io"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/linepos"

	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/runtime/format"
)

// growing is a Cutter's state for a followed file, which is read from where the last reading stopped.
type growing struct {
	*format.Tail
	object format.Object
	// isPlain is set if the text is the file's own bytes, so that a line can be found by its offset.
	isPlain bool
	// isWhole, unless it is nil, recognises a line that is complete even without its line break.
	isWhole    func(line string) bool
	hasSkipped bool
	// end is the position after the last block.
	end int64
}

func growingOf(object format.Object, isPlain bool) *growing {
	if object.Tail() != nil {
		return &growing{Tail: object.Tail(), object: object, isPlain: isPlain}
	}
	return nil
}

// endsWhole reports whether the last line of text is known to be whole, though it has no line break.
func (g *growing) endsWhole(text string) bool {
	return g.isPlain && g.isWhole != nil && g.isWhole(text[linebreak.AfterLast(text):])
}

// AwaitsMore reports whether all that the file has is read, and its last line may be cut short.
func (c *Cutter) AwaitsMore() bool { return c.ended && c.growing != nil && c.growing.Waits }

// LeaveUnread ends the reading of a followed file that has no whole line yet.
func (c *Cutter) LeaveUnread() { c.growing.Unended = true }

// skipToTail goes to the offset at which the last reading stopped, if the offset is known. Otherwise the file is cut
// from its start again, and the store drops the lines that it has already seen.
func (c *Cutter) skipToTail() error {
	g := c.growing
	if g == nil || g.hasSkipped {
		return nil
	}
	g.hasSkipped = true
	if g.Offset == 0 || !g.isPlain {
		return nil
	}
	file, err := g.object.Random()
	if err != nil {
		return err
	}
	// The last reading may have taken its last line without the line break, or with only the CR of a CRLF. The rest of
	// that line break then comes first, and starts no new line.
	rest := bufio.NewReader(io.NewSectionReader(file, g.Offset-1, file.Size()-g.Offset+1))
	around, _ := rest.Peek(len("}\r\n")) // a failure comes again with the next read
	known := 1
	switch text := string(around); {
	case strings.HasPrefix(text, "\r\n"):
		known = 2
	case len(text) > 1 && !linepos.IsInLine(g.Line) && !isBreak(text[0]) && isBreak(text[1]):
		known = linebreak.After(text, 1)
	}
	if _, err := rest.Discard(known); err != nil {
		return err
	}
	c.reader, c.carry, c.ended, g.end = rest, nil, false, g.Line
	c.line, _ = linepos.Split(g.Line)
	return nil
}

func isBreak(b byte) bool { return b == '\r' || b == '\n' }

func (c *Cutter) noteBlock(block *Block, whole func(text string) int) {
	if g := c.growing; g != nil {
		g.end = block.end
		g.Unended = whole(block.Text) < len(block.Text) && !g.endsWhole(block.Text)
	}
}

// moveTail notes where the next reading is to start, given the bytes at the end that were not taken.
func (c *Cutter) moveTail(left []byte) {
	g := c.growing
	if g == nil {
		return
	}
	g.Line, g.Offset = max(g.end, c.line), 0
	g.Unended = g.Unended || strings.TrimSpace(string(left)) != ""
	if !g.isPlain {
		return
	}
	if file, err := g.object.Random(); err == nil { // without an offset, the next reading only takes longer
		g.Offset = file.Size() - int64(len(left))
	}
}
