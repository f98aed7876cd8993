package evidence

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"
)

// generate yields a log of n records like the appliance's, each with text in it.
// It is signed at every interval, and at its end.
func generate(n, interval uint64, text string) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		hash := genesis
		for seq := uint64(1); seq <= n; seq++ {
			now := testTime.Add(time.Duration(seq) * 1234567)
			r := Record{Version: Version, Seq: seq, EventName: "tool.call", Timestamp: now, PrevHash: hash, Event: Event{
				EventID: hash[:26], TenantID: "enrollment-5f2c9a1e7b3d", AgentID: "session-0c4e8a2f6b1d", Action: "get_server_status",
				BackendID: "0b9d7c52-3f1e-4a68-9c07-d2e5f8a1b346", Decision: "allow", ResourceID: text, Producer: "enforced:gar-core",
			}}
			r.Hash = r.digest()
			if hash = r.Hash; !yield(Line{Record: r}, nil) {
				return
			}
			if seq%interval == 0 || seq == n {
				c := Checkpoint{Version: Version, Type: checkpointType, Seq: seq, Hash: hash, Count: seq, IssuedAt: now, KeyID: Thumbprint(testPublic)}
				if c.sign(testKey); !yield(Line{Checkpoint: &c}, nil) {
					return
				}
			}
		}
	}
}

func writeLog(w io.Writer, lines iter.Seq2[Line, error]) error {
	for l, err := range lines {
		if err != nil {
			return err
		}
		var value any = l.Record
		if l.Checkpoint != nil {
			value = l.Checkpoint
		}
		if _, err := fmt.Fprintf(w, "%s\n", must(json.Marshal(value))); err != nil {
			return err
		}
	}
	return nil
}

func asLog(lines iter.Seq2[Line, error]) []byte {
	var b bytes.Buffer
	return must(&b, writeLog(&b, lines)).Bytes()
}

// tamper makes one change to what the lines sign.
func tamper(t *rapid.T, lines []Line) []Line {
	index := func(label string) int { return rapid.IntRange(0, len(lines)-1).Draw(t, label) }
	i := index("line")
	for lines[i].Checkpoint != nil {
		i--
	}
	switch how := rapid.SampledFrom([]string{"change", "rechain", "checkpoint", "delete", "repeat", "move", "truncate"}).Draw(t, "how"); how {
	case "change":
		r := &lines[i].Record
		alter(t, slices.Concat(r.members()[:4], r.members()[5:], r.Event.members()))
	case "rechain":
		alter(t, lines[i].Record.Event.members())
		for hash := lines[i].Record.PrevHash; i < len(lines); i++ {
			if r := &lines[i].Record; lines[i].Checkpoint == nil {
				r.PrevHash = hash
				r.Hash = r.digest()
				hash = r.Hash
			}
		}
	case "checkpoint":
		for lines[i].Checkpoint == nil {
			i++
		}
		alter(t, lines[i].Checkpoint.members())
	case "delete":
		return slices.Delete(lines, i, max(i, index("last"))+1)
	case "repeat":
		return slices.Insert(lines, index("to"), lines[i])
	case "move":
		j := rapid.IntRange(0, len(lines)-1).Filter(func(j int) bool { return j != i && lines[j].Checkpoint == nil }).Draw(t, "with")
		lines[i], lines[j] = lines[j], lines[i]
	case "truncate":
		return lines[:i]
	}
	return lines
}

func alter(t *rapid.T, members []member) {
	switch field := members[rapid.IntRange(0, len(members)-1).Draw(t, "member")].field.(type) {
	case *string:
		*field += rapid.StringN(1, 3, -1).Filter(func(s string) bool { return strings.Trim(s, "\r\n") != "" }).Draw(t, "more")
	case *int:
		*field--
	case *int64:
		*field++
	case *uint64:
		*field++
	case *bool:
		*field = !*field
	case *time.Time:
		*field = field.Add(time.Nanosecond)
	}
}

func sequence(lines []Line) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		for _, l := range lines {
			if !yield(l, nil) {
				return
			}
		}
	}
}

// The bundle is written after the change, so its continuity is as a careful
// forger would make it. A failure prints the seed that repeats it.
func TestEveryChangeToSignedContentIsReported(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lines []Line
		for l, err := range generate(rapid.Uint64Range(2, 30).Draw(t, "records"), rapid.Uint64Range(1, 10).Draw(t, "interval"), rapid.String().Draw(t, "text")) {
			lines = append(lines, must(l, err))
		}
		v := Verifier{Key: testPublic, Anchors: []Checkpoint{*lines[len(lines)-1].Checkpoint}}
		check := func(lines []Line, wantWhole bool) {
			log := asLog(sequence(lines))
			for form, got := range map[string]Result{
				"log":    must(v.Log(bytes.NewReader(log))),
				"bundle": must(v.Bundle(strings.NewReader(bundleOf(sequence(lines), v.Anchors[0])))),
			} {
				if whole := got.Intact && !got.Partial; whole != wantWhole || form == "log" && got.Partial {
					t.Fatalf("as a %s: %+v\n%s", form, got, log)
				}
			}
		}
		check(lines, true)
		check(tamper(t, lines), false)
	})
}
