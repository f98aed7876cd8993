package exec

import (
	"errors"
	"fmt"
	"io/fs"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/btrfs"
)

func snapshot(name string) error {
	point, err := appliance.Point(name)
	if err != nil {
		return err
	}
	return ignore(btrfs.Snapshot(appliance.ServerDir, point), fs.ErrExist)
}

func clone(req api.Clone) error {
	point, err := appliance.Point(req.Point)
	if err != nil {
		return err
	}
	clone, err := appliance.Point(req.Name)
	if err != nil {
		return err
	}
	return ignore(btrfs.Clone(point, clone), fs.ErrExist)
}

// exchange goes by UUID, because a second exchange would undo the first.
func exchange(req api.Exchange) error {
	path, err := appliance.Point(req.Name)
	if err != nil {
		return err
	}
	live, err := btrfs.Identify(appliance.ServerDir)
	if err != nil || live.UUID == req.UUID {
		return err
	}
	clone, err := btrfs.Identify(path)
	if err != nil {
		return err
	}
	if clone.UUID != req.UUID {
		return fmt.Errorf("%s is not subvolume %s", req.Name, req.UUID)
	}
	return btrfs.Exchange(appliance.ServerDir, path)
}

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
