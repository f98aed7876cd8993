package front

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"pgregory.net/rapid"

	"gar/internal/fault"
)

func TestRequestIsAcceptedInAnyOrderButNotWithAFlaw(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name, _ := json.Marshal(rapid.String().Draw(t, "tool"))
		members := rapid.Permutation([]string{
			`"jsonrpc":"2.0"`, fmt.Sprint(`"id":`, rapid.Int32().Draw(t, "id")), `"method":"tools/call"`,
			`"params":{"name":` + string(name) + `,"arguments":{}}`,
		}).Draw(t, "members")
		space := rapid.StringMatching(`[ \t\r]{0,3}`).Draw(t, "space")
		object := func(members []string) string { return space + "{" + strings.Join(members, ","+space) + "}" }
		good := object(members)
		if _, err := checkMessage([]byte(good)); err != nil {
			t.Fatalf("refused %s: %v", good, err)
		}
		for _, flawed := range []string{
			"[" + good + "]", good + good, good[:rapid.IntRange(0, len(good)-1).Draw(t, "cut")],
			object(append(slices.Clone(members), members[0])),
			object(append([]string{strings.ToUpper(members[0][:3]) + members[0][3:]}, members[1:]...)),
			strings.Replace(good, `"name"`, `"Name"`, 1), strings.Replace(good, `"name":"`, "\"name\":\"\xff", 1),
		} {
			if _, err := checkMessage([]byte(flawed)); !fault.Is(err, fault.InvalidRequest) {
				t.Fatalf("%q gave %v", flawed, err)
			}
		}
	})
}

// FuzzRequest holds what is accepted to one reading, by the SDK and by a parser
// that ignores case, and every refusal to one line of JSON.
func FuzzRequest(f *testing.F) {
	f.Add([]byte(message("get_health", `{"a":[1]}`)))
	f.Add([]byte(`{"id":"\n","method":"ping","Method":"tools/call"}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if _, err := checkMessage(line); err != nil {
			id, _ := answerTo(line)
			if answer := refusal(id, err); !json.Valid(answer) || bytes.ContainsAny(answer, "\r\n") {
				t.Fatalf("answered %q", answer)
			}
			return
		}
		var lenient struct{ Method string }
		if err := json.Unmarshal(line, &lenient); err != nil {
			t.Fatal(err)
		}
		decoded, _ := jsonrpc.DecodeMessage(line)
		if request, ok := decoded.(*jsonrpc.Request); ok && request.Method != lenient.Method {
			t.Fatalf("the method is %q or %q", request.Method, lenient.Method)
		}
	})
}
