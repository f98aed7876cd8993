package ctl

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"path"
	"strings"
	"time"

	"gar/internal/api"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/rpc"
)

// maxAnchorFile is room for years of notifications, pasted into one file.
const maxAnchorFile = 512 << 10

// anchor returns the key and the latest checkpoint: gar-core's, or else those in the log's files.
func (o *owner) anchor(ctx context.Context) (api.Anchor, error) {
	return withOrWithoutCore(ctx, o, api.AuditAnchor, o.archivist, api.JobEvidenceAnchor, rpc.None{})
}

type auditKeyCmd struct{}

func (auditKeyCmd) Run(ctx context.Context, o *owner) error {
	anchor, err := o.anchor(ctx)
	if err != nil {
		return err
	}
	return o.result(struct {
		Key []byte `json:"public_key"`
		ID  string `json:"key_id"`
	}{anchor.Key, evidence.Thumbprint(anchor.Key)}, base64.StdEncoding.EncodeToString(anchor.Key))
}

type auditAnchorCmd struct{}

func (auditAnchorCmd) Run(ctx context.Context, o *owner) error {
	anchor, err := o.anchor(ctx)
	switch {
	case err != nil:
		return err
	case anchor.Checkpoint == nil:
		return fault.New(fault.JournalUnavailable, "the log has no checkpoint that can be read").WithHint("garctl doctor")
	}
	return o.printJSONLine(anchor.Checkpoint)
}

type auditVerifyCmd struct {
	Anchor []string `placeholder:"FILE" sep:"none" help:"A file in the inbox with checkpoints that you kept, which the log must still hold."`
}

func (c auditVerifyCmd) Run(ctx context.Context, o *owner) error {
	latest, err := o.anchor(ctx)
	if err != nil {
		return err
	}
	check := api.EvidenceCheck{Key: latest.Key}
	if latest.Checkpoint != nil {
		check.Anchors = append(check.Anchors, *latest.Checkpoint) // gar-core remembers it, even if the files have been cut
	}
	for _, name := range c.Anchor {
		text, err := o.readInbox(name, maxAnchorFile)
		if err != nil {
			return err
		}
		kept, err := evidence.ParseAnchors(text)
		if err != nil {
			return fault.New(fault.InvalidRequest, "%s: %v", name, err).WithHint("an anchor is what this prints: garctl audit anchor")
		}
		check.Anchors = append(check.Anchors, kept...)
	}
	result, err := api.JobEvidenceVerify.Call(ctx, o.archivist, check)
	if err != nil {
		return err
	}
	if o.json {
		err = o.printJSON(result.Result)
	} else {
		for line := range strings.Lines(result.Report) {
			o.say("%s", strings.TrimSuffix(line, "\n"))
		}
	}
	if err == nil && !result.Intact {
		o.say("To keep the log as it is now: garctl audit export")
		return errUndone
	}
	return err
}

type auditExportCmd struct {
	Name  string `arg:"" optional:"" help:"The file's name. One that ends in .json is a bundle, and one in .jsonl the plain log."`
	Plain bool   `help:"Write the plain log, not a bundle."`
	spanFlags
}

func (c auditExportCmd) file(now time.Time) (string, error) {
	name := cmp.Or(c.Name, now.UTC().Format("evidence-20060102T150405Z"))
	switch suffix := path.Ext(name); {
	case suffix == api.BundleSuffix && c.Plain:
		return "", fault.New(fault.InvalidRequest, "the plain log's name ends in %s", api.LogSuffix)
	case suffix == api.BundleSuffix, suffix == api.LogSuffix:
		return name, nil
	case c.Plain:
		return name + api.LogSuffix, nil
	}
	return name + api.BundleSuffix, nil
}

func (c auditExportCmd) Run(ctx context.Context, o *owner) error {
	file, fileErr := c.file(time.Now())
	span, err := c.span()
	if err := cmp.Or(fileErr, err); err != nil {
		return err
	}
	out, err := withOrWithoutCore(ctx, o, api.AuditExport, o.archivist, api.JobEvidenceExportAlone, api.EvidenceWish{File: file, Span: span})
	switch {
	case err != nil:
		return err
	case o.json:
		err = o.printJSON(out)
	default:
		o.exported(out)
	}
	if err == nil && out.Damage != "" {
		return errUndone
	}
	return err
}

func (t *terminal) exported(out api.EvidenceExport) {
	command := fmt.Sprintf("gar-verify %s --key %s", out.File, cmp.Or(out.KeyFile, "KEY"))
	if r := out.Result; out.Damage != "" {
		t.say("NOT INTACT: %s.", out.Damage)
		t.say("Wrote all of it, as it is, to %s in the outbox: %s.", out.File, size(out.Size))
	} else {
		t.say("Wrote %s to the outbox: %s, records %d to %d, read back as intact.", out.File, size(out.Size), r.FirstSeq, r.HeadSeq)
		if r.FirstSeq > 1 && path.Ext(out.File) == api.LogSuffix {
			command += " --partial"
		}
	}
	if out.Unsigned > 0 {
		t.say("Left out %d later records, which gar-core has not signed yet.", out.Unsigned)
	}
	t.say("To check it on any computer: %s", command)
	t.say("A key that comes with the file proves less than one that you kept from before.")
}
