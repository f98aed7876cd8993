// Package job is gar-job. Each kind of job is a unit of its own, started for
// one call, that can reach only what that kind needs.
package job

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/daemon"
	"gar/internal/durable"
	"gar/internal/fault"
	"gar/internal/hostile"
	"gar/internal/inert"
	"gar/internal/paper/jar"
	"gar/internal/plugin"
	"gar/internal/rpc"
)

// Inspect answers one request to take a jar from the inbox into the artifacts.
func Inspect(ctx context.Context) error {
	in := intake{inbox: appliance.InboxDir, artifacts: appliance.ArtifactsDir}
	mux := rpc.NewMux(appliance.CoreUID)
	api.InspectPlugin.Handle(mux, in.plugin)
	api.InspectOnly.Handle(mux, in.describe)
	api.InspectServer.Handle(mux, in.server)
	api.InspectKeep.Handle(mux, in.keep)
	downloaded := intake{inbox: appliance.DownloadsDir, artifacts: in.artifacts}
	api.InspectServer.Handle(mux.At(api.Downloaded), downloaded.server)
	api.InspectKeep.Handle(mux.At(api.Downloaded), downloaded.keep)
	api.InspectCanaries.Handle(mux, intake{inbox: appliance.CanaryDir, artifacts: in.artifacts}.canaries)
	api.InspectKnown.Handle(mux, intake{inbox: in.artifacts, artifacts: in.artifacts}.known)
	offerFetched(mux)
	offerCatalog(mux)
	return daemon.RunOnce(ctx, mux.ServeOne)
}

type intake struct{ inbox, artifacts string }

func (in intake) plugin(_ context.Context, name string) (a plugin.Artifact, err error) {
	a.SHA256, err = in.store(name, readInto(&a))
	return a, err
}

// describe is plugin, but stores nothing.
func (in intake) describe(_ context.Context, name string) (a plugin.Artifact, err error) {
	a.SHA256, err = in.look(name, func(r io.ReaderAt, size int64) error {
		return refusalOf(name, readInto(&a)(r, size))
	})
	return a, err
}

func readInto(a *plugin.Artifact) func(io.ReaderAt, int64) error {
	return func(r io.ReaderAt, size int64) (err error) {
		a.Size = size
		a.Descriptor, err = jar.Inspect(r, size)
		return err
	}
}

// refusalOf names the file that err, if there is one, is about.
func refusalOf(name string, err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.InvalidRequest, "%s: %v", inert.Line(name), err)
}

func (in intake) server(_ context.Context, name string) (s plugin.Server, err error) {
	s.SHA256, err = in.store(name, func(r io.ReaderAt, size int64) (err error) {
		if s.MinecraftVersion, err = jar.InspectServer(r, size); err == nil {
			s.Mojang, err = jar.Mojang(r, size)
		}
		return err
	})
	return s, err
}

func (in intake) canaries(ctx context.Context, _ rpc.None) (canaries [3]plugin.Artifact, err error) {
	for i, name := range []string{"a.jar", "b.jar", "broken.jar"} {
		if canaries[i], err = in.plugin(ctx, name); err != nil {
			break
		}
		canaries[i].Trusted = true
	}
	return canaries, err
}

// known describes the jars of a folder, from their stored copies. It leaves
// out a plugin that has none, or is not where it would have been put.
func (in intake) known(ctx context.Context, jars map[string]string) (d plugin.Deployment, _ error) {
	name, err := appliance.Artifact(jars[appliance.ServerJar])
	if err == nil {
		d.Server, err = in.server(ctx, name)
	}
	if err != nil {
		return d, fault.New(fault.NotFound, "the data volume holds no server whose jar the owner has installed")
	}
	for _, path := range slices.Sorted(maps.Keys(jars)) {
		name, _ := appliance.Artifact(jars[path])
		if a, err := in.plugin(ctx, name); err == nil && a.Path() == path && a.SHA256 == jars[path] {
			d.Plugins = append(d.Plugins, a)
		}
	}
	return d, nil
}

// store copies a file from the inbox, and keeps the copy under its hash if
// accept takes it. Only the copy is hashed and read, so that an upload still
// under way cannot make the two disagree.
func (in intake) store(name string, accept func(io.ReaderAt, int64) error) (string, error) {
	source, err := in.open(name)
	if err != nil {
		return "", err
	}
	defer source.Close()
	copied, err := os.CreateTemp(in.artifacts, "*.part")
	if err != nil {
		return "", err
	}
	defer os.Remove(copied.Name())
	defer copied.Close()

	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(copied, hash), io.LimitReader(source, jar.MaxSize+1))
	if err != nil {
		return "", err
	}
	if err := accept(copied, size); err != nil {
		return "", refusalOf(name, err)
	}
	sum := hex.EncodeToString(hash.Sum(nil))
	file, err := appliance.Artifact(sum)
	if err != nil {
		return "", err
	}
	if err := copied.Sync(); err != nil {
		return "", err
	}
	if err := os.Rename(copied.Name(), filepath.Join(in.artifacts, file)); err != nil {
		return "", err
	}
	return sum, durable.SyncDir(in.artifacts)
}

func (in intake) open(name string) (*os.File, error) {
	root, err := os.OpenRoot(in.inbox)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, info, err := hostile.Open(root, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, api.NotInInbox(name)
	case err != nil:
		return nil, fault.New(fault.InvalidRequest, "%s", inert.Line(err.Error()))
	case info.Size() > jar.MaxSize:
		_ = file.Close()
		return nil, fault.New(fault.InvalidRequest, "%q is larger than the limit of %d MiB", name, jar.MaxSize>>20)
	}
	return file, nil
}
