//go:build unix

package evidence

import (
	"crypto/ed25519"
	"errors"
	"path/filepath"
)

// PublicKey returns the key that lies beside the log.
func (v View) PublicKey() (ed25519.PublicKey, error) {
	return ReadPublicKey(filepath.Join(v.Dir, publicKeyFile))
}

// Pruned returns the last record that the log says it has given up. Unlike
// [View.Base], it does not move when a segment is simply taken away.
func (v View) Pruned() (Head, error) {
	base, err := latestBase(View{Dir: v.Dir, Segments: v.Segments[len(v.Sealed()):]})
	if errors.Is(err, ErrMalformed) {
		return v.Base(), nil // verifying reports the line
	}
	return base, err
}
