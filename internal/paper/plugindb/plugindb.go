// Package plugindb finds the databases outside the server's folder that a
// plugin's settings select, which a rollback does not cover, and the ports on
// which they have it listen. It also finds the secrets in those settings, so
// that they can be kept out of what agents read.
//
// Plugins share no schema, so this reads their settings as a person would: by
// the names of keys and of database products. When in doubt it reports a
// database, since a false alarm only makes a failed change ask the owner.
package plugindb

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"gar/internal/hostile"
	"gar/internal/inert"
	"gar/internal/migration"
	"gar/internal/observe"
	"gar/internal/plugin"
)

const (
	maxReported  = 4   // databases for each plugin
	maxSpellings = 4   // folders for each plugin, whose names differ in case
	maxFileName  = 200 // bytes
)

// Find returns the outside databases that the given plugins use, one of each
// kind for a plugin, in the order of ids. root is the server's folder. Nothing
// that a file holds is returned, and the work for each plugin is bounded.
//
// Settings that are there but cannot be read count as a database of the kind
// "unknown". Only a failure to list plugins/ is an error.
func Find(root *os.Root, ids []plugin.ID) (found []observe.Database, _ error) {
	located, err := Locate(root, ids)
	for _, database := range located {
		found = append(found, database.Database)
	}
	return found, err
}

// Locate is Find, with where each database is. Of what the files hold, it
// returns only host names, addresses and ports.
func Locate(root *os.Root, ids []plugin.ID) (found []migration.Database, _ error) {
	folders, err := foldersOf(root)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		e := weigh(root, first(folders[id], maxSpellings))
		for _, used := range first(e.conclude(), maxReported) {
			at := e.placeOf(used)
			found = append(found, migration.Database{
				Database: observe.Database{Plugin: string(id), Kind: string(used.kind), File: inert.Clip(used.file, maxFileName)},
				Host:     at.host, Port: at.port,
			})
		}
		delete(folders, id)
	}
	return found, nil
}

// foldersOf returns, in order, the folders that each plugin may have.
func foldersOf(root *os.Root) (map[plugin.ID][]string, error) {
	entries, err := hostile.ReadDir(root, "plugins")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing the plugins' folders: %w", err)
	}
	folders := map[plugin.ID][]string{}
	for _, entry := range entries {
		id := plugin.IDOf(entry.Name())
		folders[id] = append(folders[id], path.Join("plugins", entry.Name()))
	}
	for _, spellings := range folders {
		slices.Sort(spellings)
	}
	return folders, nil
}

// weigh reads all the settings of one plugin together, since one file often
// describes a database and another chooses it.
func weigh(root *os.Root, folders []string) *evidence {
	e := new(evidence)
	for file, text := range settingsFiles(root, folders) {
		switch {
		case text == nil:
			e.chosen.add(mention{kind: unknown, file: file})
		case concernsStorage(file, text):
			e.read(file, parse(file, text))
		}
	}
	return e
}

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }
