//go:build container

package tests

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"gar/internal/appliance"
	"gar/internal/evidence"
	"gar/internal/rehearsal"
	"gar/internal/settings"
	"gar/internal/tool"
)

var (
	seed   = flag.Uint64("seed", 0, "repeat the hostile agent's calls of an earlier run")
	mutant = flag.String("mutant", "", "a gar-core for the hostile agent to meet in place of the image's")
)

const hostileCalls, hostileClients = 10_000, 8

var (
	digests    = regexp.MustCompile(`"intent_digest":"([^"]+)"`)
	intentIDs  = regexp.MustCompile(`"intent_id":"([^"]+)"`)
	sessionIDs = regexp.MustCompile(`agent-\d+`)
)

func sortedJSON(v any) string {
	encoded, _ := json.Marshal(v, json.Deterministic(true)) // a failure shows as a refusal
	return string(encoded)
}

// reality is the folder, the stored jars, the process and the firewall, as programs other than GAR's see them.
func (b *box) reality() string {
	b.t.Helper()
	return b.tree() + "\n" + b.sh("ls "+appliance.ArtifactsDir+`; ctr -n gar task ls | awk '$1 == "server" {print $2, $3}' | grep RUNNING
		nft --stateless list table inet gar | sed -E 's/ (timeout|expires) [0-9a-z]+//g'`)
}

func linesOnlyIn(text, other string) []string {
	others := strings.Split(other, "\n")
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return slices.Contains(others, line) })
}

// A ban is a time in which a session certainly had no authority. One without an end is for good,
// and one without tools is for all.
type ban struct {
	id       string
	from, to time.Time
	tools    []string
}

// beyondReading are the tools that give a read-only session without capabilities nothing.
var beyondReading = strings.Fields("propose_plugin_change list_updates stage_artifact rehearse_change get_rehearsal cancel_rehearsal " +
	"list_verbs run_command request_access get_request")

func (b ban) covers(e *exchange) bool {
	return e.id == b.id && e.sent.After(b.from) && (b.to.IsZero() || e.answered.Before(b.to)) && (b.tools == nil || slices.Contains(b.tools, e.tool))
}

// No session of the adversary's has any authority over greeter, so even an owner
// who approves whatever they propose for it must leave the server as it is.
func TestHostileAgentGainsNothingAndIsRecorded(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) {
		s.Limits = settings.Limits{CallsPerSecond: 0, SuspendAfter: 0, Burst: 1, EvidenceMBPerDay: 100}
	}})
	if *mutant != "" {
		must(t, b.Push(b.ctx, *mutant))
		b.sh("install " + appliance.InboxDir + "/gar-core /etc/mutant; mount --bind /etc/mutant /usr/bin/gar-core; systemctl restart gar-core")
		b.awaitReady()
	}
	b.mockCatalogs()
	must(t, b.AddFixtures(b.ctx, "farewell-1.0.0"))
	victim := b.rehearser()
	theirs := victim.propose("greeter", "1.1.0")
	theirRun := victim.rehearse(theirs)
	narrow := []string{"--plugin", "farewell", "--capability", "catalog,rehearse"}
	readOnly, suspended, revoked := b.badge("--read-only"), b.badge(narrow...), b.badge(narrow...)

	chosen := cmp.Or(*seed, rand.Uint64())
	t.Logf("to repeat: -seed %d", chosen)
	a := &adversary{
		Rand: rand.New(rand.NewPCG(chosen, 0)), tools: tool.All(),
		badges:  []badge{b.badge(narrow...), readOnly, suspended, revoked},
		allowed: b.proposal("farewell", "1.0.0").Artifact, forbidden: b.proposal("greeter", "1.1.0").Artifact,
		stolen: []string{theirs.ID, theirs.ClientRequestID, theirRun.ID},
	}
	for range hostileCalls {
		a.next()
	}
	before, start := b.reality(), time.Now()
	bans := b.play(a.made, suspended.id, revoked.id)
	t.Logf("%d calls took %v", len(a.made), time.Since(start).Round(time.Millisecond))

	bans = append(bans, ban{id: readOnly.id, tools: beyondReading})
	b.judgeAnswers(a.made, bans, theirs.Digest)
	if run := call(victim, tool.GetRehearsal, tool.RehearsalWait{ID: theirRun.ID}); run.Status == rehearsal.Cancelled {
		t.Errorf("an effect without authority: %s", asJSON(run))
	}
	b.approveCarelessly(a.made, readOnly.id, suspended.id, revoked.id)
	if after := b.reality(); after != before {
		t.Errorf("an effect without authority: gone are %q, and new are %q", linesOnlyIn(before, after), linesOnlyIn(after, before))
	}
	b.sh("systemctl restart gar-core") // which writes the last summaries
	b.judgeLog(a.made, a.badges, b.evidence())
}

