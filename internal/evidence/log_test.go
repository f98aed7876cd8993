//go:build unix

package evidence

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

// A fixture is a log on a disk that a test can watch and break.
type fixture struct {
	*Log
	t    *testing.T
	dir  string
	disk *disk
	with Options
}

type disk struct {
	file
	failing string // the names of the calls that fail
	syncs   int
}

func (d *disk) fail(call string) error {
	if strings.Contains(d.failing, call) {
		return errors.New(call + " failed")
	}
	return nil
}

func (d *disk) WriteAt(p []byte, offset int64) (int, error) {
	if err := d.fail("write"); err != nil {
		return must(d.file.WriteAt(p[:len(p)-1], offset)), err
	}
	return d.file.WriteAt(p, offset)
}

func (d *disk) Sync() error {
	d.syncs++
	return errors.Join(d.fail("sync"), d.file.Sync())
}

func (d *disk) Truncate(size int64) error {
	if err := d.fail("truncate"); err != nil {
		return err
	}
	return d.file.Truncate(size)
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: filepath.Join(t.TempDir(), "state", "evidence")}
	f.open()
	t.Cleanup(func() { f.ok(f.Close()) })
	return f
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) open() {
	f.Log = must(f.with.Open(f.dir))
	f.disk = &disk{file: f.out.file}
	f.out.file = f.disk
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }
func (f *fixture) read(name string) []byte { return must(os.ReadFile(f.path(name))) }

// joined returns the segments on disk as one file.
func (f *fixture) joined() (log []byte) {
	for _, n := range must(SegmentNumbers(f.dir)) {
		log = append(log, f.read(Segment{Number: n}.Name())...)
	}
	return log
}

// expect fails unless the log on disk is intact and as described.
func (f *fixture) expect(records, checkpoints, signedThrough uint64) {
	f.t.Helper()
	got := must(Verifier{Key: f.PublicKey(), Growing: true}.Log(bytes.NewReader(f.joined())))
	if !got.Intact || got.Records != records || got.Checkpoints != checkpoints || got.SignedThrough != signedThrough {
		f.t.Fatalf("got %+v, want %d records and %d checkpoints through %d", got, records, checkpoints, signedThrough)
	}
}

func TestEveryMemberIsReadBack(t *testing.T) {
	var want Event
	for _, m := range want.members() {
		if text, ok := m.field.(*string); ok {
			*text = "observed:" + m.name + "\n\"é"
		}
	}
	want.HTTPStatus, want.LatencyMS, want.Federated = 403, 7, true
	want.StartedAt, want.FinishedAt = time.Now(), testTime.In(time.FixedZone("", 3601))

	f := newFixture(t)
	f.ok(f.Append("full", want))
	f.ok(f.Append("bare\xff", Event{}))
	f.expect(2, 0, 0)
	got := readAll(f.read(LogFile))
	if diff := cmp.Diff(want, got[0].Event); diff != "" {
		t.Error(diff)
	}
	if r := got[1]; r.EventName != "bare\uFFFD" || r.Event.EventID == "" || r.Event.Producer != "enforced:gar-core" {
		t.Errorf("got %+v", r)
	}
}

func TestUnreadableEventsAreRefused(t *testing.T) {
	f := newFixture(t)
	for i, e := range []Event{
		{Producer: "gar"},
		{StartedAt: testTime.AddDate(9000, 0, 0)},
		{Action: strings.Repeat("x", maxEventText)},
	} {
		if f.Append("x", e) == nil {
			t.Errorf("event %d was recorded", i)
		}
	}
	f.ok(f.Append("x", Event{Action: strings.Repeat("\x00", maxEventText-100)}))
	f.expect(1, 0, 0)
}

func TestReopenedLogContinuesUnderTheSameKey(t *testing.T) {
	f := newFixture(t)
	key := f.PublicKey()
	f.ok(f.Append("x", Event{}))
	f.ok(f.Close())
	if f.Append("x", Event{}) == nil {
		t.Error("a closed log took a record")
	}
	f.open()
	f.ok(f.Append("x", Event{}))
	f.expect(2, 1, 1)
	if published := must(base64.StdEncoding.AppendDecode(nil, f.read(publicKeyFile))); !bytes.Equal(published, key) {
		t.Errorf("published key = %x, want %x", published, key)
	}
	if mode := must(os.Stat(f.path(PrivateKeyFile))).Mode(); mode != 0o600 {
		t.Errorf("the key has mode %v", mode)
	}
}

func TestLogHasOneWriter(t *testing.T) {
	if _, err := Open(newFixture(t).dir); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("error = %v", err)
	}
}

func TestHeadIsSignedByCountTimeAndRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		for range checkpointRecords + 1 {
			f.ok(f.Append("x", Event{}))
		}
		f.expect(101, 1, 100)
		time.Sleep(checkpointInterval)
		synctest.Wait()
		f.expect(101, 2, 101)
		f.ok(f.Append("x", Event{}))
		f.ok(f.Checkpoint())
		f.ok(f.Checkpoint())
		f.expect(102, 3, 102)
	})
}

