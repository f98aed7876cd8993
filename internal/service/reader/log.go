package reader

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"gar/internal/clock"
	"gar/internal/finding"
	"gar/internal/hostile"
	"gar/internal/observe"
	"gar/internal/paper/plugindb"
	"gar/internal/paper/serverlog"
)

const (
	// maxBacklog is the most log that one call reads. Older bytes are skipped,
	// and the log is then called incomplete.
	maxBacklog = 256 << 20
	// maxMissed is how many days of a run are read back from archives.
	maxMissed   = 31
	followEvery = 5 * time.Second
)

// A log follows logs/latest.log for one run of the server at a time, reading
// each byte once.
type log struct {
	dir      string
	private  plugindb.PrivateFinder
	previous previousRun

	mu      sync.Mutex
	run     observe.Process
	scanner *serverlog.Scanner
	file    *os.File
	offset  int64
	// rotated is the newest archive that needs no reading.
	rotated  archive
	found    bool // whether the run has had a log
	skipped  bool
	findings int // how many there were when the settings were last read
}

// follow keeps up with the log between calls, so that a call has little to
// read and no rotation goes unseen.
func (l *log) follow(ctx context.Context) error {
	for clock.Sleep(ctx, followEvery) == nil {
		l.mu.Lock()
		if l.scanner != nil {
			l.catchUp()
		}
		l.mu.Unlock()
	}
	return nil
}

func (l *log) observe(_ context.Context, run observe.Process) (observe.Log, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.catchUpWith(run)
	findings := l.scanner.Findings()
	if len(findings) > l.findings {
		// Plugins write their settings, and owners edit them, while the server runs.
		hidePrivate(l.scanner, l.dir, &l.private)
		findings = l.scanner.Findings()
		l.findings = len(findings)
	}
	return observe.Log{
		Complete:    l.found && !l.skipped,
		Overflowed:  slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Signature == serverlog.OverflowSignature }),
		Findings:    findings,
		Shutdown:    l.scanner.Shutdown(),
		Saves:       l.scanner.Saves(),
		CrashReport: l.crashed(),
	}, nil
}

// catchUpWith is catchUp for a run that may be another than the one being followed.
func (l *log) catchUpWith(run observe.Process) {
	if l.scanner == nil || run.RunID != l.run.RunID {
		l.drain()
		l.switchTo(nil)
		l.scanner = cmp.Or(l.scanner, new(serverlog.Scanner))
		l.scanner.NextRun()
		l.run, l.found, l.skipped = run, false, false
		l.rotated, l.findings = newestBefore(archives(l.dir), run.Started), 0
		hidePrivate(l.scanner, l.dir, &l.private)
	}
	l.catchUp()
}

// catchUp finishes the open file, then moves to latest.log if that is now
// another one. A file last written before the run began is an earlier run's.
// It keeps no other file open: that would keep a deleted subvolume's room taken.
func (l *log) catchUp() {
	l.drain()
	file, info, err := openLog(l.dir)
	switch current, _ := l.file.Stat(); { // nil if there is none
	case err != nil:
		l.switchTo(nil)
	case os.SameFile(current, info):
		_ = file.Close()
	case info.ModTime().Before(l.run.Started):
		_ = file.Close()
		l.switchTo(nil)
	default:
		l.readMissed()
		l.switchTo(file)
		l.found = true
		l.drain()
	}
}

// readMissed reads the logs that were begun and rotated since the last look.
// The first archive since then is not among them: it is the file that was being
// followed, or the previous run's, which Paper rotates as it starts.
func (l *log) readMissed() {
	for i, a := range after(archives(l.dir), l.rotated) {
		if l.rotated = a; i > 0 && (i > maxMissed || a.copyTo(l.scanner, l.dir) != nil) {
			l.skipped = true
		}
	}
}

func (l *log) switchTo(file *os.File) {
	if l.file != nil {
		_ = l.file.Close()
	}
	l.file, l.offset = file, 0
}

func (l *log) drain() {
	if l.file == nil {
		return
	}
	info, err := l.file.Stat()
	if err != nil {
		l.skipped = true
		return
	}
	if backlog := info.Size() - l.offset; backlog < 0 || backlog > maxBacklog {
		l.offset, l.skipped = max(info.Size()-maxBacklog, 0), true
	}
	n, err := io.Copy(l.scanner, io.NewSectionReader(l.file, l.offset, info.Size()-l.offset))
	l.offset += n
	l.skipped = l.skipped || err != nil
}

func (l *log) crashed() bool {
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return false
	}
	defer root.Close()
	reports, _ := hostile.ReadDir(root, "crash-reports") // most servers have none
	return slices.ContainsFunc(reports, func(report os.DirEntry) bool {
		info, err := root.Lstat("crash-reports/" + report.Name())
		return err == nil && !info.ModTime().Before(l.run.Started)
	})
}
