package notice

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"gar/internal/fault"
	"gar/internal/operation"
)

// A watcher keeps its ledger as JSON, as if gar-core restarted after every look.
type watcher struct {
	t     *testing.T
	saved []byte
	now   time.Time
}

// hears fails the test unless f brings exactly these titles.
func (w *watcher) hears(f Facts, want string) {
	w.t.Helper()
	var l Ledger
	if w.saved != nil {
		if err := json.Unmarshal(w.saved, &l); err != nil {
			w.t.Fatal(err)
		}
	}
	if w.now = w.now.Add(time.Second); f.BootID == "" {
		f.BootID = "boot"
	}
	l = l.Observe(f, w.now)
	var got []string
	for _, n := range l.Queue {
		got = append(got, strings.TrimSuffix(n.Title+": "+strings.TrimPrefix(n.Detail, "a restart"), ": "))
	}
	if strings.Join(got, "; ") != want {
		w.t.Errorf("got %q, want %q", got, want)
	}
	w.saved, _ = json.Marshal(l.Sent(l.Next(), w.now))
}

func ops(statuses ...operation.Status) (f Facts) {
	for i, status := range statuses {
		if status != "" {
			f.Operations = append(f.Operations, operation.Operation{ID: fmt.Sprint("op-", i+1), Status: status})
		}
	}
	return f
}

func TestEachOutcomeIsToldOnceButNoneFromBefore(t *testing.T) {
	w := watcher{t: t}
	w.hears(ops(operation.Succeeded, operation.Queued), "")
	w.hears(ops("", operation.NeedsIntervention), "op-2 waits for your decision")
	w.hears(ops("", operation.NeedsIntervention), "")
	w.hears(ops("", operation.Verifying), "")
	w.hears(ops("", operation.NeedsIntervention), "op-2 waits for your decision")
	w.hears(ops("", operation.RolledBack, operation.Succeeded), "op-2 failed, and was rolled back; op-3 succeeded")
	w.hears(ops("", "", operation.Succeeded), "")
}

func TestOnlyAGateThatClosedByItselfIsTold(t *testing.T) {
	w, open := watcher{t: t}, Facts{Gate: &Gate{Open: true}}
	crashed := Facts{Gate: &Gate{Reason: "the server went down"}}
	w.hears(crashed, "")
	w.hears(open, "")
	w.hears(Facts{Gate: &Gate{Meant: true}}, "")
	w.hears(open, "")
	w.hears(Facts{}, "")
	w.hears(crashed, "The gate closed by itself: the server went down")
	w.hears(crashed, "")
	w.hears(open, "The gate is open again")
	w.hears(Facts{BootID: "next"}, "")
	w.hears(Facts{BootID: "next", Gate: &Gate{Open: true}}, "The gate closed by itself: the appliance restarted; The gate is open again")
}

func TestWarningIsNewsAgainOnlyAfterAnHourWithout(t *testing.T) {
	w, low := watcher{t: t, now: time.Now()}, Facts{Warnings: map[string]string{"data room": "9 MiB", "strays": "a jar"}}
	w.hears(low, "The data volume is nearly full: 9 MiB")
	w.now = w.now.Add(48 * time.Hour) // switched off
	w.hears(Facts{}, "")
	w.hears(low, "")
	w.hears(Facts{}, "")
	w.now = w.now.Add(warningRest)
	w.hears(Facts{}, "")
	w.hears(low, "The data volume is nearly full: 9 MiB")
}

func TestStatePartitionIsNewsWhenItFillsAndAgainWhenItIsFull(t *testing.T) {
	w := watcher{t: t, now: time.Now()}
	w.hears(Facts{Warnings: map[string]string{"state filling": "500 MiB"}}, "The state partition is filling up: 500 MiB")
	w.hears(Facts{Warnings: map[string]string{"state room": "100 MiB"}}, "The state partition is nearly full: 100 MiB")
}

