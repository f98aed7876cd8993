package reader

import (
	"context"
	"time"

	"gar/internal/api"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/paper/plugindb"
	"gar/internal/paper/serverlog"
)

const (
	lookEvery = 50 * time.Millisecond
	// maxSnapshotWait is several of GARGuard's intervals.
	maxSnapshotWait = 2 * time.Second
	// maxFileWait is how long a file may take to be written.
	maxFileWait = 500 * time.Millisecond
)

// readings takes what a command's check and undo rest on. None comes from the
// log, in which a player can write.
type readings struct {
	dir, guardDir string
	private       *plugindb.PrivateFinder
}

// A look is one attempt at a reading: a value, or why there is none.
type look struct {
	value  string
	reason observe.Reason
}

func (r readings) take(ctx context.Context, q api.ValueQuery) (observe.Reading, error) {
	if err := q.Name.Check(); err != nil {
		return observe.Reading{}, fault.New(fault.InvalidRequest, "%v", err)
	}
	var seen look
	source := "file"
	switch q.Name.Kind {
	case observe.GameRule, observe.Difficulty:
		source, seen = "guard", r.fromGuard(ctx, q)
	case observe.Whitelisted, observe.WhitelistOn, observe.Banned, observe.Setting:
		seen = settled(ctx, func() look { return r.fromFile(q.Name) })
	}
	reading := observe.NewReading(observe.From(source, time.Now(), seen.reason), seen.value)
	if q.Name.Kind == observe.Setting && r.isPrivate(reading.Value) {
		return observe.Reading{Provenance: observe.From(source, time.Now(), observe.Private)}, nil
	}
	return reading, nil
}

// isPrivate reports whether findings would hide any of a value. An agent is shown earlier values.
func (r readings) isPrivate(value string) bool {
	var s serverlog.Scanner
	hidePrivate(&s, r.dir, r.private)
	return s.Redact(value) != value
}

// fromGuard waits for a snapshot that is younger than the call. An older one,
// however fresh, could show what a command has changed since.
func (r readings) fromGuard(ctx context.Context, q api.ValueQuery) look {
	if q.Run.State != observe.Running {
		return look{reason: observe.ServerNotRunning}
	}
	for began := clock.Monotonic(); ; {
		beat, err := heartbeat(r.guardDir)
		reason := beat.Judge(q.BootID, q.Run, maxSnapshotWait)
		switch {
		case err != nil:
			return look{reason: observe.NoAnswer}
		case reason != "":
			return look{reason: reason}
		case time.Duration(beat.Snapshot.MonotonicNS) >= began:
			return inSnapshot(beat.Snapshot, q.Name)
		case clock.Sleep(ctx, lookEvery) != nil:
			return look{reason: observe.TooOld}
		}
	}
}

func inSnapshot(s observe.Snapshot, name observe.ReadingName) look {
	value := s.World.Difficulty
	if name.Kind == observe.GameRule {
		value = s.World.GameRules[name.Key]
	}
	switch {
	case s.State != observe.GuardReady:
		return look{reason: observe.ServerNotRunning}
	case value != "":
		return look{value: value}
	case name.Kind == observe.GameRule && len(s.World.GameRules) > 0:
		return look{reason: observe.NoSuchKey}
	}
	return look{reason: observe.NotReported}
}

// settled returns what two looks in a row agree on. The server and its plugins
// rewrite their files in place, and half of a file can parse.
func settled(ctx context.Context, read func() look) look {
	deadline := time.Now().Add(maxFileWait)
	for last := read(); clock.Sleep(ctx, lookEvery) == nil; {
		next := read()
		if next == last && next.reason != observe.Unreadable {
			return next
		}
		if last = next; time.Now().After(deadline) {
			break
		}
	}
	return look{reason: observe.Unreadable}
}
