//go:build linux

package evidence

import (
	"bufio"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

// A workbench is the real gar-verify, with a key file and a place for inputs.
type workbench struct {
	testing.TB
	dir string
}

func newWorkbench(tb testing.TB) workbench {
	w := workbench{tb, tb.TempDir()}
	if out, err := exec.CommandContext(tb.Context(), "go", "build", "-o", w.dir, "gar/cmd/gar-verify").CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, out)
	}
	w.write("key.pub", func(out io.Writer) error {
		_, err := io.WriteString(out, base64.StdEncoding.EncodeToString(testPublic))
		return err
	})
	return w
}

func (w workbench) write(name string, content func(io.Writer) error) {
	f := must(os.Create(filepath.Join(w.dir, name)))
	buffered := bufio.NewWriter(f)
	if err := errors.Join(content(buffered), buffered.Flush(), f.Close()); err != nil {
		w.Fatal(err)
	}
}

// writeBoth writes n records to the files log and bundle.
func (w workbench) writeBoth(n uint64, text string) {
	lines := generate(n, 100, text)
	w.write("log", func(out io.Writer) error { return writeLog(out, lines) })
	w.write("bundle", func(out io.Writer) error {
		return WriteBundle(out, Bundle{Key: testPublic, Source: Head{Seq: n + 1}}, lines)
	})
}

// run returns the time and the peak memory of a command that must succeed. The
// peak comes from /proc, because the one that wait reports starts at ours.
func (w workbench) run(command ...string) (took time.Duration, megabytes float64) {
	var out strings.Builder
	cmd := exec.CommandContext(w.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.dir, &out, &out
	start, ended := time.Now(), make(chan error)
	if err := cmd.Start(); err != nil {
		w.Fatal(err)
	}
	proc := must(procfs.NewProc(cmd.Process.Pid))
	go func() { ended <- cmd.Wait() }()
	for tick := time.Tick(5 * time.Millisecond); ; {
		if status, err := proc.NewStatus(); err == nil {
			megabytes = max(megabytes, float64(status.VmHWM)/1e6)
		}
		select {
		case <-tick:
		case err := <-ended:
			if err != nil || megabytes == 0 {
				w.Fatalf("%s: %v, at %.0f MB\n%s", command, err, megabytes, &out)
			}
			return time.Since(start), megabytes
		}
	}
}

func (w workbench) verify(name string) (took time.Duration, megabytes float64) {
	return w.run("./gar-verify", name, "--key", "key.pub")
}

// Each input is larger than the limit, so whatever keeps its records fails.
func TestVerifyingTakesAtMost64MB(t *testing.T) {
	w := newWorkbench(t)
	for records, text := range map[uint64]string{100_000: "", 100: strings.Repeat("x", maxLine-1024)} {
		w.writeBoth(records, text)
		for _, form := range []string{"log", "bundle"} {
			_, megabytes := w.verify(form)
			if t.Logf("a %s of %d records took %.0f MB", form, records, megabytes); megabytes > 64 {
				t.Fail()
			}
		}
	}
}

// BenchmarkMillionRecords sets gar-verify against jq, which only parses.
func BenchmarkMillionRecords(b *testing.B) {
	w := newWorkbench(b)
	w.writeBoth(1_000_000, "")
	for _, form := range []string{"log", "bundle"} {
		b.Run(form, func(b *testing.B) {
			w := workbench{b, w.dir}
			var ours, jq time.Duration
			var peak float64
			for b.Loop() {
				took, megabytes := w.verify(form)
				ours, peak = ours+took, max(peak, megabytes)
				took, _ = w.run("jq", "empty", form)
				jq += took
			}
			b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
			b.ReportMetric(float64(jq)/float64(b.N), "jq-ns/op")
			b.ReportMetric(float64(jq)/float64(ours), "times-jq")
			b.ReportMetric(peak, "peak-MB")
		})
	}
}

func BenchmarkVerify(b *testing.B) {
	lines := generate(20_000, 100, "")
	log, bundle := string(asLog(lines)), bundleOf(lines, Checkpoint{Seq: 20_001})
	for form, check := range map[string]func() Result{
		"log":    func() Result { return must(Verify(strings.NewReader(log), testPublic)) },
		"bundle": func() Result { return verifyBundle(bundle) },
	} {
		b.Run(form, func(b *testing.B) {
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				if got := check(); !got.Intact {
					b.Fatal(got.Problems)
				}
			}
		})
	}
}
