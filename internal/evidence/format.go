// Package evidence writes and verifies a hash-chained, signed log in the
// agw-evidence-v2 format. docs/verify.md describes the format.
//
// The package links no network code. Verifying works on every platform;
// writing needs Unix.
package evidence

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
)

// Version names the format that a [Log] writes.
const Version = "agw-evidence-v2"

// PruneEvent names the record with which a [Log] says that it deleted its oldest
// records. Its ResourceID is the last of them, as SEQ:HASH.
const PruneEvent = "evidence.prune"

const (
	// supersededVersion hashes only the first supersededMembers of an event.
	supersededVersion = "agw-evidence-v1"
	supersededMembers = 20

	checkpointType = "checkpoint"

	// genesis is the PrevHash of the first record.
	genesis = "0000000000000000000000000000000000000000000000000000000000000000"
)

// An Event is what a record attests. The format fixes its members and their
// order, and hashes nothing else.
type Event struct {
	EventID      string
	TenantID     string
	AgentID      string
	KeyID        string
	DecisionID   string
	RequestID    string
	TraceID      string
	RouteID      string
	Action       string
	ResourceType string
	ResourceID   string
	BackendID    string
	Decision     string
	ReasonCode   string
	HTTPStatus   int
	SourceIP     string
	UserAgent    string
	StartedAt    time.Time
	FinishedAt   time.Time
	LatencyMS    int64
	SourceTenant string
	Federated    bool
	TrustGrant   string
	Risk         string
	Producer     string
}

// A member is a JSON name and a pointer to the field that holds its value.
type member struct {
	name  string
	field any
}

// members lists the members of e in hash order.
func (e *Event) members() []member { return new(e.memberArray())[:] }

// memberArray is members without an allocation.
func (e *Event) memberArray() [25]member {
	return [...]member{
		{"EventID", &e.EventID},
		{"TenantID", &e.TenantID},
		{"AgentID", &e.AgentID},
		{"KeyID", &e.KeyID},
		{"DecisionID", &e.DecisionID},
		{"RequestID", &e.RequestID},
		{"TraceID", &e.TraceID},
		{"RouteID", &e.RouteID},
		{"Action", &e.Action},
		{"ResourceType", &e.ResourceType},
		{"ResourceID", &e.ResourceID},
		{"BackendID", &e.BackendID},
		{"Decision", &e.Decision},
		{"ReasonCode", &e.ReasonCode},
		{"HTTPStatus", &e.HTTPStatus},
		{"SourceIP", &e.SourceIP},
		{"UserAgent", &e.UserAgent},
		{"StartedAt", &e.StartedAt},
		{"FinishedAt", &e.FinishedAt},
		{"LatencyMS", &e.LatencyMS},
		{"SourceTenant", &e.SourceTenant},
		{"Federated", &e.Federated},
		{"TrustGrant", &e.TrustGrant},
		{"Risk", &e.Risk},
		{"Producer", &e.Producer},
	}
}

// A Record is an event at its place in the chain.
type Record struct {
	Version   string    `json:"v"`
	Seq       uint64    `json:"seq"`
	EventName string    `json:"eventName"`
	Timestamp time.Time `json:"timestamp"`
	Event     Event     `json:"event"`
	PrevHash  string    `json:"prevHash"`
	Hash      string    `json:"hash"`
}

// members lists the members of r, all of which a line must have.
func (r *Record) members() []member {
	return []member{
		{"v", &r.Version},
		{"seq", &r.Seq},
		{"eventName", &r.EventName},
		{"timestamp", &r.Timestamp},
		{"event", &r.Event},
		{"prevHash", &r.PrevHash},
		{"hash", &r.Hash},
	}
}

// digest returns the Hash that r must have.
func (r *Record) digest() string {
	members := new(r.Event.memberArray())[:]
	if r.Version == supersededVersion {
		members = members[:supersededMembers]
	}
	b := append(append(make([]byte, 0, 1024), r.Version...), '\n')
	b = frame(b, &r.Seq, &r.PrevHash, &r.EventName, &r.Timestamp)
	for _, m := range members {
		b = frame(b, m.field)
	}
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:])
}

// A Checkpoint signs the head of the chain, and with it all that came before.
// One that is kept away from the log is an anchor.
type Checkpoint struct {
	Version   string    `json:"v"`
	Type      string    `json:"type"`
	Seq       uint64    `json:"seq"`
	Hash      string    `json:"hash"`
	Count     uint64    `json:"count"`
	IssuedAt  time.Time `json:"issuedAt"`
	KeyID     string    `json:"keyId"`
	Signature string    `json:"signature"`
}

// members lists the members of c, all of which a line must have.
func (c *Checkpoint) members() []member {
	return []member{
		{"v", &c.Version},
		{"type", &c.Type},
		{"seq", &c.Seq},
		{"hash", &c.Hash},
		{"count", &c.Count},
		{"issuedAt", &c.IssuedAt},
		{"keyId", &c.KeyID},
		{"signature", &c.Signature},
	}
}

// String returns c as a line of a log, which [ParseAnchors] reads back.
func (c Checkpoint) String() string {
	text, _ := json.Marshal(c) // Whatever was signed or decoded can be encoded.
	return string(text)
}

func (c *Checkpoint) signedBytes() []byte {
	return frame([]byte(Version+"/checkpoint\n"), &c.Seq, &c.Hash, &c.Count, &c.IssuedAt, &c.KeyID)
}

func (c *Checkpoint) sign(key ed25519.PrivateKey) {
	c.Signature = base64.StdEncoding.EncodeToString(ed25519.Sign(key, c.signedBytes()))
}

// SignedBy reports whether c is in the current format and key signed it.
func (c *Checkpoint) SignedBy(key ed25519.PublicKey) bool {
	signature, err := base64.StdEncoding.Strict().DecodeString(c.Signature)
	return err == nil && c.Version == Version && ed25519.Verify(key, c.signedBytes(), signature)
}

// frame appends the value of each field to b, after its length and a colon.
func frame(b []byte, fields ...any) []byte {
	var scratch [len(time.RFC3339Nano)]byte
	for _, field := range fields {
		switch v := field.(type) {
		case *string:
			b = frameText(b, *v)
		case *int:
			b = frameText(b, strconv.AppendInt(scratch[:0], int64(*v), 10))
		case *int64:
			b = frameText(b, strconv.AppendInt(scratch[:0], *v, 10))
		case *uint64:
			b = frameText(b, strconv.AppendUint(scratch[:0], *v, 10))
		case *bool:
			b = frameText(b, strconv.FormatBool(*v))
		case *time.Time:
			b = frameText(b, v.UTC().AppendFormat(scratch[:0], time.RFC3339Nano))
		default:
			panic("evidence: a field has a type that the format lacks")
		}
	}
	return b
}

func frameText[T string | []byte](b []byte, text T) []byte {
	if len(text) == 0 { // Most are.
		return append(b, "0:"...)
	}
	b = strconv.AppendInt(b, int64(len(text)), 10)
	return append(append(b, ':'), text...)
}

// Thumbprint returns the RFC 7638 thumbprint of key, by which a checkpoint names it.
func Thumbprint(key ed25519.PublicKey) string {
	encode := base64.RawURLEncoding.EncodeToString
	sum := sha256.Sum256(fmt.Appendf(nil, `{"crv":"Ed25519","kty":"OKP","x":"%s"}`, encode(key)))
	return encode(sum[:])
}
