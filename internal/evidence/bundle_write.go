package evidence

import (
	"bufio"
	"crypto/ed25519"
	"encoding/base64"
	"io"
	"iter"
	"time"

	"github.com/go-json-experiment/json"
)

const bundleFormat = "agw-evidence-bundle"

// A Bundle describes an export. Nothing in it is signed.
type Bundle struct {
	Key     ed25519.PublicKey
	Subject Subject
	// Source is the head of the log at the time of the export.
	Source Head
}

// A Subject is what an export was asked for, and when.
type Subject struct {
	TenantID   string    `json:"tenantId,omitzero"`
	AgentID    string    `json:"agentId,omitzero"`
	From       time.Time `json:"from,omitzero"`
	To         time.Time `json:"to,omitzero"`
	ExportedAt time.Time `json:"exportedAt"`
}

// A continuity says where in its log a bundle lies.
type continuity struct {
	FirstSeq       uint64 `json:"firstSeq"`
	LastSeq        uint64 `json:"lastSeq"`
	PrevHash       string `json:"prevHashOfFirstRecord"`
	Contiguous     bool   `json:"isContiguous"`
	SourceHeadSeq  uint64 `json:"sourceHeadSeq"`
	SourceHeadHash string `json:"sourceHeadHash"`
}

func (c *continuity) members() []member {
	return []member{
		{"firstSeq", &c.FirstSeq},
		{"lastSeq", &c.LastSeq},
		{"prevHashOfFirstRecord", &c.PrevHash},
		{"isContiguous", &c.Contiguous},
		{"sourceHeadSeq", &c.SourceHeadSeq},
		{"sourceHeadHash", &c.SourceHeadHash},
	}
}

func (c *continuity) add(r *Record) {
	if c.LastSeq == 0 {
		c.FirstSeq, c.PrevHash = r.Seq, r.PrevHash
	} else if r.Seq != c.LastSeq+1 {
		c.Contiguous = false
	}
	c.LastSeq = r.Seq
}

// WriteBundle writes lines to w as a bundle, in constant memory, and leaves out
// the checkpoints that lie beyond their records. It ranges over lines twice,
// and must get the same both times.
//
// No signature reaches across a gap, so a bundle verifies only if its records
// are an unbroken run. They are all signed if the run ends at a checkpoint.
func WriteBundle(w io.Writer, b Bundle, lines iter.Seq2[Line, error]) error {
	out := bundleWriter{Writer: bufio.NewWriterSize(w, 64<<10)}
	out.put(`{"format":`, bundleFormat)
	out.put(`,"version":`, Version)
	out.put(`,"subject":`, b.Subject)
	out.put(`,"verificationKey":`, base64.StdEncoding.EncodeToString(b.Key))
	out.put(`,"keyId":`, Thumbprint(b.Key))

	span := continuity{Contiguous: true, SourceHeadSeq: b.Source.Seq, SourceHeadHash: b.Source.Hash}
	out.array("records", lines, func(l *Line) any {
		if l.Checkpoint != nil {
			return nil
		}
		span.add(&l.Record)
		return &l.Record
	})
	out.array("checkpoints", lines, func(l *Line) any {
		if c := l.Checkpoint; c != nil && span.FirstSeq <= c.Seq && c.Seq <= span.LastSeq {
			return c
		}
		return nil
	})
	out.put(`,"continuity":`, span)
	out.text("}\n")
	if out.err != nil {
		return out.err
	}
	return out.Flush()
}

// A bundleWriter does nothing after its first error.
type bundleWriter struct {
	*bufio.Writer
	err error
}

func (w *bundleWriter) text(s string) {
	if w.err == nil {
		_, w.err = w.WriteString(s)
	}
}

func (w *bundleWriter) put(before string, value any) {
	if w.text(before); w.err == nil {
		w.err = json.MarshalWrite(w.Writer, value)
	}
}

// array writes what pick makes of each line, unless that is nil.
func (w *bundleWriter) array(name string, lines iter.Seq2[Line, error], pick func(*Line) any) {
	if w.text(`,"` + name + `":[`); w.err != nil {
		return
	}
	separator := "\n"
	for line, err := range lines {
		if err != nil {
			w.err = err
		} else if element := pick(&line); element != nil {
			w.put(separator, element)
			separator = ",\n"
		}
		if w.err != nil {
			return
		}
	}
	w.text("\n]")
}
