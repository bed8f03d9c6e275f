package update_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/generated/receipts"
	"github.com/lookupgen/lookupgen/generated/tips"
	"github.com/lookupgen/lookupgen/generated/trips"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/disk/disktest"
)

const (
	before = "1,Leeds,1.00,false 3,Leeds,,false 2,York,,false 4,York,0.50,false"
	after  = "1,Leeds,1.00, 3,Leeds,, 2,York,4.50,true 4,York,0.75,true"
)

// example runs the jobs of specs/tips, with their dataset on a file system that may fail.
type example struct{ dir string }

func newExample(t *testing.T) example {
	t.Helper()
	e, local, stderr := example{t.TempDir()}, disk.Local, os.Stderr
	t.Chdir("../..")
	t.Cleanup(func() { disk.Local, os.Stderr = local, stderr })
	os.Stderr = nil // hundreds of runs fail on purpose
	if err := os.Mkdir(filepath.Join(e.dir, "trips"), 0o777); err != nil {
		t.Fatal(err)
	}
	return e
}

func (e example) run(on *disktest.FS, main func([]string) int, args ...string) error {
	disk.Local = on.ReadingRelative()
	if main(append(args, "--trips.path", e.dir+"/trips/", "--threads", "1")) != 0 {
		return errors.New("the job failed")
	}
	return nil
}

func (e example) rows(t *testing.T, on *disktest.FS) string {
	t.Helper()
	path := filepath.Join(e.dir, "receipts.csv")
	err := e.run(on, receipts.Main, "--receipts.path", path, "--receipts.header", "false")
	content, unread := os.ReadFile(path)
	if err = errors.Join(err, unread); err != nil {
		t.Error(err)
	}
	return strings.Join(strings.Fields(string(content)), " ")
}

func TestAnUpdateUnderACheckpointAppliesOnceWhateverFails(t *testing.T) {
	e := newExample(t)
	update := func(on *disktest.FS) error { return e.run(on, tips.Main, "--checkpoint", e.dir+"/state") }
	disktest.Sweep(t, func(on *disktest.FS) {
		_ = e.run(on, trips.Main)
	}, update, func(on *disktest.FS, failure error) {
		if seen := e.rows(t, on); seen != after && (failure == nil || seen != before) {
			t.Errorf("readers see %s", seen)
		}
		if err, seen := update(on), e.rows(t, on); err != nil || seen != after {
			t.Errorf("after a second run readers see %s: %v", seen, err)
		}
	})
}

func TestCompactingLosesNothingWhateverFails(t *testing.T) {
	e := newExample(t)
	compact := func(on *disktest.FS) error { return e.run(on, tips.Main, "compact") }
	disktest.Sweep(t, func(on *disktest.FS) { _, _ = e.run(on, trips.Main), e.run(on, tips.Main) }, compact,
		func(on *disktest.FS, _ error) {
			seen, err := e.rows(t, on), compact(on)
			pending, _ := on.List(e.dir + "/trips/_lookupgen/pending")
			if again := e.rows(t, on); seen != after || again != after || err != nil || len(pending) > 0 {
				t.Errorf("readers see %s, and after a second run %s, with %q pending: %v", seen, again, pending, err)
			}
		})
}
