package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gar/internal/api"
	"gar/internal/observe"
	"gar/internal/plugin"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

func (c *core) identity(ctx context.Context, s session.Session, _ tool.None) (tool.Identity, error) {
	state, err := c.state()
	target := c.target(state)
	identity := tool.Identity{
		Provenance: from("journal", nil),
		Target:     "server", Enrollment: target.Enrollment, Generation: target.Generation, Tuple: target.Tuple,
		MinecraftVersion: state.Deployment.Server.MinecraftVersion, Software: c.health(ctx).software(),
		Mode: "READ_ONLY", Gates: state.Qualification.Gates(target.Tuple),
		Session: s.ID, SessionExpires: s.ExpiresAt, Scope: s.Scope,
	}
	for i := range identity.Gates {
		// What a gate saw can quote the name of a player's file.
		identity.Gates[i].Expected, identity.Gates[i].Seen = "", ""
	}
	if state.Qualification.Qualified(target.Tuple) == nil && len(s.Scope.Actions) > 0 {
		identity.Mode, identity.MutationEnabled = "OWNER_APPROVAL", true
	}
	return identity, err
}

func (c *core) getHealth(ctx context.Context, _ session.Session, _ tool.None) (tool.Health, error) {
	return c.health(ctx).Health, nil
}

func (c *core) getPlayers(ctx context.Context, _ session.Session, _ tool.None) (tool.Players, error) {
	return c.health(ctx).players(), nil
}

func (v vitals) players() tool.Players {
	players := tool.Players{Provenance: v.Guard.Provenance}
	if players.OK() {
		players.Count = &v.snapshot.Players
	}
	return players
}

func (c *core) getPerformance(ctx context.Context, _ session.Session, _ tool.None) (p tool.Performance, _ error) {
	v := c.health(ctx)
	if p.Game.Provenance = v.Guard.Provenance; p.Game.OK() {
		s := v.snapshot
		p.Game.TPS, p.Game.MSPT, p.Game.HeapUsed, p.Game.HeapMax = s.TPS[:], &s.MSPT, s.HeapUsed, s.HeapMax
	}
	var err error
	p.Container.Provenance = observe.From("procfs", time.Now(), observe.ServerNotRunning)
	if !v.down() {
		p.Container.Usage, err = api.ReadUsage.Call(ctx, c.reader, v.process())
		p.Container.Provenance = from("procfs", err)
	}
	p.Disk.Disk, err = ask(ctx, c.host, api.HostDisk)
	p.Disk.Provenance = from("btrfs", err)
	return p, nil
}

// recentErrors pages by position in the latest run's findings. A cursor from
// an earlier run starts over, since all of this run's findings are new to it.
func (c *core) recentErrors(ctx context.Context, page tool.Page) (tool.Errors, error) {
	limit, err := page.Size()
	if err != nil {
		return tool.Errors{}, err
	}
	runID, position, _ := strings.Cut(page.Cursor, ":")
	skip, err := strconv.ParseUint(position, 10, 16)
	if err != nil && page.Cursor != "" {
		return tool.Errors{}, errCursor
	}

	// A recent look would not do: naming an earlier run makes the reader start over.
	var log observe.Log
	process, err := ask(ctx, c.host, api.HostProcess)
	if err == nil && process.State != observe.Absent {
		log, err = api.ReadLog.Call(ctx, c.reader, process)
	}
	result := tool.Errors{Provenance: from("log", err), Untrusted: true}
	if err == nil && !log.Complete {
		result.Provenance = observe.From("log", time.Now(), observe.NoLog)
	}
	if runID != process.RunID {
		skip = 0
	}
	if err == nil && skip == 0 {
		result.Previous, _ = api.ReadPreviousRun.Call(ctx, c.reader, process) // only to explain
	}
	result.Total = len(log.Findings)
	first := min(int(skip), len(log.Findings))
	var more bool
	if result.Errors, more = take(slices.Values(log.Findings[first:]), limit); more {
		result.NextCursor = fmt.Sprintf("%s:%d", process.RunID, first+len(result.Errors))
	}
	return result, nil
}

func (c *core) listPlugins(ctx context.Context, s session.Session, at tool.Cursor) (tool.Plugins, error) {
	result, err := c.plugins(ctx)
	if err != nil {
		return result, err
	}
	err = c.store.View(func(tx *store.Tx) error {
		if _, found := tx.Artifacts().Get(at.Cursor); !found && at.Cursor != "" {
			return errCursor
		}
		inScope := views(tx.Artifacts().Newest(at.Cursor), func(a plugin.Artifact) (tool.Artifact, bool) {
			return tool.ArtifactOf(a), s.Scope.Covers(a.Plugin())
		})
		var more bool
		if result.Artifacts, more = take(inScope, tool.MaxLimit); more {
			result.NextCursor = result.Artifacts[len(result.Artifacts)-1].ID
		}
		return nil
	})
	slices.SortFunc(result.Artifacts, func(a, b tool.Artifact) int {
		return strings.Compare(string(a.Plugin)+" "+a.Version, string(b.Plugin)+" "+b.Version)
	})
	return result, err
}

func (c *core) plugins(ctx context.Context) (tool.Plugins, error) {
	deployment, err := c.deployed()
	if err != nil {
		return tool.Plugins{}, err
	}
	v := c.health(ctx)
	result := tool.Plugins{Provenance: v.Guard.Provenance}
	if result.Plugins, err = c.attribute(ctx, v, deployment); err != nil {
		result.Provenance = from("procfs", err)
	}
	return result, nil
}

// shownCopies is how many restore points, and how many backups, get_backup_status lists.
const shownCopies = 20

func (c *core) copies(ctx context.Context, _ session.Session, _ tool.None) (tool.Backups, error) {
	points, err := c.points()
	backups, backupsErr := c.backupState()
	result := tool.Backups{Provenance: from("btrfs", nil)}
	for _, b := range slices.Backward(backups.Backups[max(len(backups.Backups)-shownCopies, 0):]) {
		result.Backups = append(result.Backups, tool.Copy{
			ID: b.Name, Kind: b.Kind, TakenAt: b.TakenAt, AgeSeconds: int64(time.Since(b.TakenAt).Seconds()), LastCheck: backups.Seen.UTC(),
		})
	}
	for _, point := range points[:min(len(points), shownCopies)] {
		seen, err := api.HostPoint.Call(ctx, c.host, point.Name)
		if err != nil {
			return tool.Backups{Provenance: from("btrfs", err)}, nil
		}
		if seen.UUID != point.UUID {
			continue
		}
		result.RestorePoints = append(result.RestorePoints, tool.Copy{
			ID: point.Name, Kind: point.Kind(), TakenAt: point.TakenAt,
			AgeSeconds: int64(time.Since(point.TakenAt).Seconds()), LastCheck: time.Now().UTC(),
		})
	}
	return result, errors.Join(err, backupsErr)
}
