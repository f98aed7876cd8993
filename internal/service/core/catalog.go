package core

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"gar/internal/api"
	"gar/internal/catalog"
	"gar/internal/clock"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/store"
	"gar/internal/tool"
)

// expireEvery is how often staged jars are looked at.
const expireEvery = time.Hour

// catalogState is all that gar-core knows of the catalogues beyond its journal. No
// service is asked anything until the owner or a session with the capability does.
type catalogState struct {
	// socket is empty outside tests.
	socket string

	precedence precedence

	lines memo[catalog.Service, *line]
	// refreshing is held while answers are renewed, so that none is asked for twice.
	refreshing sync.Mutex
	listings   memo[listingKey, listing]
	refreshes  errands[string, problems]

	// staging is held from deciding that a file is needed until it is an artifact.
	staging    sync.Mutex
	stagings   errands[staging, staged]
	offers     memo[offerKey, datedOffer]
	inspected  memo[catalog.Digests, inspected]
	allowances memo[string, allowance]

	// shelf is held while the artifacts' files and their records may disagree.
	shelf sync.Mutex
}

func (c *core) offerCatalog(tools toolbox) {
	offer(tools, tool.ListUpdates, c.listUpdates)
	offer(tools, tool.StageArtifact, c.stageArtifact)
}

func (c *core) ownCatalog(mux rpc.Mux) {
	own(c, mux, api.CatalogList, c.listCatalog)
	own(c, mux, api.CatalogMatch, c.ownerMatch)
	own(c, mux, api.CatalogUpdates, c.ownerUpdates)
	own(c, mux, api.CatalogTrust, c.trustProjects)
	own(c, mux, api.CatalogUntrust, c.untrustProjects)
	own(c, mux, api.CatalogStage, c.ownerStage)
	own(c, mux, api.ArtifactTrust, c.trustArtifact)
	own(c, mux, api.ArtifactRemove, c.removeArtifact)
}

// tendCatalog deletes the staged jars that nothing has come to use.
func (c *core) tendCatalog(ctx context.Context) {
	for ctx.Err() == nil {
		c.warnings.set("staged", c.expireStaged(ctx, time.Now()))
		_ = clock.Sleep(ctx, expireEvery)
	}
}

func (c *core) expireStaged(ctx context.Context, now time.Time) error {
	var all []catalog.Staged
	err := c.store.View(func(tx *store.Tx) error {
		all = slices.DeleteFunc(slices.Collect(tx.Staged().Newest("")), func(s catalog.Staged) bool { return !s.Expired(now) })
		return nil
	})
	for _, s := range all {
		_, dropErr := c.dropArtifact(ctx, s.Artifact, func(tx *change, a plugin.Artifact) error {
			if s, found := tx.Staged().Get(s.Artifact); !found || !s.Expired(now) {
				return fault.New(fault.TargetBusy, "%s has just been asked for", a)
			}
			tx.record("catalog", catalogEvent(itself, "expire", "jar", a.SHA256))
			return nil
		})
		if !fault.Is(dropErr, fault.TargetBusy) && !fault.Is(dropErr, fault.NotFound) {
			err = errors.Join(err, dropErr)
		}
	}
	return err
}

func catalogEvent(by, action, kind, resource string) evidence.Event {
	return decided(evidence.Event{AgentID: by, Action: action, ResourceType: kind, ResourceID: resource}, nil)
}
