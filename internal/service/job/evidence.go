package job

import (
	"context"
	"crypto/ed25519"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/daemon"
	"gar/internal/evidence"
	"gar/internal/rpc"
)

// Evidence answers one request to verify the evidence log, or to export it. It
// cannot read the signing key.
func Evidence(ctx context.Context) error {
	a := archivist{exporter{outbox: appliance.OutboxDir, marks: appliance.ExportMarks}, appliance.EvidenceDir}
	mux := rpc.NewMux(appliance.CoreUID)
	api.JobEvidenceExport.Handle(mux, a.export)
	owner := mux.Only(appliance.OwnerUID)
	api.JobEvidenceExportAlone.Handle(owner, a.exportAlone)
	api.JobEvidenceVerify.Handle(owner, a.verify)
	api.JobEvidenceAnchor.Handle(owner, a.anchor)
	return daemon.RunOnce(ctx, mux.ServeOne)
}

// An archivist reads the evidence log in dir.
type archivist struct {
	exporter
	dir string
}

func (a archivist) key() (ed25519.PublicKey, error) {
	return evidence.View{Dir: a.dir}.PublicKey()
}

func (a archivist) anchor(context.Context, rpc.None) (api.Anchor, error) {
	key, err := a.key()
	v, _ := evidence.ReadView(a.dir) // the key is of use even if there is no checkpoint to be read
	return api.AnchorOf(key, v), err
}

// verify checks all that is kept. The log may begin late only where it says that it was pruned.
func (a archivist) verify(_ context.Context, check api.EvidenceCheck) (none api.EvidenceVerdict, err error) {
	if len(check.Key) == 0 {
		if check.Key, err = a.key(); err != nil {
			return none, err
		}
	}
	v, err := evidence.ReadView(a.dir)
	if err != nil {
		return none, err
	}
	base, err := v.Pruned()
	if err != nil {
		return none, err
	}
	log := v.After(base.Seq).Reader()
	defer log.Close()
	result, err := evidence.Verifier{Key: check.Key, Anchors: check.Anchors, After: base}.Log(log)
	return api.EvidenceVerdict{Result: result, Report: result.Report()}, err
}
