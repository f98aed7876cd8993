package job

import (
	"context"
	"crypto/sha512"
	"encoding/hex"
	"io"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/catalog"
	"gar/internal/fault"
	"gar/internal/rpc"
)

func offerCatalog(mux rpc.Mux) {
	api.InspectPlugin.Handle(mux.At(api.Downloaded), intake{inbox: appliance.DownloadsDir, artifacts: appliance.ArtifactsDir}.plugin)
	api.InspectDigests.Handle(mux, intake{inbox: appliance.ArtifactsDir}.digests)
}

func (in intake) digests(ctx context.Context, sums []string) (all []catalog.Digests, _ error) {
	for _, sum := range sums {
		name, err := appliance.Artifact(sum)
		if err != nil {
			return nil, err
		}
		hash := sha512.New()
		err = in.peek(name, func(r io.ReaderAt, size int64) error {
			_, err := io.Copy(hash, io.NewSectionReader(r, 0, size))
			return err
		})
		if fault.Is(err, fault.NotFound) {
			err = fault.New(fault.ExternalIntervention, "the artifacts have lost the jar %s", sum).WithHint("the owner adds it again with: garctl artifact add FILE")
		}
		if err != nil {
			return nil, err
		}
		all = append(all, catalog.Digests{SHA256: sum, SHA512: hex.EncodeToString(hash.Sum(nil))})
	}
	return all, ctx.Err()
}
