package temporal_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/generated/rates"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/disk/disktest"
)

func TestStateSurvivesAFaultAtAnyOperation(t *testing.T) {
	dir, local, stderr := t.TempDir(), disk.Local, os.Stderr
	t.Chdir("../..")
	defer func() { disk.Local, os.Stderr = local, stderr }()
	os.Stderr = nil // hundreds of runs fail on purpose
	convert := func(on *disktest.FS, interval string) error {
		disk.Local = on.ReadingRelative()
		if rates.Main([]string{
			"--converted.path", dir + "/out/", "--converted.header", "false", "--checkpoint", dir + "/state",
			"--rejects", dir + "/late",
			"--batch-rows", "3", "--commit-interval", interval, "--state", "memory",
		}) != 0 {
			return errors.New("the job failed")
		}
		return nil
	}
	disktest.Sweep(t, func(*disktest.FS) {}, func(on *disktest.FS) error { return convert(on, "1ns") },
		func(on *disktest.FS, _ error) {
			err := convert(on, "1h")
			files, listErr := dataset.New(on, dir+"/out").Files()
			var got []string
			for _, f := range files {
				content, _ := disk.ReadFile(on, f.Path)
				for line := range strings.FieldsSeq(string(content)) {
					got = append(got, line[:2]+line[strings.LastIndex(line, ",")+1:])
				}
			}
			late, _ := disk.ReadFile(on, dir+"/late")
			if err != nil || listErr != nil || strings.Join(got, " ") != "1,92.00 3,52.50 2,93.00 4, 6,9.30" ||
				strings.Count(string(late), "\n") != 1 {
				t.Errorf("the rows are %q, and the late ones %q: %v, %v", got, late, err, listErr)
			}
		})
}
