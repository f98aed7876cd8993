// Package clock tells time in ways that setting the wall clock cannot disturb.
package clock

import (
	"context"
	"os"
	"strings"
	"time"
)

// BootID returns the kernel's name for this boot.
func BootID() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id)), err
}

// Sleep waits for d, or returns the error of ctx if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Until reports whether done came true within limit and before ctx ended. It
// asks at least once, and less often as time passes, so that a wait is late by
// a twentieth at most and a long one costs little.
func Until(ctx context.Context, limit time.Duration, done func() bool) bool {
	start := time.Now()
	for !done() {
		waited := time.Since(start)
		if waited >= limit || Sleep(ctx, min(max(waited/20, 5*time.Millisecond), 250*time.Millisecond)) != nil {
			return false
		}
	}
	return true
}
