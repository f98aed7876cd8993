package job

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/backup"
	"gar/internal/disk"
	"gar/internal/durable"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/hostile"
	"gar/internal/restic"
	"gar/internal/rpc"
	"gar/internal/verdict"
)

func fetchBackup(ctx context.Context, req api.FetchBackup) (f api.FetchedBackup, _ error) {
	into := restic.Contents{Appliance: appliance.FetchedDir, Server: appliance.BackupStage.Dir()}
	var err error
	if f.Backups, err = listAfter(ctx, req.Target, func(r *restic.Repo) error { return r.Reach(ctx) }); err != nil {
		return f, err
	}
	b, err := backup.Find(f.Backups, req.Name)
	if err != nil {
		return f, err
	}
	if err := os.RemoveAll(into.Appliance); err != nil {
		return f, err
	}
	room, err := disk.Room(into.Server)
	if err := errors.Join(err, verdict.DataRoom(room, uint64(b.Bytes)+req.LeaveBytes, b.Name)); err != nil {
		return f, err
	}
	if err := withRepo(req.Target, func(r *restic.Repo) error { return r.Fetch(ctx, b.ID, into) }); err != nil {
		return f, err
	}
	manifest, err := hostile.ReadFile(into.Appliance, manifestFile, backup.MaxManifest)
	if err != nil {
		return f, err
	}
	if f.Manifest, err = backup.ParseManifest(manifest); err != nil || len(req.EvidenceKey) == 0 {
		return f, err
	}
	err = verifyEvidence(into.Appliance, f.Manifest.Evidence, req.EvidenceKey)
	if f.Verified = err == nil; !f.Verified && !req.Unverified {
		return f, err
	}
	f.Evidence = "evidence-of-" + b.Name + ".jsonl"
	return f, keepEvidence(into.Appliance, filepath.Join(appliance.OutboxDir, f.Evidence), f.Manifest.Evidence)
}

// verifyEvidence returns nil if the log in dir is the one described, and key has signed it.
func verifyEvidence(dir string, described backup.Evidence, key []byte) error {
	refuse := func(why string) error {
		return fault.New(fault.VerificationFailed, "the backup's evidence %s", why).
			WithHint("use the newest sheet; to take the server all the same: garctl backup recover --unverified")
	}
	if !described.Key.Equal(ed25519.PublicKey(key)) {
		return refuse("has another key than the recovery sheet")
	}
	log, err := os.OpenInRoot(dir, evidenceFile)
	if err != nil {
		return err
	}
	defer log.Close()
	base, head := evidence.Head{Seq: described.PrunedSeq, Hash: described.PrunedHash}, evidence.Head{Seq: described.Seq, Hash: described.Hash}
	if err := evidence.VerifyCopy(log, key, base, head); err != nil {
		return refuse(fmt.Sprint("does not verify: ", err))
	}
	return nil
}

// keepEvidence copies the log in dir, with the key that it claims beside it.
func keepEvidence(dir, to string, described backup.Evidence) error {
	return errors.Join(
		durable.CopyFile(filepath.Join(dir, evidenceFile), to, os.Getuid()),
		durable.WriteFile(to+".pub", append(base64.StdEncoding.AppendEncode(nil, described.Key), '\n'), 0o644))
}

// offerFetched has the inspector take in the jars of a fetched backup.
func offerFetched(mux rpc.Mux) {
	api.InspectFetched.Handle(mux, intake{inbox: appliance.FetchedArtifactsDir, artifacts: appliance.ArtifactsDir}.fetched)
}

// fetched stores those of the jars with these hashes that are in the inbox of in.
// They were inspected when the owner first added them.
func (in intake) fetched(_ context.Context, sums []string) (stored []string, _ error) {
	for _, want := range sums {
		name, err := appliance.Artifact(want)
		if err != nil {
			return nil, err
		}
		switch sum, err := in.store(name, func(io.ReaderAt, int64) error { return nil }); {
		case fault.Is(err, fault.NotFound):
		case err != nil:
			return nil, err
		case sum != want:
			return nil, fault.New(fault.VerificationFailed, "the backup's jar %s has another hash", name)
		default:
			stored = append(stored, sum)
		}
	}
	return stored, nil
}
