package evidence

import (
	"crypto/ed25519"
	"fmt"
	"io"
)

// A Head is the last record of a log, and the log's size up to its signature.
type Head struct {
	Seq   uint64
	Hash  string
	Bytes int64
}

// Verify returns nil if r is an intact log that ends at h, signed by key.
func (h Head) Verify(r io.Reader, key ed25519.PublicKey) error {
	v, err := Verifier{Key: key, Growing: true}.Log(r)
	switch {
	case err != nil:
		return err
	case !v.Intact:
		return fmt.Errorf("it has the problem %v", v.Problems[0])
	case v.HeadSeq != h.Seq || v.HeadHash != h.Hash || v.SignedThrough != h.Seq || h.Seq == 0:
		return fmt.Errorf("it does not end with a signature of record %d, %s", h.Seq, h.Hash)
	}
	return nil
}
