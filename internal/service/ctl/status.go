package ctl

import (
	"context"
	"fmt"
	"time"

	"gar/internal/api"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/rpc"
	"gar/internal/tool"
)

type statusCmd struct{}

func (statusCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.GetStatus, rpc.None{}, func(s api.Status) {
		rows := statusRows(s)
		rows.warn(s.Warnings)
		rows.warn(o.refusedSince(ctx, time.Now().Add(-time.Hour)))
		o.print(rows)
	})
}

func statusRows(s api.Status) (rows table) {
	rows.add("Server", describeServer(s))
	rows.add("Gate", describeGate(s.Health.Admission))
	if s.Players.Count != nil {
		rows.add("Players", *s.Players.Count)
	}
	if s.Generation > 0 {
		rows.add("Plugins", fmt.Sprintf("%d, generation %d", s.Plugins, s.Generation))
		rows.add("Qualification", describeGates(s.Qualification))
		rows.add("Backup", describeBackups(s.Backup))
		rows.addAll("Not backed up", notBackedUp(s.Backup))
	}
	if s.Operation != nil {
		rows.add("Last change", describeOperation(*s.Operation))
	}
	if s.Scheduled != nil {
		rows.add("Next change", describeOperation(*s.Scheduled))
	}
	if s.Pending > 0 {
		rows.add("Proposals", fmt.Sprintf("%d waiting: garctl review", s.Pending))
	}
	rows.addAll("Commands", describeChores(s.Chores))
	for _, agent := range s.Suspended {
		rows.add("Suspended", fmt.Sprintf("%s (%s) since %s: garctl agent resume %[1]s", agent.ID, agent.Name, when(agent.Suspension.At)))
	}
	return rows
}

func describeServer(s api.Status) string {
	process := s.Health.Process
	switch {
	case s.Generation == 0:
		return "none"
	case !process.OK():
		return "unknown: containerd cannot be observed"
	case s.Health.Ready:
		return fmt.Sprintf("ready: %s, Minecraft %s", s.Software, s.Server.MinecraftVersion)
	case process.State == observe.Running && process.StopMark != "":
		return "stopping"
	case process.State == observe.Running:
		return "running, not ready"
	case process.State == observe.Exited:
		return fmt.Sprintf("stopped, with exit code %d", process.ExitCode)
	}
	return "stopped"
}

func describeOperation(op tool.Operation) string {
	switch {
	case op.Failure != nil:
		return fmt.Sprintf("%s is %s: %s", op.ID, op.Status, op.Failure.Message)
	case op.HeldFor != "":
		return fmt.Sprintf("%s is held until %s is resumed", op.ID, op.HeldFor)
	case op.Status == operation.Queued && op.Schedule.WhenEmpty:
		return op.ID + " begins when nobody is online"
	case op.Status == operation.Queued && !op.Schedule.At.IsZero():
		return op.ID + " begins at " + when(op.Schedule.At)
	}
	return fmt.Sprintf("%s is %s", op.ID, op.Status)
}

func describeGate(a tool.Admission) string {
	switch {
	case !a.OK():
		return "unknown: nftables cannot be observed"
	case a.Open:
		return "open"
	case a.Reason != "":
		return "closed: " + a.Reason
	}
	return "closed"
}

func describeChores(n api.Chores) (lines []string) {
	add := func(count int, what string) {
		if count > 0 {
			lines = append(lines, fmt.Sprint(count, " ", what))
		}
	}
	add(n.Waiting, "waiting: garctl review")
	add(n.Provisional, "provisional: garctl provisional list")
	add(n.Grants, "granted: garctl access list")
	return lines
}
