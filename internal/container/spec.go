package container

import (
	"context"
	"path"
	"slices"
	"strconv"

	"github.com/containerd/containerd/v2/contrib/seccomp"
	"github.com/containerd/containerd/v2/core/containers"
	"github.com/containerd/containerd/v2/pkg/oci"
	"github.com/opencontainers/runtime-spec/specs-go"

	"gar/internal/appliance"
	"gar/internal/btrfs"
	"gar/internal/jvm"
)

// maxOpenFiles leaves room for a large server's region files and players.
const maxOpenFiles = 16384

// A Run is one start of the server.
type Run struct {
	ID string
	// Jars are bound read-only onto themselves. The paths are relative to the
	// server's folder, and the caller has checked that no link is on the way.
	Jars []string
	Java jvm.Launch
}

func (run Run) spec(site appliance.Site, bootID string) []oci.SpecOpts {
	// A server would inherit its shim's score, and outlive the keeper when memory runs out.
	oomScore, cgroup := 200, path.Join("/", namespace, site.Name)
	if !site.Gated() {
		// It runs beside the owner's server, and gives way to it.
		oomScore, cgroup = 1000, path.Join("/", appliance.CloneSlice, site.Name)
	}
	return []oci.SpecOpts{
		oci.WithProcessArgs(slices.Concat([]string{"/usr/bin/java"}, run.Java.Args(), []string{
			"-Dgar.boot=" + bootID, "-Dgar.run=" + run.ID,
			"-jar", appliance.ServerJar,
			"--nogui", "--nojline", "--port", strconv.Itoa(appliance.ServerPort),
			"--add-plugin", appliance.GuardMount,
		})...),
		oci.WithProcessCwd(appliance.ServerMount),
		oci.WithEnv([]string{"PATH=/usr/bin", "HOME=" + appliance.ServerMount, "LANG=C.UTF-8"}),
		oci.WithHostname("localhost"), // plugins look their own name up
		oci.WithRootFSReadonly(),
		oci.WithCapabilities(nil),
		oci.WithMounts(run.mounts(site)),
		oci.WithLinuxNamespace(specs.LinuxNamespace{Type: specs.NetworkNamespace, Path: site.NetNS}),
		oci.WithCgroup(cgroup),
		confine,
		func(_ context.Context, _ oci.Client, _ *containers.Container, s *specs.Spec) error {
			s.Process.OOMScoreAdj = &oomScore
			return nil
		},
	}
}

func (run Run) mounts(site appliance.Site) []specs.Mount {
	inFolder := func(name, mode string) specs.Mount {
		return bind(path.Join(site.Dir, name), path.Join(appliance.ServerMount, name), mode)
	}
	mounts := []specs.Mount{
		// Plugins unpack native libraries here, so it must be executable.
		{Type: "tmpfs", Source: "tmpfs", Destination: "/tmp", Options: []string{"nosuid", "nodev", "exec", "mode=1777", "size=1g"}},
		bind(appliance.GuardJar, appliance.GuardMount, "ro"),
		bind(appliance.ResolvConf, "/etc/resolv.conf", "ro"),
		bind(site.GuardDir, appliance.GuardDir, "rw"),
		inFolder(".", "rw"),
		// A mount point cannot be renamed, which keeps the jars where they are.
		inFolder(appliance.PluginsDir, "rw"),
	}
	if site.Gated() {
		mounts = append(mounts, bind(site.LeaseDir, appliance.LeaseDir, "ro"))
	}
	for _, jar := range run.Jars {
		mounts = append(mounts, inFolder(jar, "ro"))
	}
	return mounts
}

func bind(source, destination, mode string) specs.Mount {
	return specs.Mount{Type: "bind", Source: source, Destination: destination, Options: []string{"bind", "nosuid", "nodev", mode}}
}

func confine(_ context.Context, _ oci.Client, _ *containers.Container, s *specs.Spec) error {
	s.Process.User = specs.User{UID: appliance.ServerUID, GID: appliance.ServerUID}
	s.Process.Rlimits = []specs.POSIXRlimit{{Type: "RLIMIT_NOFILE", Soft: maxOpenFiles, Hard: maxOpenFiles}}
	s.Linux.Seccomp = withoutBtrfs(seccomp.DefaultProfile(s))
	return nil
}

// withoutBtrfs takes the btrfs ioctls out of an allow-list. With them the
// server could nest a subvolume in its folder, which a restore point would
// leave empty.
//
// Seccomp can test masked bits only for equality, so "the type is not btrfs"
// becomes eight rules, each allowing types that differ from it in one bit.
func withoutBtrfs(profile *specs.LinuxSeccomp) *specs.LinuxSeccomp {
	for i := range profile.Syscalls {
		rule := &profile.Syscalls[i]
		rule.Names = slices.DeleteFunc(rule.Names, func(name string) bool { return name == "ioctl" })
	}
	const typeShift = 8
	for n := range 8 {
		bit := uint64(1) << (typeShift + n)
		profile.Syscalls = append(profile.Syscalls, specs.LinuxSyscall{
			Names:  []string{"ioctl"},
			Action: specs.ActAllow,
			Args:   []specs.LinuxSeccompArg{{Index: 1, Op: specs.OpMaskedEqual, Value: bit, ValueTwo: bit &^ (btrfs.Magic << typeShift)}},
		})
	}
	return profile
}
