package appliance

import (
	"fmt"
	"path"
)

// A Site is a place for a server to run. Each has a folder, a container and a
// network namespace of its own, and the same verbs and observations.
type Site struct {
	// Name is the container's ID, and the prefix of the site's calls.
	Name string
	// Dir is the server's folder, and PointsDir holds its copies.
	Dir, PointsDir string
	GuardDir       string
	// LeaseDir is empty for a site that admits nobody.
	LeaseDir              string
	ConsoleIn, ConsoleOut string
	NetNS                 string
	// Address is where the site's reader pings the server.
	Address      string
	ReaderSocket string
}

// Live is the owner's server.
func Live() Site {
	return Site{
		Name: "server", Dir: ServerDir, PointsDir: PointsDir, GuardDir: GuardDir, LeaseDir: LeaseDir,
		ConsoleIn: ConsoleIn, ConsoleOut: ConsoleOut, NetNS: ServerNetNS, Address: ServerAddress, ReaderSocket: ReaderSocket,
	}
}

// TrialHeap is the most heap, in bytes, that the qualification's clone takes.
const TrialHeap = 1 << 30

// RehearsalSites is how many rehearsals can run at once.
const RehearsalSites = 3

// CloneSlice is the cgroup of the clones' containers, which gives way to all others.
const CloneSlice = "clones.slice"

// Trial is where the qualification runs.
func Trial() Site { return clone("trial") }

// Rehearsals are where rehearsals run.
func Rehearsals() (sites []Site) {
	for n := range RehearsalSites {
		sites = append(sites, clone(fmt.Sprint("rehearsal", n+1)))
	}
	return sites
}

// Clones returns every site but the owner's server.
func Clones() []Site { return append(Rehearsals(), Trial()) }

// clone is a throwaway copy of the owner's server, whose namespace has only a loopback.
func clone(name string) Site {
	dir, run := path.Join(DataDir, name), "/run/gar/"+name
	return Site{
		Name: name, Dir: dir + "/server", PointsDir: dir + "/points", GuardDir: run,
		ConsoleIn: run + ".in", ConsoleOut: "/dev/null", NetNS: "/run/netns/gar-" + name,
		Address: fmt.Sprintf("127.0.0.1:%d", ServerPort), ReaderSocket: run + "-reader.sock",
	}
}

// Gated reports whether players can be let into s.
func (s Site) Gated() bool { return s.LeaseDir != "" }

// Point returns the path of a restore point, or of a clone of one.
func (s Site) Point(name string) (string, error) {
	if !pointName.MatchString(name) {
		return "", fmt.Errorf("%q is not the name of a restore point", name)
	}
	return path.Join(s.PointsDir, name), nil
}