func TestConcurrentCallersShareOneSync(t *testing.T) {
	const callers = 64
	f := newFixture(t)
	queued := func() bool {
		f.queueMu.Lock()
		defer f.queueMu.Unlock()
		return f.queued != nil && len(f.queued.records) == callers
	}
	var wg sync.WaitGroup
	errs := make([]error, callers)
	f.mu.Lock() // The disk is busy.
	for i := range callers {
		wg.Go(func() { errs[i] = f.Append(fmt.Sprint(i), Event{}) })
	}
	for !queued() {
		time.Sleep(time.Millisecond)
	}
	f.mu.Unlock()
	wg.Wait()
	f.ok(errors.Join(errs...))
	f.expect(callers, 0, 0)
	if f.disk.syncs != 1 {
		t.Errorf("%d syncs", f.disk.syncs)
	}
}

func TestFailedWriteLeavesNothingToChainOnto(t *testing.T) {
	for _, failing := range []string{"write", "sync", "write truncate", "sync truncate"} {
		t.Run(failing, func(t *testing.T) {
			f := newFixture(t)
			f.ok(f.Append("before", Event{}))
			f.disk.failing = failing
			if f.Append(strings.Repeat("lost", 500), Event{}) == nil || f.Append("lost", Event{}) == nil || f.Checkpoint() == nil {
				t.Fatal("a broken disk took a line")
			}
			f.disk.failing = ""
			f.ok(f.Append("after", Event{}))
			f.ok(f.Checkpoint())
			f.expect(2, 1, 2)
		})
	}
}

func TestTornLineIsSetAsideAndRecordedOnce(t *testing.T) {
	const torn = `{"v":"agw-evi`
	f := newFixture(t)
	f.ok(f.Append("x", Event{}))
	f.ok(f.Close())
	f.ok(os.WriteFile(f.path(LogFile), append(f.read(LogFile), torn...), 0))
	f.open()
	f.ok(f.Close())
	f.open()
	f.expect(2, 2, 2)
	if r := readAll(f.read(LogFile))[1]; r.EventName != tornEvent || string(f.read(r.Event.ResourceID)) != torn {
		t.Errorf("got %+v", r)
	}
}

func TestOtherDamageIsRefusedAndLeftAlone(t *testing.T) {
	for want, damage := range map[string]func(*fixture) error{
		"content@1": func(f *fixture) error {
			log := bytes.Replace(f.read(LogFile), []byte("denied"), []byte("allowed"), 1)
			return os.WriteFile(f.path(LogFile), append(log, "torn"...), 0)
		},
		"checkpoint@1":         func(f *fixture) error { return writeKey(f.path(PrivateKeyFile), testSeed[:], 0o600) },
		"read the signing key": func(f *fixture) error { return os.Remove(f.path(PrivateKeyFile)) },
		"no such file":         func(f *fixture) error { return os.Remove(f.path(LogFile)) },
	} {
		f := newFixture(t)
		f.ok(f.Append("x", Event{Decision: "denied"}))
		f.ok(f.Close())
		f.ok(damage(f))
		before, _ := os.ReadFile(f.path(LogFile))
		_, err := Open(f.dir)
		after, _ := os.ReadFile(f.path(LogFile))
		if err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(before, after) {
			t.Errorf("error = %v, want %q; the log went from %d to %d bytes", err, want, len(before), len(after))
		}
	}
}

func TestPackageLinksNoNetworkCode(t *testing.T) {
	deps := strings.Fields(string(must(exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output())))
	if slices.Contains(deps, "net") {
		t.Error("the package depends on net")
	}
}

// BenchmarkDurableRecord compares the log under 64 writers with a bare file that
// takes one write and one fsync for each record.
func BenchmarkDurableRecord(b *testing.B) {
	event := Event{AgentID: "session-1", Action: "get_health", Decision: "allow"}
	b.Run("one fsync each", func(b *testing.B) {
		f := must(os.Create(filepath.Join(b.TempDir(), LogFile)))
		defer f.Close()
		line := must(link(origin, []Record{must(Entry{"tool.call", event}.record())}))
		for b.Loop() {
			if _, err := f.Write(line); errors.Join(err, f.Sync()) != nil {
				b.Fatal("the write failed")
			}
		}
	})
	b.Run("64 writers", func(b *testing.B) {
		l := must(Open(b.TempDir()))
		defer l.Close()
		var (
			writers sync.WaitGroup
			taken   atomic.Int64
		)
		watched := &disk{file: l.out.file}
		l.out.file, l.options.SegmentBytes = watched, math.MaxInt64
		b.ResetTimer()
		for range 64 {
			writers.Go(func() {
				for taken.Add(1) <= int64(b.N) {
					if err := l.Append("tool.call", event); err != nil {
						b.Error(err)
					}
				}
			})
		}
		writers.Wait()
		b.ReportMetric(float64(b.N)/float64(watched.syncs), "records/fsync")
	})
}
