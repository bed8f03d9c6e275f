package job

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

// progress owns standard error while a job runs: its warnings, and on a terminal, a bar.
type progress struct {
	name   string
	rows   atomic.Int64
	warnTo func(string) // nil for standard error
	// log drops its records unless the job has --log.
	log *slog.Logger

	mutex       sync.Mutex
	bar         *progressbar.ProgressBar
	timer       *time.Timer
	lastWarning string
	warnedAt    time.Time
}

func newProgress(j *Job, f *flags) *progress {
	p := &progress{name: j.Name, warnTo: j.Warn, log: slog.New(slog.DiscardHandler)}
	options := &slog.HandlerOptions{Level: f.logLevel}
	if f.log == "" {
		return p
	}
	p.log = slog.New(slog.NewTextHandler(os.Stderr, options))
	if f.log == "json" {
		p.log = slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	p.log = p.log.With("job", j.Name)
	if p.warnTo == nil {
		p.warnTo = func(message string) { p.log.Warn(message) }
	}
	return p
}

const redrawEvery = 200 * time.Millisecond

// The bar is decoration, so errors in drawing it are dropped.

func (p *progress) start(reading flow.Reader, note func() string) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_, total := reading.Progress()
	if total == 0 {
		total = -1 // a spinner
	}
	p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(30),
		progressbar.OptionSetSpinnerChangeInterval(0))
	p.timer = time.AfterFunc(redrawEvery, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.bar == nil {
			return
		}
		done, _ := reading.Progress()
		if total > 0 {
			done = min(done, total-1) // a full bar would finish itself, and the last rows are still to be written
		}
		p.bar.Describe(fmt.Sprintf("%s: %s rows%s", p.name, humanize.Comma(p.rows.Load()), note()))
		_ = p.bar.Set64(done)
		p.timer.Reset(redrawEvery)
	})
}

func (p *progress) stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != nil {
		p.timer.Stop()
		_ = p.bar.Clear()
		p.bar = nil
	}
}

// mute drops all later warnings. The reading of a run that has failed closes in the background, and must not
// reach the caller's Warn after the run has returned.
func (p *progress) mute() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.warnTo = func(string) {}
}

func (p *progress) warn(format string, args ...any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	// Two joins to one table have the same to say of it.
	message := fmt.Sprintf(format, args...)
	if message == p.lastWarning && time.Since(p.warnedAt) < time.Minute {
		return
	}
	p.lastWarning, p.warnedAt = message, time.Now()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	if p.warnTo != nil {
		p.warnTo(message)
		return
	}
	fmt.Fprintf(os.Stderr, "%s: warning: %s\n", p.name, message)
}
