package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/catalog"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/session"
)

// maxWaiting is how many jars may wait for the owner's trust.
const maxWaiting = 32

// inspected is what a catalogue's file turned out to be, so that none is fetched to be refused twice.
type inspected struct {
	artifact plugin.Artifact
	// refusal is why it is no plugin at all.
	refusal error
}

func (i inspected) admit(expected plugin.ID, server plugin.Server) error {
	if i.refusal != nil {
		return i.refusal
	}
	return catalog.Admit(i.artifact, expected, server)
}

// A delivery is one file on its way from a catalogue to the artifacts.
type delivery struct {
	*core
	by       session.Session
	expected plugin.ID
	file     catalog.File
	origin   catalog.Origin
}

// errNotHeld says that a jar would be accepted, if its file were there.
var errNotHeld = errors.New("the jar is not stored")

// obtain downloads the file only if there is no other way to know the outcome.
func (d delivery) obtain(ctx context.Context) (a plugin.Artifact, err error) {
	if a, err = d.recall(); !errors.Is(err, errNotHeld) {
		return a, err
	}
	d.catalog.staging.Lock()
	defer d.catalog.staging.Unlock()
	if a, err = d.recall(); !errors.Is(err, errNotHeld) {
		return a, err // another has fetched it meanwhile
	}
	floor, err := d.floor(ctx)
	if err != nil {
		return a, err
	}
	err = d.lendDownloads(ctx, func(downloads rpc.Client) error {
		if err := d.allowance(d.by.ID).download(d.file.Size, time.Now()); err != nil {
			return err
		}
		err := d.commit(func(tx *change) error {
			tx.record("catalog", d.event("download", d.file.SHA256+d.file.SHA512))
			return d.withdrawn(tx.Tx, d.by.ID)
		})
		if err != nil {
			return err
		}
		name, err := api.DownloadPlugin.Call(ctx, d.catalog.job(appliance.DownloadSocket), api.FetchPlugin{Service: d.origin.Project.ID.Service(), File: d.file, LeaveBytes: floor})
		if err != nil {
			if errors.Is(context.Cause(ctx), errClaimed) {
				d.allowance(d.by.ID).refund(d.file.Size, time.Now())
			}
			return orHint(err, "nothing was stored; try again later")
		}
		a, err = d.shelve(context.WithoutCancel(ctx), downloads.Patient(), name)
		return err
	})
	return a, err
}

// recall is obtain for a file that has been seen before.
func (d delivery) recall() (plugin.Artifact, error) {
	seen, found := d.catalog.inspected.get(d.file.Digests)
	if !found {
		return seen.artifact, errNotHeld
	}
	return seen.artifact, d.accept(seen, false)
}

// shelve has a download inspected and stored, and deletes it again unless it is accepted.
func (d delivery) shelve(ctx context.Context, downloads rpc.Client, name string) (plugin.Artifact, error) {
	d.catalog.shelf.Lock()
	defer d.catalog.shelf.Unlock()
	a, err := api.InspectPlugin.Call(ctx, downloads, name)
	if fault.Is(err, fault.InvalidRequest) {
		err = fault.New(fault.UnsupportedPluginTransition, "whatever the catalogue says, %q is no plugin for Paper: %s", d.file.Name, strings.TrimPrefix(err.Error(), name+": ")).
			WithHint("stage another version")
		d.catalog.inspected.put(d.file.Digests, inspected{refusal: err})
	}
	if err != nil {
		return a, err
	}
	// The download job, which faces the network, is not taken at its word.
	stored, err := api.InspectDigests.Call(ctx, d.inspector.Patient(), []string{a.SHA256})
	if err == nil && !slices.ContainsFunc(stored, d.file.Is) {
		err = errAltered(plugin.Download{File: d.file.Name})
	}
	if err == nil {
		d.catalog.inspected.put(d.file.Digests, inspected{artifact: a})
		err = d.accept(inspected{artifact: a}, true)
	}
	if err != nil {
		d.warnings.set("refused jar", d.forget(ctx, []string{a.SHA256}))
	}
	return a, err
}

// accept judges a jar by its real name, and records it. One that is already an artifact
// keeps its source and its trust, unless it is untrusted, and this delivery is trusted or
// the owner's: a session may have found the same bytes in a stranger's project.
func (d delivery) accept(seen inspected, stored bool) error {
	a, now := seen.artifact, time.Now().UTC()
	return d.commit(func(tx *change) error {
		if err := d.withdrawn(tx.Tx, d.by.ID); err != nil {
			return err
		}
		s := sourcesIn(tx.Tx)
		if err := seen.admit(d.expected, s.Server); err != nil {
			return err
		}
		if err := s.allow(d.by.Scope, a.Plugin()); err != nil {
			return fmt.Errorf("the jar is %s: %w", a, err)
		}
		a.Source = d.origin.String()
		a.Trusted = catalog.Doubt(a, d.origin.Project.ID, s.trusts[a.Plugin()], s.Deployment) == ""
		switch held, found := tx.Artifacts().Get(a.ID()); {
		case found && (held.Trusted || !a.Trusted && d.by.ID != session.Owner):
			if staged, expires := tx.Staged().Get(a.ID()); expires {
				staged.At = now
				tx.Staged().Put(a.ID(), staged)
			}
			return nil
		case !a.Trusted && d.by.ID != session.Owner && len(untrusted(tx.Tx)) >= maxWaiting:
			return fault.New(fault.RateLimited, "%d jars already wait for the owner's trust", maxWaiting).
				WithHint("the owner trusts or removes some: garctl artifact list")
		case !found && !stored:
			return errNotHeld
		}
		tx.Artifacts().Put(a.ID(), a)
		tx.Matches().Put(a.SHA256, catalog.Match{SHA256: a.SHA256, Origin: &d.origin})
		tx.Staged().Put(a.ID(), catalog.Staged{Artifact: a.ID(), By: d.by.ID, At: now})
		tx.record("catalog", d.event(map[bool]string{true: "stage.trusted", false: "stage.untrusted"}[a.Trusted], a.SHA256))
		return nil
	})
}

func (d delivery) event(action, sum string) evidence.Event {
	event := catalogEvent(d.by.ID, action, "jar", sum)
	event.DecisionID = string(d.origin.Project.ID) + "@" + d.origin.VersionID
	return event
}
