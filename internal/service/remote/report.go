package remote

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"gar/internal/api"
)

const (
	reportEvery = time.Second
	reportLimit = 10 * time.Second
)

// report has the connections that were turned away counted in the evidence, by
// way of gar, whose stdio socket is given. If that fails, the next report has them.
func (l *lobby) report(ctx context.Context, socket string) {
	n := l.turnedAway.Swap(0)
	if n == 0 {
		return
	}
	if err := sendCount(ctx, socket, n); err != nil {
		slog.Error("refused connections are not counted yet", "error", err)
		l.turnedAway.Add(n)
	}
}

func sendCount(ctx context.Context, socket string, n uint32) error {
	front, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return err
	}
	defer front.Close()
	if err := front.SetDeadline(time.Now().Add(reportLimit)); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(front, "%s%d\n", api.TurnedAway, n); err != nil {
		return err
	}
	_, err = front.Read(make([]byte, 1))
	return err
}
