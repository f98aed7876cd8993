// Package firewall is the kernel's side of admission and egress: the table
// "inet gar". Its rules are fixed, in units/gar.nft; what changes is its sets.
package firewall

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"github.com/google/nftables"

	"gar/internal/appliance"
)

// A Table is the firewall. The zero value is ready, and safe for concurrent use.
type Table struct {
	mu sync.Mutex
	// conn is kept open, because closing a netfilter socket takes the kernel
	// longer than any of the calls. It is nil until needed, and after an error,
	// which may have left answers unread.
	conn *nftables.Conn
	// answers says when each was last given.
	answers map[answer]time.Time
}

// Reload atomically replaces every rule in the kernel with the shipped ones,
// and so empties every set.
func Reload(ctx context.Context) error {
	_, err := nft(ctx, "--file", appliance.Ruleset)
	return err
}

// nft runs the real program for whole rulesets: the Go library silently drops
// what it does not know from rules that it reads back.
func nft(ctx context.Context, args ...string) ([]byte, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "/usr/sbin/nft", args...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("nft: %w: %s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return out, nil
}

func set(name string) *nftables.Set {
	return &nftables.Set{Table: &nftables.Table{Family: nftables.TableFamilyINet, Name: "gar"}, Name: name}
}

func timedSet(name string) *nftables.Set {
	s := set(name)
	s.HasTimeout = true
	return s
}

// do runs f, and commits what it queued as one batch.
func (t *Table) do(f func(*nftables.Conn) error) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.conn == nil {
		if t.conn, err = nftables.New(nftables.AsLasting()); err != nil {
			return fmt.Errorf("nftables: %w", err)
		}
	}
	if err = f(t.conn); err == nil {
		err = t.conn.Flush()
	}
	if err != nil {
		_ = t.conn.CloseLasting()
		t.conn = nil
		return fmt.Errorf("nftables: %w", err)
	}
	return nil
}
