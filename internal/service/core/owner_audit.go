package core

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/audit"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/logindex"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/verdict"
)

const (
	// followEvery is how often a reader who waits for a record looks for one.
	followEvery = 200 * time.Millisecond
	// indexEvery bounds how much of the log a search may have to index first.
	indexEvery = 10 * time.Second
)

func (c *core) offerAudit(mux rpc.Mux) {
	own(c, mux, api.AuditRead, c.readEvidence)
	own(c, mux, api.AuditAnchor, c.anchorEvidence)
	own(c, mux, api.AuditExport, c.exportEvidence)
}

func (c *core) readEvidence(ctx context.Context, q api.AuditQuery) (page logindex.Page, err error) {
	if q.Filter.Agents, err = c.principals(q.Filter.Agents); err != nil {
		return page, err
	}
	v := c.log.View()
	if q.Last != nil {
		if q.After, err = c.index.BeforeLast(ctx, v, q.Filter, *q.Last); err != nil {
			return page, err
		}
	}
	page, err = c.index.After(ctx, v, q.Filter, q.After)
	for began := time.Now(); err == nil && q.Wait && len(page.Records) == 0 && time.Since(began) < api.WatchLimit && clock.Sleep(ctx, followEvery) == nil; {
		if v = c.log.View(); v.Head().Seq != page.Through {
			page, err = c.index.After(context.WithoutCancel(ctx), v, q.Filter, page.Through)
		}
	}
	return page, err
}

// principals returns names, and the ID of each session that has one of them.
func (c *core) principals(names []string) (ids []string, _ error) {
	if len(names) == 0 {
		return nil, nil
	}
	err := c.store.View(func(tx *store.Tx) error {
		for s := range tx.Sessions().Newest("") {
			if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, s.Name) && !isPrincipal(name) }) {
				ids = append(ids, s.ID)
			}
		}
		return nil
	})
	return append(ids, names...), err
}

// isPrincipal keeps a session that is named like another principal from passing for it.
func isPrincipal(name string) bool {
	name = strings.ToLower(name)
	number, isSession := strings.CutPrefix(name, "agent-")
	return name == session.Owner || name == itself || name == "server" || isSession && strings.Trim(number, "0123456789") == ""
}

func (c *core) anchorEvidence(context.Context, rpc.None) (api.Anchor, error) {
	c.sign()
	return api.AnchorOf(c.log.PublicKey(), c.log.View()), nil
}

// exportEvidence is recorded first, so an export that reaches to now holds its own record.
func (c *core) exportEvidence(ctx context.Context, wish api.EvidenceWish) (out api.EvidenceExport, _ error) {
	if err := c.record("owner", ownerEvent("audit.export", inert.Clip(wish.File, 100))); err != nil {
		return out, err
	}
	c.segments.copying.RLock()
	defer c.segments.copying.RUnlock()
	v, err := c.log.SignedView()
	if err != nil {
		return out, fault.New(fault.JournalUnavailable, "the evidence log cannot be signed: %v", err)
	}
	order := api.EvidenceOrder{EvidenceWish: wish, View: v, Floor: verdict.DataFloor}
	if out, err = api.JobEvidenceExport.Call(ctx, job(appliance.EvidenceSocket), order); err != nil || out.Damage != "" {
		return out, err
	}
	if err := c.noteExported(out.Result.FirstSeq, out.Result.HeadSeq); err != nil {
		slog.Error("retention does not count this export", "error", err) // which is whole all the same
	}
	return out, nil
}

// tendAudit keeps the index up with the log, and the log up with what went around gar-core.
func (c *core) tendAudit(ctx context.Context) {
	for noted := false; ; {
		c.noteExports()
		if err := c.index.Update(ctx, c.log.View()); err != nil && ctx.Err() == nil {
			slog.Error("the evidence is not indexed yet", "error", err)
		}
		noted = noted || c.noteUnseenLapse(ctx) == nil
		if clock.Sleep(ctx, indexEvery) != nil {
			return
		}
	}
}

// noteUnseenLapse records that the gate is closed if the log last saw it opened:
// the lease ended, or the machine went down, while no gar-core watched.
func (c *core) noteUnseenLapse(ctx context.Context) error {
	c.admission.Lock()
	defer c.admission.Unlock()
	_, order, err := c.barred(ctx)
	if err != nil || order.Held {
		return err
	}
	page, err := c.readEvidence(ctx, api.AuditQuery{Filter: audit.Filter{Event: "gate"}, Last: new(1)})
	if n := len(page.Records); n > 0 && page.Records[n-1].Event.Action == "open" && page.Records[n-1].Event.Decision == "allow" {
		c.noteLapse(order)
	}
	return err
}

// noteExports records those that the owner made while no gar-core could.
func (c *core) noteExports() {
	marks, _ := os.ReadDir(appliance.ExportMarks) // what cannot be read now is noted the next time
	for _, mark := range marks {
		action := "server.export"
		file, ofEvidence := strings.CutPrefix(mark.Name(), appliance.EvidenceMark)
		if ofEvidence {
			action = "audit.export"
		}
		event := ownerEvent(action, inert.Clip(file, 100))
		if info, err := mark.Info(); err == nil {
			event.StartedAt, event.ReasonCode = info.ModTime(), "WITHOUT_CORE"
		}
		if c.record("owner", event) == nil {
			_ = os.Remove(filepath.Join(appliance.ExportMarks, mark.Name())) // or it is noted again
		}
	}
}
