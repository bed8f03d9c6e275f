package cli

import (
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// Console owns standard error while a job runs: its warnings, and on a terminal, a bar. It is safe for concurrent use.
type Console struct {
	name     string
	rows     atomic.Int64
	warnTo   func(string) // nil for standard error
	showsBar bool
	redact   func(string) string
	// Log drops its records unless the job has --log.
	Log *slog.Logger

	mutex       sync.Mutex
	bar         *progressbar.ProgressBar
	timer       *time.Timer
	lastWarning string
	warnedAt    time.Time
}

// NewConsole returns the console of a job. warnTo, unless it is nil, takes the warnings in place of standard error.
func NewConsole(name string, f *Flags, warnTo func(string)) *Console {
	c := &Console{name: name, warnTo: warnTo, showsBar: !f.Quiet && f.Log == "", Log: slog.New(slog.DiscardHandler)}
	c.redact = f.Environment.Redact
	options := &slog.HandlerOptions{Level: f.LogLevel}
	if f.Log == "" {
		return c
	}
	options.ReplaceAttr = func(_ []string, a slog.Attr) slog.Attr {
		if a.Value.Kind() == slog.KindString && a.Key != slog.MessageKey {
			a.Value = slog.StringValue(c.redact(a.Value.String()))
		}
		return a
	}
	c.Log = slog.New(slog.NewTextHandler(os.Stderr, options))
	if f.Log == "json" {
		c.Log = slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	c.Log = c.Log.With("job", name)
	if c.warnTo == nil {
		c.warnTo = func(message string) { c.Log.Warn(message) }
	}
	return c
}

const redrawEvery = 200 * time.Millisecond

// SetRows sets the count of rows that the bar shows.
func (c *Console) SetRows(rows int64) { c.rows.Store(rows) }

// StartBar shows a reader's progress, followed by a note. The bar is decoration, so errors in drawing it are dropped.
func (c *Console) StartBar(reader flow.Reader, note func() string) {
	if !c.showsBar || !term.IsTerminal(int(os.Stderr.Fd())) {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	_, total := reader.Progress()
	if total == 0 {
		total = -1 // a spinner
	}
	c.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(30),
		progressbar.OptionSetSpinnerChangeInterval(0))
	c.timer = time.AfterFunc(redrawEvery, func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.bar == nil {
			return
		}
		done, _ := reader.Progress()
		if total > 0 {
			done = min(done, total-1) // a full bar would finish itself, and the last rows are still to be written
		}
		c.bar.Describe(fmt.Sprintf("%s: %s rows%s", c.name, humanize.Comma(c.rows.Load()), note()))
		_ = c.bar.Set64(done)
		c.timer.Reset(redrawEvery)
	})
}

// StopBar removes the bar, if there is one.
func (c *Console) StopBar() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.bar != nil {
		c.timer.Stop()
		_ = c.bar.Clear()
		c.bar = nil
	}
}

// Mute drops all later warnings. The reader of a run that has failed closes in the background, and must not
// reach the caller's Warn after the run has returned.
func (c *Console) Mute() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.warnTo = func(string) {}
}

// Warn prints a warning, unless it repeats the last one within a minute.
func (c *Console) Warn(format string, args ...any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// Two joins to one table have the same to say of it.
	message := c.redact(fmt.Sprintf(format, args...))
	if message == c.lastWarning && time.Since(c.warnedAt) < time.Minute {
		return
	}
	c.lastWarning, c.warnedAt = message, time.Now()
	if c.bar != nil {
		_ = c.bar.Clear()
	}
	if c.warnTo != nil {
		c.warnTo(message)
		return
	}
	fmt.Fprintf(os.Stderr, "%s: warning: %s\n", c.name, message)
}
