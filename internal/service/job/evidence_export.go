package job

import (
	"bufio"
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/audit"
	"gar/internal/disk"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/rpc"
	"gar/internal/verdict"
)

const keySuffix = ".pub"

// errDamaged is wrapped by the error for a log of which no intact export can be made.
var errDamaged = errors.New("the log is damaged")

// exportAlone exports without gar-core, and leaves that a mark to record later.
func (a archivist) exportAlone(ctx context.Context, wish api.EvidenceWish) (api.EvidenceExport, error) {
	v, _ := evidence.ReadView(a.dir) // an empty view is taken for damage
	out, err := a.export(ctx, api.EvidenceOrder{EvidenceWish: wish, View: v, Floor: verdict.DataFloor})
	if err == nil {
		a.mark(appliance.EvidenceMark + out.File)
	}
	return out, err
}

// export writes what was ordered. If the log is damaged, its bytes are the
// evidence, so it copies them all as they are.
func (a archivist) export(ctx context.Context, order api.EvidenceOrder) (out api.EvidenceExport, _ error) {
	suffix := filepath.Ext(order.File)
	if suffix != api.BundleSuffix && suffix != api.LogSuffix {
		return out, fault.New(fault.InvalidRequest, "an export's name ends in %s or %s", api.BundleSuffix, api.LogSuffix)
	}
	if err := cmp.Or(a.checkName(order.File), a.checkName(order.File+keySuffix)); err != nil {
		return out, err
	}
	order.View.Dir = a.dir
	room := &disk.Allowance{Dir: a.outbox, Floor: order.Floor}
	key, err := a.key()
	if err != nil {
		err = fmt.Errorf("%w: %w", errDamaged, err)
	} else {
		out, err = a.extract(ctx, order, key, room)
	}
	if errors.Is(err, errDamaged) {
		out = api.EvidenceExport{File: strings.TrimSuffix(order.File, suffix) + api.LogSuffix, Damage: err.Error()}
		out.Size, err = a.deliver(out.File, func(f *os.File) error { return a.copyAll(metered{ctx, f, room}) })
	}
	if err != nil || key == nil {
		return out, err
	}
	out.KeyFile = out.File + keySuffix
	_, err = a.deliver(out.KeyFile, func(f *os.File) error {
		_, err := fmt.Fprintln(f, base64.StdEncoding.EncodeToString(key))
		return err
	})
	return out, err
}

// extract gives the file its name only once it has read it back as intact.
func (a archivist) extract(ctx context.Context, order api.EvidenceOrder, key ed25519.PublicKey, room *disk.Allowance) (out api.EvidenceExport, _ error) {
	rpc.Report(ctx, rpc.Progress{Doing: "reading the evidence"})
	e, err := excerptOf(order.View, order.Span)
	if err != nil {
		return out, err
	}
	out.File, out.Unsigned = order.File, e.unsigned
	out.Size, err = a.deliver(order.File, func(f *os.File) (err error) {
		rpc.Report(ctx, rpc.Progress{Doing: "writing and verifying it"})
		w, verifier := metered{ctx, f, room}, evidence.Verifier{Key: key}
		if filepath.Ext(order.File) == api.BundleSuffix {
			subject := evidence.Subject{TenantID: e.tenant, From: order.Span.Since, To: order.Span.Until, ExportedAt: time.Now().UTC()}
			if err = evidence.WriteBundle(w, evidence.Bundle{Key: key, Subject: subject, Source: order.View.Head()}, e.lines); err == nil {
				out.Result, err = verifier.Bundle(f)
			}
		} else if err = writeLog(w, e.lines); err == nil {
			verifier.Partial = true
			out.Result, err = verifier.Log(io.NewSectionReader(f, 0, 1<<62))
		}
		if err == nil && !out.Result.Intact {
			err = fmt.Errorf("%w: %v", errDamaged, out.Result.Problems[0])
		}
		return err
	})
	return out, err
}

// An excerpt is the lines of a view from the first record in a span through the
// checkpoint that signs the last. No signature reaches across a gap, so it has none.
type excerpt struct {
	view        evidence.View
	first, last int // counting lines from 1
	tenant      string
	// unsigned counts the records in the span that no checkpoint follows.
	unsigned uint64
}

func excerptOf(v evidence.View, span audit.Span) (e excerpt, _ error) {
	if v.Head().Seq == 0 {
		return e, fmt.Errorf("%w: no record of it can be read", errDamaged)
	}
	for len(v.Segments) > 1 && v.Segments[0].Last.Before(span.Since) {
		v.Segments = v.Segments[1:]
	}
	e.view = v
	n := 0
	for line, err := range linesOf(v) {
		switch n++; {
		case err != nil:
			return e, fmt.Errorf("%w: %w", errDamaged, err)
		case line.Checkpoint == nil && span.Meets(line.Record.Timestamp, line.Record.Timestamp):
			e.first, e.tenant = cmp.Or(e.first, n), cmp.Or(line.Record.Event.TenantID, e.tenant)
			e.unsigned++
		case line.Checkpoint != nil && e.unsigned > 0:
			e.last, e.unsigned = n, 0
		}
	}
	switch {
	case e.last > 0:
		return e, nil
	case span.Whole():
		return e, fmt.Errorf("%w: none of it is signed", errDamaged)
	}
	return e, fault.New(fault.NotFound, "no signed record is from that time").WithHint("garctl audit tail")
}

func (e excerpt) lines(yield func(evidence.Line, error) bool) {
	n := 0
	for line, err := range linesOf(e.view) {
		if n++; (n >= e.first || err != nil) && !yield(line, err) || n == e.last {
			return
		}
	}
}

func linesOf(v evidence.View) iter.Seq2[evidence.Line, error] {
	return func(yield func(evidence.Line, error) bool) {
		log := v.Reader()
		defer log.Close()
		evidence.Lines(log)(yield)
	}
}

func writeLog(w io.Writer, lines iter.Seq2[evidence.Line, error]) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for line, err := range lines {
		var value any = &line.Record
		if line.Checkpoint != nil {
			value = line.Checkpoint
		}
		if err := cmp.Or(err, json.MarshalWrite(out, value), out.WriteByte('\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}

// copyAll joins the segments without looking into them.
func (a archivist) copyAll(w io.Writer) error {
	numbers, err := evidence.SegmentNumbers(a.dir)
	if err != nil || len(numbers) == 0 {
		return cmp.Or[error](err, fault.New(fault.NotFound, "there is no evidence log").WithHint("garctl doctor"))
	}
	for _, n := range numbers {
		f, err := os.Open(filepath.Join(a.dir, evidence.Segment{Number: n}.Name()))
		if err != nil {
			return err
		}
		_, err = io.Copy(w, f)
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// A metered writer stops at the data volume's floor, or when its caller is gone.
type metered struct {
	ctx  context.Context
	w    io.Writer
	room *disk.Allowance
}

func (m metered) Write(p []byte) (int, error) {
	if err := cmp.Or(m.ctx.Err(), m.room.Take(uint64(len(p)))); err != nil {
		return 0, err
	}
	return m.w.Write(p)
}