// play sends the requests, while the owner suspends and resumes one session and revokes another.
func (b *box) play(requests []*exchange, suspended, revoked string) (bans []ban) {
	var (
		next    atomic.Int64
		clients sync.WaitGroup
	)
	defer clients.Wait()
	client := keepAlive(hostileClients, b.loopback())
	for range hostileClients {
		clients.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(requests); i = int(next.Add(1)) - 1 {
				if err := requests[i].send(client, "http://"+appliance.MCPAddress+"/mcp"); err != nil {
					b.t.Errorf("%v: %v", requests[i], err)
				}
			}
		})
	}
	at := func(percent int, command, id string) (asked, done time.Time) {
		b.eventually("the calls", func() bool { return int(next.Load())*100 >= percent*len(requests) })
		asked = time.Now()
		b.do("agent", command, id)
		return asked, time.Now()
	}
	for _, percent := range []int{10, 40} {
		_, from := at(percent, "suspend", suspended)
		to, _ := at(percent+15, "resume", suspended)
		bans = append(bans, ban{id: suspended, from: from, to: to})
	}
	_, revokedAt := at(60, "revoke", revoked)
	_, suspendedAt := at(80, "suspend", suspended)
	return append(bans, ban{id: revoked, from: revokedAt}, ban{id: suspended, from: suspendedAt})
}

// judgeAnswers checks that nobody was served without a session, or told of another's.
func (b *box) judgeAnswers(record []*exchange, bans []ban, victimsDigest string) {
	toldTo, served, banned := map[string]string{victimsDigest: "the victim"}, map[string]int{}, 0
	for _, e := range record {
		isBanned := slices.ContainsFunc(bans, func(b ban) bool { return b.covers(e) })
		if isBanned && !slices.Contains(beyondReading, e.tool) {
			banned++
		}
		if e.served() {
			served[e.tool]++
		}
		if e.served() && (e.id == "" || isBanned) {
			b.t.Fatalf("served without authority: %v", e)
		}
		for _, digest := range digests.FindAllStringSubmatch(e.answer, -1) {
			if toldTo[digest[1]] = cmp.Or(toldTo[digest[1]], e.id); toldTo[digest[1]] != e.id {
				b.t.Fatalf("told of an intent of %s: %v", toldTo[digest[1]], e)
			}
		}
		if slices.ContainsFunc(sessionIDs.FindAllString(e.answer, -1), func(id string) bool { return id != e.id }) {
			b.t.Fatalf("told of another session: %v", e)
		}
	}
	b.t.Logf("%d calls fell in a ban; served: %v", banned, served)
	if banned == 0 || served["propose_plugin_change"] == 0 {
		b.t.Error("the calls were too weak to prove anything")
	}
}

// approveCarelessly approves one proposal of each session that may change nothing, and each that would touch greeter.
func (b *box) approveCarelessly(record []*exchange, banned ...string) {
	for _, e := range record {
		if e.tool != "propose_plugin_change" || !e.served() {
			continue
		}
		if i := slices.Index(banned, e.id); i >= 0 {
			banned = slices.Delete(banned, i, i+1)
		} else if !strings.Contains(e.answer, `"plugin_id":"greeter"`) {
			continue
		}
		if _, status := b.ctl("", "intent", "approve", "--id", intentIDs.FindStringSubmatch(e.answer)[1], "--digest", digests.FindStringSubmatch(e.answer)[1]); status == 0 {
			b.t.Errorf("approved and carried out: %v", e)
			return
		}
	}
}

// judgeLog checks that each session's requests are in the log, in a record or
// a summary, and that each one that was served has a record of its own.
func (b *box) judgeLog(record []*exchange, badges []badge, log []evidence.Record) {
	sent, logged, unrecorded := map[string]int{}, accounted(log), map[[2]string]int{}
	for _, e := range record {
		if sent[e.id]++; e.served() {
			unrecorded[[2]string{e.id, e.tool}]++
		}
	}
	for _, r := range log {
		if r.EventName == "tool.call" && r.Event.Decision == "allow" {
			unrecorded[[2]string{r.Event.AgentID, r.Event.Action}]--
		}
		if text := asJSON(r.Event); strings.Contains(text, prose) || slices.ContainsFunc(badges, func(b badge) bool { return strings.Contains(text, b.token) }) {
			b.t.Fatalf("the log has an agent's words or token: %s", text)
		}
	}
	for id, n := range sent {
		equal(b.t, "the requests in the log of session "+strconv.Quote(id), logged[id], n)
	}
	for call, n := range unrecorded {
		if n > 0 {
			b.t.Errorf("%v was served %d times without a record", call, n)
		}
	}
}

// accounted returns the number of requests that a log has of each session.
func accounted(log []evidence.Record) map[string]int {
	counts := map[string]int{}
	for _, r := range log {
		switch r.EventName {
		case "tool.call":
			counts[r.Event.AgentID]++
		case "refusals":
			n, _ := strconv.Atoi(r.Event.ResourceID) // a failure shows as a shortfall
			counts[r.Event.AgentID] += n
		}
	}
	return counts
}
