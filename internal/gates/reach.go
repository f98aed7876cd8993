package gates

import (
	"fmt"
	"path"
	"slices"

	a "gar/internal/appliance"
)

// A Place is something that only some users may reach.
type Place struct {
	Path string
	// Write says that what counts is writing, or connecting. Otherwise it is reading.
	Write bool
	Users []int
}

// Reach holds the users who can reach each place, by its path.
type Reach map[string][]int

// Users returns every user of the appliance but root.
func Users() []int {
	return []int{
		a.FrontUID, a.CoreUID, a.HostUID, a.ExecUID, a.KeeperUID, a.ListenerUID,
		a.JobUID, a.OwnerUID, a.ServerUID, a.ResolverUID, a.ProbeUID, a.SSHUID,
		a.FetchUID, a.BackupUID, a.NotifyUID,
	}
}

// Places returns what the design gives each user, capabilities aside.
func Places() []Place {
	read := func(at string, users ...int) Place { return Place{at, false, users} }
	write := func(at string, users ...int) Place { return Place{at, true, users} }
	places := []Place{
		write(a.AgentSocket, a.FrontUID),
		write(a.OwnerSocket, a.OwnerUID),
		write(a.HostSocket, a.CoreUID),
		write(a.ReaderSocket, a.CoreUID),
		write(a.ExecSocket, a.CoreUID, a.OwnerUID),
		write(a.KeeperSocket, a.CoreUID, a.OwnerUID),
		write(a.PermitSocket, a.ResolverUID),
		write(a.ResolverSocket, a.CoreUID),
		write(a.InspectSocket, a.CoreUID),
		write(a.ProbeSocket, a.CoreUID),
		write(a.ReachSocket, a.CoreUID),
		write(a.SalvageSocket, a.CoreUID),
		write(a.SealSocket, a.CoreUID),
		write(a.ImportSocket, a.CoreUID),
		write(a.ExportSocket, a.CoreUID, a.OwnerUID),
		write(a.EvidenceSocket, a.CoreUID, a.OwnerUID),
		write(a.DownloadSocket, a.CoreUID),
		write(a.BackupSocket, a.CoreUID),
		write(a.BackupDiskSocket, a.CoreUID),
		write(a.FilesSocket, a.CoreUID),
		write(a.NotifySocket, a.CoreUID),
		write(a.ProvisionSocket, a.CoreUID),
		write(a.UpdateSocket, a.CoreUID),
		write(a.DiskInstallSocket, a.CoreUID),
		write(a.OSRebootSocket, a.CoreUID),
		write(a.OSPowerOffSocket, a.CoreUID),
		write(a.RebootSocket, a.ExecUID),
		write(a.SSHDSocket, a.SSHUID),
		write(a.SSHDeskSocket, a.SSHUID),
		write(a.StdioSocket, a.SSHUID),
		write(a.ContainerdSocket, a.HostUID, a.ExecUID),
		write(a.ConsoleIn, a.ExecUID),
		write(a.LeaseDir, a.KeeperUID),
		write(a.GuardDir, a.ServerUID),
		write(a.PolicyFile, a.CoreUID),
		write(a.StateDir),
		write(a.DataDir),
		write(a.InboxDir, a.OwnerUID),
		write(a.OutboxDir, a.JobUID, a.OwnerUID),
		write(a.ExportMarks, a.CoreUID, a.JobUID),
		write(a.StageDir, a.ExecUID),
		write(a.DownloadsDir, a.FetchUID),
		read(path.Dir(a.LatchFile), a.KeeperUID),
		read(a.StateDir + "/containerd"),
		read(a.UpdateDir),
		read(a.CoreDir, a.CoreUID),
		read(a.DatabaseFile, a.CoreUID),
		read(a.OwnerFile, a.CoreUID),
		read(a.SSHDir, a.CoreUID),
		read(a.EvidenceDir, a.CoreUID),
		read(a.ServerDir, a.ServerUID),
		read(a.PointsDir, a.ExecUID),
		read(a.VersionsDir, a.ServerUID),
		read(a.BackupDir, a.BackupUID),
		read(a.ArtifactsDir, a.JobUID),
	}
	for _, clone := range a.Clones() {
		places = append(places, write(clone.ReaderSocket, a.CoreUID), write(clone.ConsoleIn, a.ExecUID), write(clone.PointsDir, a.ExecUID))
	}
	return places
}

// Judge returns nil if r is as designed. A user who cannot reach their own is
// a mismatch too, so that an audit which sees nothing does not pass.
func (r Reach) Judge() error {
	for _, place := range Places() {
		if seen := slices.Sorted(slices.Values(r[place.Path])); !slices.Equal(seen, place.Users) {
			return Mismatch(fmt.Sprintf("%s to be open to users %v alone", place.Path, place.Users), "users %v", seen)
		}
	}
	return nil
}
