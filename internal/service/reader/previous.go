package reader

import (
	"context"
	"io"
	"os"
	"sync"

	"gar/internal/finding"
	"gar/internal/observe"
	"gar/internal/paper/serverlog"
)

// A previousRun remembers how the run before another ended, which cannot change.
type previousRun struct {
	mu     sync.Mutex
	before string // the later run's ID or, without one, when the log was written
	run    finding.Run
}

// before reads the last file of the run that preceded run. It reads it from the
// disk, since the reader may have begun after that run, or never been asked of it.
func (l *log) before(_ context.Context, run observe.Process) (finding.Run, error) {
	p := &l.previous
	p.mu.Lock()
	defer p.mu.Unlock()
	before := run.RunID
	if info, err := os.Lstat(l.dir + "/logs/latest.log"); err == nil && run.State == observe.Absent {
		before = info.ModTime().String()
	}
	if p.run.Ending != "" && p.before == before {
		return p.run, nil
	}
	scanner := new(serverlog.Scanner)
	hidePrivate(scanner, l.dir, &l.private)
	found, err := copyPrevious(scanner, l.dir, run)
	if !found || err != nil {
		return finding.Run{}, err
	}
	p.before, p.run = before, scanner.Ended()
	return p.run, nil
}

// copyPrevious writes to w the log that was the latest when run began.
func copyPrevious(w io.Writer, dir string, run observe.Process) (found bool, _ error) {
	if file, info, err := openLog(dir); err == nil {
		defer file.Close()
		if run.State == observe.Absent || info.ModTime().Before(run.Started) {
			return info.Size() > 0, copyBacklog(w, io.NewSectionReader(file, max(info.Size()-maxBacklog+1, 0), maxBacklog-1))
		}
	}
	list := archives(dir)
	since := after(list, newestBefore(list, run.Started))
	if len(since) == 0 || run.State == observe.Absent {
		return false, nil
	}
	return true, since[0].copyTo(w, dir)
}
