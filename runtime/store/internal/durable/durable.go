// Package durable makes changes to local files survive a loss of power.
package durable

import (
	"errors"
	"os"
	"runtime"
)

// WriteFile writes a new file and syncs it.
func WriteFile(path string, content []byte) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

// SyncFolder syncs the names in a folder, where the system needs that.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
