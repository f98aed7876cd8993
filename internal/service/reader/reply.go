package reader

import (
	"context"
	"time"

	"gar/internal/api"
	"gar/internal/clock"
	"gar/internal/inert"
	"gar/internal/observe"
)

// Limits on a reply.
const (
	maxReplyWait = 2 * time.Second
	// replyPause is the silence that ends a reply. It is several ticks.
	replyPause    = 200 * time.Millisecond
	maxReplyLines = 40
	maxReplyLine  = 400
	// maxReplyRead is how many lines are looked at, of which players may have caused most.
	maxReplyRead = 400
)

// replies tells an agent what the console printed after a command.
type replies struct {
	output output
	log    *log
}

func (r replies) read(ctx context.Context, q api.ReplyQuery) (api.Reply, error) {
	printed, err := r.output.untilPause(ctx, q.After)
	if err != nil {
		return api.Reply{}, err
	}
	lines, withheld := r.log.redact(q.Run, printed.Lines[:min(len(printed.Lines), maxReplyRead)])
	reply := api.Reply{Withheld: withheld, Truncated: printed.Skipped || len(printed.Lines) > maxReplyRead || len(lines) > maxReplyLines}
	for _, line := range lines[:min(len(lines), maxReplyLines)] {
		// Clipping comes last, since half of a name could not be recognised.
		clipped := inert.Clip(line, maxReplyLine)
		reply.Lines, reply.Truncated = append(reply.Lines, clipped), reply.Truncated || clipped != line
	}
	return reply, nil
}

// untilPause returns what follows offset, once there is something and it has stopped growing.
func (o output) untilPause(ctx context.Context, offset int64) (api.Output, error) {
	ctx, cancel := context.WithTimeout(ctx, maxReplyWait)
	defer cancel()
	for end := offset; ; {
		out, err := o.after(offset)
		if err != nil || out.End == end && end != offset || ctx.Err() != nil {
			return out, err
		}
		end = out.End
		_ = clock.Sleep(ctx, replyPause) // one more look follows the limit
	}
}

// redact hides all that the run's log and the server's folder now show to be private.
func (l *log) redact(run observe.Process, printed []string) (lines []string, withheld int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.catchUpWith(run)
	hidePrivate(l.scanner, l.dir, &l.private)
	return l.scanner.Reply(printed)
}
