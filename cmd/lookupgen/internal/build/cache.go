package build

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/gen"
	"github.com/lookupgen/lookupgen/internal/release"
)

// keepFor is how long a cached binary stays after its last use.
const keepFor = 7 * 24 * time.Hour

// Cached returns the path of a job's binary for this machine. It calls building first if there is none yet.
func Cached(ctx context.Context, job *gen.Job, building func()) (string, error) {
	m, err := newModule(job)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "lookupgen", "jobs")
	binary := filepath.Join(cache, m.digest(), Executable(job.Name(), runtime.GOOS))
	// Only Go knows whether the source of a function has changed.
	if _, err := os.Stat(binary); err == nil && job.FunctionsFolder() == "" {
		_ = os.Chtimes(filepath.Dir(binary), time.Time{}, time.Now()) // at worst it is built again next week
		return binary, nil
	}
	building()
	evict(cache)
	// The binary gets its real name only when it is complete, because another run may be about to start it.
	partial := fmt.Sprintf("%s.%d.partial", binary, os.Getpid())
	if err := m.build(ctx, job, partial, "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH); err != nil {
		return "", err
	}
	if err := os.Rename(partial, binary); err != nil {
		return "", errors.Join(err, os.Remove(partial))
	}
	return binary, nil
}

// Executable returns the file name of a program on an operating system.
func Executable(name, goos string) string {
	if goos == "windows" {
		return name + ".exe"
	}
	return name
}

func (m module) digest() string {
	hash := sha256.New()
	hash.Write([]byte(release.Version()))
	for _, name := range slices.Sorted(maps.Keys(m)) {
		_, _ = fmt.Fprintf(hash, "%q %d\n%s", name, len(m[name]), m[name]) // a hash does not fail
	}
	return fmt.Sprintf("%.12x-%s-%s", hash.Sum(nil), runtime.GOOS, runtime.GOARCH)
}

// evict removes what has not been used lately, as far as it can.
func evict(cache string) {
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepFor {
			_ = os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
}
