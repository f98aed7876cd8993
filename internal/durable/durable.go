// Package durable makes files outlast a power cut.
package durable

import "os"

// SyncDir puts the names in a directory on disk.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
