package verdict

import (
	"fmt"
	"maps"
	"slices"

	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/plugin"
)

// CleanStop returns nil if everything shows that a run saved its worlds and
// ended because it was asked to. The exit code alone shows nothing: Paper
// exits 0 after most crashes.
func CleanStop(p observe.Process, log observe.Log, folder observe.Folder) error {
	var why string
	switch {
	case p.State != observe.Exited:
		why = "its exit was not seen"
	case p.StopMark == "":
		why = "nobody asked it to stop"
	case p.ExitCode != 0:
		why = fmt.Sprintf("it exited with code %d", p.ExitCode)
	case log.Trouble != "":
		why = fmt.Sprintf("its log says %q", log.Trouble)
	case log.CrashReport:
		why = "it wrote a crash report"
	case !log.StopBegan || !log.Saved:
		why = "its log does not show that the worlds were saved"
	case folder.Locked:
		why = "a world is still locked"
	default:
		return nil
	}
	return fault.New(fault.PreconditionUnavailable, "the server did not stop cleanly: %s", why)
}

// Jars maps the path of each jar of d, within the server's folder, to its
// SHA-256.
func Jars(d plugin.Deployment) map[string]string {
	jars := map[string]string{appliance.ServerJar: d.Server.SHA256}
	for _, a := range d.Plugins {
		jars[a.Path()] = a.SHA256
	}
	return jars
}

// Holds returns nil if the live subvolume is the folder of d and has its jars.
func Holds(d plugin.Deployment, live observe.Subvolume, folder observe.Folder) error {
	if live.UUID != d.Folder {
		return fault.New(fault.ExternalIntervention, "the server's folder is subvolume %q, and the journal expects %q",
			live.UUID, d.Folder).WithHint("if this folder is the right one: garctl server start --repair")
	}
	jars := Jars(d)
	for _, name := range slices.Sorted(maps.Keys(jars)) {
		if folder.Jars[name] != jars[name] {
			return fault.New(fault.ExternalIntervention, "%s is not the jar that the journal expects", name).
				WithHint("to put the recorded jars back: garctl server stop, then garctl server start --repair")
		}
	}
	return nil
}
