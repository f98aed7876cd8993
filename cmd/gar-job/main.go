// Command gar-job does one piece of work for gar-core, and exits.
package main

import (
	"gar/internal/daemon"
	"gar/internal/service/job"
)

func main() {
	daemon.Main(daemon.Roles{
		"inspect": job.Inspect, "probe": job.Probe, "reach": job.Reach, "salvage": job.Salvage, "seal": job.Seal,
		"import": job.Import, "export": job.Export, "download": job.Download, "files": job.Files,
		"backup": job.Backup, "backup-disk": job.BackupDisk, "notify": job.Notify, "evidence": job.Evidence,
		"os-update": job.UpdateOS, "os-install": job.InstallOS, "os-check": job.CheckOS,
	})
}
