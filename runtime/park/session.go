package park

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/chain"
)

// formatVersion rises with any change to a token, a place or an entry.
const formatVersion = 1

// session is the lots during one of a job's sessions. It implements job.ParkedRows. Only the queues are used outside
// the job's own goroutine.
type session struct {
	*Lots
	options flow.Options

	mutex  sync.Mutex
	queues []*queue

	// In a group each assigned partition is a scope, by the prefix of its rows' places. Otherwise there is one.
	scopes   []*scope
	byPrefix map[string]*scope
	// files is nil without a checkpoint, and chains outside a group.
	files  *files
	chains []*chain.Chain
	// unwritten counts the bytes that have yet to go to those.
	unwritten int
	stored    []byte
}

// scope is how far the lots have come with the entries of a part of the stream. Each lot's leave in their order.
type scope struct {
	// Last is the sequence of the newest entry. Done has, for each lot, one up to which its entries have left.
	Last int64   `json:"last_entry"`
	Done []int64 `json:"done"`

	// parked counts, for each lot, the entries that have not.
	parked []int64
	// chain is nil outside a group.
	chain *chain.Chain
}

func (s *session) newScope() *scope {
	added := &scope{Done: make([]int64, len(s.List)), parked: make([]int64, len(s.List))}
	s.scopes = append(s.scopes, added)
	return added
}

// oldest returns a sequence before which every entry has left.
func (c *scope) oldest() int64 {
	oldest := c.Last + 1
	for lot, count := range c.parked {
		if count > 0 {
			oldest = min(oldest, c.Done[lot]+1)
		}
	}
	return oldest
}

func (c *scope) isEmpty() bool { return slices.Max(c.parked) == 0 }

func (s *session) open(ctx context.Context, options flow.Options, stream flow.Source) error {
	s.options = options
	s.rows.Store(0)
	for range s.List {
		s.queues = append(s.queues, newQueue())
	}
	if options.Assignment == nil {
		s.newScope()
		return nil
	}
	if err := s.takeOver(ctx, stream); err != nil {
		return fmt.Errorf("the group %s: %w", options.Assignment.Group, err)
	}
	return nil
}

func (s *session) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, q := range s.queues {
		q.close()
	}
	s.queues = nil
	if s.chains != nil {
		s.chains[0].Logs.Close()
	}
}

func (s *session) scopeOf(place flow.Place) *scope {
	if s.byPrefix == nil {
		return s.scopes[0]
	}
	return s.byPrefix[place.Prefix]
}

// Add implements job.ParkedRows.
func (s *session) Add(ctx context.Context, rows []flow.Parked) error {
	const mostUnwritten = 4 << 20
	for _, row := range rows {
		c := s.scopeOf(row.Place)
		if c.parked[row.Lot] == 0 {
			c.Done[row.Lot] = c.Last
		}
		c.Last++
		e := &entry{Parked: row, sequence: c.Last, due: time.Now().Add(s.List[row.Lot].Every).UnixMilli()}
		if err := s.enqueue(c, e); err != nil {
			return err
		}
		s.unwritten += len(s.stored)
		if s.files != nil {
			s.files.unwritten = append(s.files.unwritten, s.stored...)
		} else if c.chain != nil {
			c.chain.Unwritten, c.chain.Mark = append(c.chain.Unwritten, s.stored...), c.Last
		}
	}
	if s.unwritten < mostUnwritten {
		return nil
	}
	return s.flush(ctx)
}

// enqueue leaves the entry's stored form in stored.
func (s *session) enqueue(c *scope, e *entry) error {
	s.stored = e.append(s.stored[:0])
	c.parked[e.Lot]++
	s.rows.Add(1)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := s.queues[e.Lot].push(s.stored); err != nil {
		return fmt.Errorf("parking a row: %w", err)
	}
	return nil
}

// remove follows the consuming of an entry's split.
func (s *session) remove(e *entry) {
	c := s.scopeOf(e.Place)
	c.Done[e.Lot] = e.sequence
	c.parked[e.Lot]--
	s.rows.Add(-1)
}

func (s *session) flush(ctx context.Context) (err error) {
	s.unwritten = 0
	if s.files != nil {
		err = s.files.flush(s.scopes[0].Last)
	} else {
		err = chain.Flush(ctx, s.chains)
	}
	if err != nil {
		return fmt.Errorf("storing the parked rows: %w", err)
	}
	return nil
}

// restore parks the stored entries that have not left.
func (s *session) restore(c *scope, entries io.Reader, size int64) error {
	for from := bufio.NewReaderSize(entries, 64<<10); ; {
		e, err := readEntry(from, size)
		switch {
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		case e.Lot >= len(s.List) || s.scopeOf(e.Place) != c:
			return errDamaged
		case e.sequence <= c.Done[e.Lot]:
			continue
		}
		e.due = min(e.due, time.Now().Add(s.List[e.Lot].Every).UnixMilli())
		if err := s.enqueue(c, e); err != nil {
			return err
		}
	}
}

// fingerprint puts into words what the stored rows depend on, with a line for each lot.
func (s *session) fingerprint() (lines []string) {
	for _, lot := range s.List {
		lines = append(lines, lot.Join+", with "+strings.Join(lot.Columns, ", "))
	}
	return lines
}

// Name implements commit.Participant.
func (*session) Name() string { return "parked" }

// Prepare implements commit.Participant.
func (s *session) Prepare(ctx context.Context, _ uint64) (any, error) {
	if err := s.flush(ctx); err != nil || s.files == nil {
		return nil, err
	}
	return s.token(), nil
}

// Publish implements commit.Participant.
func (s *session) Publish(ctx context.Context) error {
	if s.files != nil {
		s.files.removeUnused()
	}
	chain.Trim(ctx, s.chains)
	return nil
}