func TestFloodIsCoalescedAndTheQueueBounded(t *testing.T) {
	l, now := Ledger{BootID: "boot"}, time.Now()
	propose := func(n int) { l = l.Observe(Facts{Proposals: []Proposal{{ID: fmt.Sprint("intent-", n)}}}, now) }
	for n := range 1000 {
		propose(n)
	}
	underWay := l.Next()
	propose(1000)
	if l = l.Sent(underWay, now); len(underWay.Notices) != 1 || underWay.Notices[0].Count != 1000 || len(l.Queue) != 1 || l.Queue[0].Count != 1 {
		t.Errorf("sent %+v, and kept %+v", underWay, l.Queue)
	}
	for n := range MaxQueue + 9 {
		l = l.Observe(Facts{Operations: []operation.Operation{{ID: fmt.Sprint("op-", n), Status: operation.Succeeded}}}, now)
	}
	if m := l.Next(); len(l.Queue) != MaxQueue || m.Dropped != 10 || len(m.Notices) != MaxBatch || l.Sent(m, now).Dropped != 0 {
		t.Errorf("%d wait, and next is %+v", len(l.Queue), m)
	}
}

func TestBackoffDoublesAndHeedsTheService(t *testing.T) {
	got := fmt.Sprint(Backoff(1, 0), Backoff(3, time.Second), Backoff(500, 0), Backoff(1, time.Minute), Backoff(1, 24*time.Hour))
	if got != "2s 8s 15m0s 1m0s 1h0m0s" {
		t.Error(got)
	}
}

func TestHarmlessTextPingsAndLinksNothing(t *testing.T) {
	if got := Harmless("update Café_Shop 1.2.3 to\n@everyone <!channel> [x](https://a.example)"); got != "update Café Shop 1.2.3 to everyone channel x (https: a. example)" {
		t.Error(got)
	}
	live := regexp.MustCompile("[@<>&*_~`|#\\[\\]\\\\/\r\n\x1b\u202e。＠]" + `|\.\pL|:\S|\d+\.\d+\.\d+\.\d+`)
	pieces := rapid.SampledFrom(strings.Fields("@ here < ! > & * _ ~ ` | # [ ] ( ) \\ / : . a 1 1. é 。 ＠ \x1b \u202e \u200b http www"))
	rapid.Check(t, func(t *rapid.T) {
		text := Harmless(strings.Join(rapid.SliceOfN(pieces, 0, 300).Draw(t, "text"), "") + "\r\nX: y")
		if found := live.FindString(strings.TrimSuffix(text, "…")); found != "" || len(text) > maxDetail {
			t.Fatalf("%q has %q", text, found)
		}
	})
}

func TestFormatIsToldFromTheURLOnlyWhereCertain(t *testing.T) {
	for given, want := range map[Hook]string{
		{URL: " <https://discord.com/api/webhooks/1/secret?thread_id=2>\r"}: "discord https://discord.com/…",
		{URL: "https://hooks.slack.com/services/T1/B1/secret"}:              "slack https://hooks.slack.com/…",
		{URL: "https://me:secret@ntfy.sh/secret"}:                           "ntfy https://ntfy.sh/…",
		{URL: "http://192.0.2.9:81/secret", Format: Ntfy}:                   "ntfy http://192.0.2.9:81/…",
		{URL: "https://discord.com.example/api/webhooks/1/secret"}:          "does not tell which format",
		{URL: "https://discord.com/channels/1/secret"}:                      "has the form https://discord.com/api/webhooks/",
		{URL: "http://ntfy.sh/secret"}:                                      "has the form https://",
		{URL: "https://ntfy.sh/secret", Format: Slack}:                      "takes the format ntfy",
		{URL: "ntfy.sh/secret"}:                                             "not a URL",
		{URL: "https://a.example/secret\r\nX: y", Format: JSON}:             "not a URL",
		{URL: "http://198.51.100.2/secret", Format: JSON}:                   "its server's",
		{URL: "https://a.example/" + strings.Repeat("secret", MaxURL)}:      "longer than",
	} {
		hook, err := given.Checked()
		got := fmt.Sprint(hook.Format, " ", hook)
		if err != nil {
			got = err.Error() + fault.From(err).Hint
		}
		if !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%.60q: got %q, want %q", given.URL, got, want)
		}
	}
}

func TestWebhookMayBeOnTheLANButNotOnTheAppliance(t *testing.T) {
	for want, addresses := range map[bool]string{
		true:  "203.0.113.1 192.168.1.5 2001:db8::1 fd99::5",
		false: "127.0.0.1 ::1 0.0.0.0 169.254.1.1 ::ffff:169.254.1.1 fe80::1%eth0 224.0.0.1 198.51.100.1 198.51.100.2 198.51.100.6 fd00:6::2%paper fd00:7::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if Reachable(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: want %t", address, want)
			}
		}
	}
}
