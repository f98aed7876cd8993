package rpc

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/fault"
)

type greeting struct {
	Name string `json:"name"`
}

const greet Method[greeting, string] = "/greet"

func hello(ctx context.Context, in greeting) (string, error) {
	if in.Name == "" {
		return "", fault.New(fault.NotFound, "nobody").WithHint("name someone")
	}
	uid, _ := Peer(ctx)
	return fmt.Sprintf("%s %s %d", in.Name, Bearer(ctx), uid), nil
}

func serve(t *testing.T, mux Mux) Client {
	t.Helper()
	socket := filepath.Join(t.TempDir(), "s")
	l, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = mux.Serve(t.Context(), l) }()
	return NewClient("peer", socket, time.Minute)
}

func TestMethodsAnswerOnlyTheirUsers(t *testing.T) {
	const shared Method[greeting, string] = "/shared"
	mux := NewMux(os.Getuid() + 1)
	shared.Handle(mux.Also(os.Getuid()), hello)
	greet.Handle(mux, hello)
	client := serve(t, mux).As("token")

	if got, err := shared.Call(t.Context(), client, greeting{"a"}); got != fmt.Sprint("a token ", os.Getuid()) {
		t.Errorf("shared: %q, %v", got, err)
	}
	if _, err := shared.Call(t.Context(), client, greeting{}); !fault.Is(err, fault.NotFound) || fault.From(err).Hint != "name someone" {
		t.Errorf("the refusal arrived as %+v", err)
	}
	if got, err := greet.Call(t.Context(), client, greeting{"a"}); !fault.Is(err, fault.ScopeDenied) {
		t.Errorf("another user's: %q, %v", got, err)
	}
}

func TestBadRequestsDoNotReachTheMethod(t *testing.T) {
	mux := NewMux(os.Getuid())
	greet.Handle(mux, hello)
	client := serve(t, mux)
	for _, body := range []string{`{"Name":"a"}`, `{"name":"a","more":1}`, `[]`, `{"name":"` + strings.Repeat("a", maxRequest) + `"}`} {
		if _, err := Method[jsontext.Value, string](greet).Call(t.Context(), client, jsontext.Value(body)); !fault.Is(err, fault.InvalidRequest) {
			t.Errorf("%.30s: %v", body, err)
		}
	}
}

func TestStrictDecodingExplainsItself(t *testing.T) {
	for body, want := range map[string]string{
		`{"name":"a","name":"b"}`: `field "name" is given twice`,
		`{"Name\u001b":"a"}`:      `there is no field "Name"`,
		`{"name":1}`:              `field "name" has the wrong type`,
		`7`:                       "expected a JSON object",
		`{} {}`:                   "bad JSON at byte 3",
		"{\"name\":\"\xff\"}":     "invalid UTF-8",
	} {
		if err := Explain(decode(strings.NewReader(body), new(greeting))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", body, err, want)
		}
	}
}
