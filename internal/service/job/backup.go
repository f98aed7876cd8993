package job

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/backup"
	"gar/internal/daemon"
	"gar/internal/durable"
	"gar/internal/evidence"
	"gar/internal/restic"
	"gar/internal/rpc"
)

// What a backup has besides the server's folder.
const (
	manifestFile = "manifest.json"
	evidenceFile = "evidence.jsonl"
	anchorFile   = "anchor.json"
	artifactsDir = "artifacts"
)

var resticPlace = restic.Place{Dir: appliance.BackupDir, DiskDir: appliance.BackupDiskDir, Patience: 45 * time.Second}

// Backup answers one request about a repository.
func Backup(ctx context.Context) error {
	mux := rpc.NewMux(appliance.CoreUID)
	api.ResticHostKey.Handle(mux, resticPlace.HostKey)
	api.ResticInit.Handle(mux, func(ctx context.Context, t backup.Target) ([]backup.Backup, error) {
		return listAfter(ctx, t, func(r *restic.Repo) error { return r.Init(ctx) })
	})
	api.ResticList.Handle(mux, func(ctx context.Context, t backup.Target) ([]backup.Backup, error) {
		return listAfter(ctx, t, func(r *restic.Repo) error { return r.Reach(ctx) })
	})
	api.ResticCheck.Handle(mux, func(ctx context.Context, req api.CheckBackups) ([]backup.Backup, error) {
		rpc.Report(ctx, rpc.Progress{Doing: "reading the backups back"})
		return listAfter(ctx, req.Target, func(r *restic.Repo) error { return r.Check(ctx, req.Part) })
	})
	api.ResticForget.Handle(mux, forgetBackups)
	api.ResticSave.Handle(mux, saveBackup)
	api.ResticFetch.Handle(mux, fetchBackup)
	api.ResticTidy.Handle(mux, func(context.Context, rpc.None) (rpc.None, error) {
		return rpc.None{}, os.RemoveAll(appliance.FetchedDir)
	})
	return daemon.RunOnce(ctx, mux.ServeOne)
}

func withRepo(t backup.Target, use func(*restic.Repo) error) error {
	r, err := resticPlace.Open(t)
	if err != nil {
		return err
	}
	return errors.Join(use(r), r.Close())
}

func listAfter(ctx context.Context, t backup.Target, first func(*restic.Repo) error) (backups []backup.Backup, _ error) {
	err := withRepo(t, func(r *restic.Repo) (err error) {
		if err = first(r); err == nil {
			backups, err = r.List(ctx)
		}
		return err
	})
	return backups, err
}

func forgetBackups(ctx context.Context, req api.ForgetBackups) ([]backup.Backup, error) {
	rpc.Report(ctx, rpc.Progress{Doing: "deleting what is no longer kept"})
	return listAfter(ctx, req.Target, func(r *restic.Repo) error {
		if len(req.IDs) > 0 {
			return r.Forget(ctx, req.IDs)
		}
		return r.Retain(ctx, req.Appliance, req.Keep, req.Spare)
	})
}

func saveBackup(ctx context.Context, req api.SaveBackup) (saved api.SavedBackup, _ error) {
	m := req.Manifest
	folder, err := appliance.Live().Point(m.Point.Name)
	if err != nil {
		return saved, err
	}
	contents := restic.Contents{Appliance: filepath.Join(appliance.BackupDir, "outgoing"), Server: folder, Exclude: req.Exclude}
	err = withRepo(req.Target, func(r *restic.Repo) (err error) {
		if err = gatherAppliance(contents.Appliance, m); err == nil {
			saved.Backup, saved.Backups, err = r.Save(ctx, contents, backup.Backup{Appliance: m.Enrollment, Kind: m.Point.Kind(), Pinned: req.Pin})
		}
		return errors.Join(err, keepOnly(contents.Appliance, artifactsDir))
	})
	return saved, err
}

// gatherAppliance fills dir with the manifest and with copies of what it names,
// which unlike the originals hold still.
func gatherAppliance(dir string, m backup.Manifest) error {
	manifest, err := json.Marshal(m)
	return errors.Join(err, gatherJars(appliance.ArtifactsDir, filepath.Join(dir, artifactsDir), m), keepOnly(dir, artifactsDir),
		os.WriteFile(filepath.Join(dir, manifestFile), manifest, 0o600),
		os.WriteFile(filepath.Join(dir, anchorFile), []byte(m.Evidence.Anchor+"\n"), 0o644),
		gatherEvidence(appliance.EvidenceDir, filepath.Join(dir, evidenceFile), m.Evidence))
}

// gatherJars makes dir hold those of the artifacts that m names. A copy stays from
// one backup to the next, so that restic need not read it again. On btrfs it takes no room.
func gatherJars(artifacts, dir string, m backup.Manifest) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var names []string
	for _, sum := range m.Jars() {
		name, err := appliance.Artifact(sum)
		if err != nil {
			return err
		}
		names = append(names, name)
		if _, err = os.Lstat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			err = durable.CopyFile(filepath.Join(artifacts, name), filepath.Join(dir, name), os.Getuid())
		}
		if spared := errors.Is(err, fs.ErrNotExist) && !slices.Contains(m.Deployed(), sum); err != nil && !spared {
			return err
		}
	}
	return keepOnly(dir, names...)
}

// keepOnly deletes all else in dir.
func keepOnly(dir string, names ...string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !slices.Contains(names, entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// gatherEvidence joins the segments of the log in dir in one file, as far as they are described.
func gatherEvidence(dir, to string, described backup.Evidence) error {
	view, err := evidence.ReadView(dir)
	if err != nil {
		return err
	}
	log := view.After(described.PrunedSeq).Reader()
	defer log.Close()
	joined, err := os.Create(to)
	if err != nil {
		return err
	}
	if _, err = io.CopyN(joined, log, described.Bytes); err != nil {
		err = &fs.PathError{Op: "copy", Path: dir, Err: err}
	}
	return errors.Join(err, joined.Close())
}
