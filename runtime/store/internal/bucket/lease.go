package bucket

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// Nothing tells a dead holder from a slow one, so a lease lasts long. It only keeps litter from being cleared.
const leaseLasts, renewEvery = 24 * time.Hour, time.Hour

// lease implements disk.Lock. Its object has new content at each renewal, and so a new etag.
type lease struct {
	fs *FS
	location
	mutex sync.Mutex
	held  *info
	timer *time.Timer
}

// TryLock implements disk.FS.
func (f *FS) TryLock(name string) (disk.Lock, error) {
	l := &lease{fs: f, location: locate(name)}
	var err error
	if l.held, err = f.head(l.location); err == nil && time.Since(l.held.modified) < leaseLasts {
		return nil, disk.ErrLocked
	} else if disk.UnlessMissing(err) != nil {
		return nil, err
	}
	if err := l.write(); errors.Is(err, fs.ErrExist) {
		return nil, disk.ErrLocked
	} else if err != nil {
		return nil, err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.timer = time.AfterFunc(renewEvery, func() {
		_ = l.Renew() // the next commit reports it
		l.timer.Reset(renewEvery)
	})
	return l, nil
}

func (l *lease) write() error {
	u := l.fs.begin(l.location, protection{})
	u.buffer = []byte(u.stamp)
	if err := u.publish(unchanged(l.held)); err != nil {
		return err
	}
	held, err := l.fs.head(l.location)
	if err == nil {
		l.held = held
	}
	return err
}

func (l *lease) Renew() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	// Not every server refuses to match an object that is gone.
	_, err := l.fs.head(l.location)
	if err == nil {
		err = l.write()
	}
	if errors.Is(err, fs.ErrExist) || disk.IsMissing(err) {
		return fmt.Errorf(
			"%s was taken from this run, which had been silent for a day, so its files may be gone; run the job again",
			l.path)
	}
	return err
}

func (l *lease) Close() error {
	l.timer.Stop()
	return nil
}
