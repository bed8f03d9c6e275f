package servers

import (
	"cmp"
	"os"
	"path/filepath"
)

// BinDir is the checkout's bin folder, where make installs what the tests need.
var BinDir = findBinDir()

// installDir holds the servers that the system lacks. Beside it lie the folder lake and the program kfake.
var installDir = cmp.Or(os.Getenv("LOOKUPGEN_SERVERS"), filepath.Join(BinDir, "servers"))

func findBinDir() string {
	dir, _ := os.Getwd() // Without it, nothing is found and the tests say so.
	for dir != filepath.Dir(dir) && !exists(filepath.Join(dir, "go.mod")) {
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, "bin")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Installed reports whether make has installed the servers in this checkout, or LOOKUPGEN_SERVERS names their folder.
func Installed() bool {
	if os.Getenv("LOOKUPGEN_SERVERS") != "" {
		return true
	}
	return exists(filepath.Join(BinDir, "kfake")) && exists(Python())
}

// Python returns the path of the interpreter that has PyIceberg, pyarrow and pandas.
func Python() string { return filepath.Join(installDir, "../lake/bin/python") }
