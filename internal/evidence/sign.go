//go:build unix

package evidence

import (
	"bytes"
	"fmt"
	"time"
)

// The head is signed once this many records, or this much time, have passed
// since it was last signed.
const (
	checkpointRecords  = 100
	checkpointInterval = 10 * time.Second
)

// Checkpoint signs the head of the chain now, unless it is signed already.
func (l *Log) Checkpoint() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.signHead()
}

// SignedView is Checkpoint, and returns a view that ends with that signature.
// With an error the view is still good, and its checkpoint is an earlier one.
func (l *Log) SignedView() (View, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.signHead()
	return l.view(), err
}

// scheduleCheckpoint sees to it that an unsigned head is signed in time.
// l.mu must be held.
func (l *Log) scheduleCheckpoint() {
	if l.timer != nil || l.closed || l.signedSeq == l.Head().Seq {
		return
	}
	l.timer = time.AfterFunc(checkpointInterval, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.timer = nil
		_ = l.signHead() // A failure leaves the head unsigned, so it is scheduled again.
		l.scheduleCheckpoint()
	})
}

// signHead never shares a write with the records it signs: a signature must
// not exist for a chain that a failed write then takes back. l.mu must be held.
func (l *Log) signHead() error {
	head := l.Head()
	if l.signedSeq == head.Seq {
		return nil
	}
	c := Checkpoint{
		Version:  Version,
		Type:     checkpointType,
		Seq:      head.Seq,
		Hash:     head.Hash,
		Count:    head.Seq,
		IssuedAt: time.Now().UTC(),
		KeyID:    Thumbprint(l.PublicKey()),
	}
	c.sign(l.key)
	text, err := encode(c)
	if err == nil {
		err = l.out.append(text)
	}
	if err != nil {
		return fmt.Errorf("sign evidence: %w", err)
	}
	l.signedSeq, l.signature = c.Seq, bytes.TrimSpace(text)
	return nil
}
