// Package lease is the exchange of files by which GARGuard agrees to each
// renewal of the admission lease.
package lease

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gar/internal/durable"
	"gar/internal/hostile"
)

const (
	offerFile = "offer"
	ackFile   = "ack"
	// ackSize is a nonce of 32 digits, a space, a counter of 20 and a newline.
	ackSize = 54
)

// A Handshake is the pair of directories through which the keeper offers a
// lease and GARGuard acknowledges it.
type Handshake struct {
	OfferDir, AckDir string
}

// Offer proposes a lease for one run of the server until expiry, a reading of
// the monotonic clock. It returns the nonce that GARGuard must echo.
func (h Handshake) Offer(bootID, runID string, expiry time.Duration) (nonce string, err error) {
	var random [16]byte
	_, _ = rand.Read(random[:]) // it cannot fail
	nonce = hex.EncodeToString(random[:])
	line := fmt.Appendf(nil, "gar-offer-1 %s %s %s %d\n", bootID, runID, nonce, expiry.Nanoseconds())
	return nonce, durable.WriteFile(filepath.Join(h.OfferDir, offerFile), line, 0o644)
}

// Withdraw removes the offer, after which GARGuard refuses logins.
func (h Handshake) Withdraw() error {
	if err := os.Remove(filepath.Join(h.OfferDir, offerFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Acknowledged returns GARGuard's counter if it has echoed nonce, and
// otherwise zero.
func (h Handshake) Acknowledged(nonce string) uint64 {
	ack, err := hostile.ReadFile(h.AckDir, ackFile, ackSize)
	digits, echoed := strings.CutPrefix(string(ack), nonce+" ")
	if err != nil || len(ack) != ackSize || !echoed {
		return 0
	}
	counter, err := strconv.ParseUint(strings.TrimSuffix(digits, "\n"), 10, 64)
	if err != nil {
		return 0
	}
	return counter
}
