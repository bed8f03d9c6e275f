package lines

import (
	"fmt"
	"io"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/linepos"

	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// ObjectCutter reads a file of JSON objects as blocks. A file of lines is cut at a line break, unread. In any other,
// the records must be found one after another, and only their decoding is left to the workers.
type ObjectCutter struct {
	*Cutter
	isFramed bool
	framer   framer
	// before counts the records already cut from the line on which the next block starts.
	before int64
	// failure comes after the last block.
	failure error
}

// NewObjectCutter starts to read a file of JSON objects.
func NewObjectCutter(object format.Object, settings setting.Values) (*ObjectCutter, error) {
	cutter, err := NewCutter(object, settings)
	if err != nil {
		return nil, err
	}
	c := &ObjectCutter{Cutter: cutter}
	if c.isFramed, err = c.lacksLines(); err != nil {
		return nil, err
	}
	g := cutter.growing
	if g != nil && linepos.IsInLine(g.Line) {
		c.isFramed = true
		if g.Offset > 0 && g.isPlain {
			_, c.before = linepos.Split(g.Line)
			c.framer.inArray = g.InArray
		}
	}
	if g != nil && !c.isFramed {
		g.isWhole = isObject
	}
	return c, nil
}

// lacksLines reports whether the records are not one to a line. On a pipe, it waits for enough text to decide.
func (c *ObjectCutter) lacksLines() (bool, error) {
	for {
		start := value.View(c.carry)
		if needsFraming(start) {
			return true, nil
		}
		if c.ended || strings.ContainsAny(strings.TrimLeft(start, " \t\r\n"), "\r\n") {
			return false, nil
		}
		if len(start) >= BlockSize {
			return true, nil
		}
		if _, err := c.PeekMore(); err != nil {
			return false, err
		}
	}
}

// Next returns the next block, or io.EOF.
func (c *ObjectCutter) Next() (*Block, error) {
	if c.isFramed {
		return c.nextFramed()
	}
	block, err := c.Cutter.Next(linebreak.AfterLast)
	if err != nil {
		return nil, err
	}
	block.isJSON, block.end = true, linepos.Of(block.end, 0)
	// More objects may yet join a last line that has no line break.
	if last := recordsOfLines(block.Text, linebreak.AfterLast(block.Text), c.line); last != nil {
		block.end = last[len(last)-1].Position + 1
	}
	return block, nil
}

func (c *ObjectCutter) nextFramed() (*Block, error) {
	if c.failure != nil {
		return nil, c.failure
	}
	var found frames
	records := recordLists.Get()
	block, err := c.Cutter.Next(func(text string) int {
		if found.length == 0 && found.err == nil {
			found = c.framer.frame(text, false, *records)
		}
		if found.err != nil {
			return len(text)
		}
		return found.length
	})
	if err == io.EOF && c.framer.inArray && !c.AwaitsMore() {
		err = fmt.Errorf("%s is cut short: its array is never closed", c.name)
	}
	if err != nil {
		return nil, err
	}
	if c.ended && !c.AwaitsMore() {
		found = c.framer.frame(block.Text, true, *records)
	}
	*records = found.records
	block.isJSON, block.framed = true, records
	line := c.number(block, found.length)
	c.framer, block.end = found.next, linepos.Of(line, c.before)
	if found.err != nil {
		c.failure = fmt.Errorf("%s:%d: %w: %s", c.name, line, found.err,
			value.Excerpt(linebreak.FirstLine(block.Text[found.length:])))
	}
	if c.growing != nil {
		c.growing.end, c.growing.InArray = block.end, c.framer.inArray
	}
	return block, nil
}

// number gives a block's records their positions, and returns the line at a position after them.
func (c *ObjectCutter) number(block *Block, end int) (line int64) {
	line, counted := block.Line, 0
	moveTo := func(at int) {
		if breaks := linebreak.Count(block.Text[counted:at]); breaks > 0 {
			line, c.before = line+breaks, 0
		}
		counted = at
	}
	records := *block.framed
	for i := range records {
		moveTo(records[i].From)
		records[i].Position = linepos.Of(line, c.before)
		c.before++
	}
	moveTo(end)
	return line
}
