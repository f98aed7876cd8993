package ctl

import (
	"context"
	"fmt"

	"gar/internal/api"
)

type auditPruneCmd struct {
	Through uint64 `placeholder:"SEQ" help:"Keep every segment that has a later record."`
	Unsaved bool   `help:"Delete even what has been neither backed up nor exported."`
}

func (c auditPruneCmd) Run(ctx context.Context, o *owner) error {
	req := api.PruneEvidence{Through: c.Through, Unsaved: c.Unsaved, DryRun: true}
	plan, err := call(ctx, o, api.AuditPrune, req)
	if err != nil {
		return err
	}
	copies := "All were backed up or exported."
	if plan.UnsavedRecords > 0 {
		copies = fmt.Sprintf("%d of them have NO COPY.", plan.UnsavedRecords)
	}
	question := fmt.Sprintf("Records %d to %d are from %s and before. %s Delete them?", plan.FirstSeq, plan.LastSeq, when(plan.Until), copies)
	if err := o.agreed(ctx, question); err != nil {
		return err
	}
	req.Through, req.DryRun = plan.LastSeq, false // no more than was agreed to
	pruned, err := call(ctx, o, api.AuditPrune, req)
	if err != nil {
		return err
	}
	return o.result(pruned, fmt.Sprintf("Deleted records %d to %d, which freed %d KiB.", pruned.FirstSeq, pruned.LastSeq, pruned.Bytes>>10))
}
