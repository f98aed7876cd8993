package rehearsal

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gar/internal/fault"
	"gar/internal/session"
)

func (q *Queue) join(id, principal string) error {
	round, err := q.Admit(principal, Usage{})
	if err == nil {
		*q = append(*q, Run{ID: id, Principal: principal, Round: round, Status: Queued})
	}
	return err
}

func (q Queue) index(id string) int {
	return slices.IndexFunc(q, func(r Run) bool { return r.ID == id })
}

func TestSessionsTakeTurns(t *testing.T) {
	for asked, want := range map[string]string{
		"a1 b1 c1":          "a1 b1 c1",
		"a1 a2 a3 b1 c1":    "a1 a2 b1 c1 a3",
		"a1 b1 b2 b3 a2 c1": "a1 b1 a2 c1 b2 b3",
	} {
		var q Queue
		for id := range strings.FieldsSeq(asked) {
			if err := q.join(id, id[:1]); err != nil {
				t.Fatal(err)
			}
		}
		for n, id := range strings.Fields(want) {
			if got := q.Position(id); got != n+1 {
				t.Errorf("asked as %s, %s is number %d; want the order %s", asked, id, got, want)
			}
		}
	}
}

func TestLimitsBindSessionsAndNotTheOwner(t *testing.T) {
	var full Queue
	for n := range MaxActive {
		full = append(full, Run{Principal: fmt.Sprint(n)})
	}
	for name, c := range map[string]struct {
		queue Queue
		used  Usage
	}{
		"already has": {queue: slices.Repeat(Queue{{Principal: "a"}}, MaxActivePerSession)},
		"is full":     {queue: full},
		"in an hour":  {used: Usage{LastHour: MaxPerHour}},
		"one intent":  {used: Usage{OfIntent: MaxPerIntent}},
	} {
		if _, err := c.queue.Admit("a", c.used); !fault.Is(err, fault.RateLimited) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
		if _, err := c.queue.Admit(session.Owner, c.used); err != nil {
			t.Errorf("%s: the owner got %v", name, err)
		}
	}
}

// Whatever others ask for, cancel or give way, a session's runs start in order, and
// another session passes a waiting run at most once for each round that it waits.
func TestNoSessionStarvesAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			q      Queue
			asked  int
			slots  = rapid.IntRange(1, 3).Draw(t, "slots")
			passed = map[string][]string{} // the principals of later runs that first started before a run
			begun  = map[string]bool{}
		)
		pick := func(t *rapid.T) int {
			if len(q) == 0 {
				t.Skip()
			}
			return rapid.IntRange(0, len(q)-1).Draw(t, "run")
		}
		t.Repeat(map[string]func(*rapid.T){
			"ask": func(t *rapid.T) {
				asked++
				principal := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f", "g"}).Draw(t, "principal")
				if err := q.join(fmt.Sprint(asked), principal); len(q) > MaxActive {
					t.Fatalf("the queue has %d runs (%v)", len(q), err)
				}
			},
			"start": func(t *rapid.T) {
				waiting := q.Waiting()
				if len(waiting) == 0 || len(q)-len(waiting) == slots {
					t.Skip()
				}
				next := waiting[0]
				for _, earlier := range q[:q.index(next.ID)] {
					if earlier.Status != Queued || begun[next.ID] {
						continue
					}
					passed[earlier.ID] = append(passed[earlier.ID], next.Principal)
					times := len(slices.DeleteFunc(slices.Clone(passed[earlier.ID]), func(p string) bool { return p != next.Principal }))
					if earlier.Principal == next.Principal || times > MaxActivePerSession {
						t.Fatalf("%v passes %v, as did %v", next, earlier, passed[earlier.ID])
					}
				}
				q[q.index(next.ID)].Status, begun[next.ID] = Running, true
			},
			"give way": func(t *rapid.T) { q[pick(t)].Status = Queued },
			"end": func(t *rapid.T) {
				i := pick(t)
				q = slices.Delete(q, i, i+1)
			},
		})
	})
}

func TestRoomSizesTheSlots(t *testing.T) {
	a := Allowance{Memory: 10 << 20, Disk: 100 << 20, Floor: 500 << 20}
	for _, c := range []struct {
		err  error
		want string
	}{
		{a.Fits(Room{10 << 20, 600 << 20}, 0), "<nil>"},
		{a.Fits(Room{9 << 20, 600 << 20}, 0), "needs 10 MiB of memory, and 9 MiB"},
		{a.Fits(Room{19 << 20, 700 << 20}, 1), "needs 20 MiB of memory"},
		{a.Fits(Room{20 << 20, 699 << 20}, 1), "needs 700 MiB free"},
		{a.Kept(900<<20, 800<<20, 1), "<nil>"},
		{a.Kept(900<<20, 950<<20, 1), "<nil>"},
		{a.Kept(900<<20, 799<<20, 1), "used up its 100 MiB"},
		{a.Kept(900<<20, 700<<20, 2), "<nil>"},
		{a.Kept(900<<20, 699<<20, 2), "need not be this change's doing"},
		{a.Kept(550<<20, 499<<20, 1), "fell below the 500 MiB"},
	} {
		if got := fmt.Sprint(c.err); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestRetentionKeepsWhatTheOwnerHasYetToSee(t *testing.T) {
	now := time.Now()
	ended := Run{IntentID: "decided", Status: Finished, AskedAt: now.Add(-2 * time.Hour), StartedAt: now}
	runs := append(slices.Repeat([]Run{ended}, keepRuns+1), Run{IntentID: "waiting", Status: Finished}, Run{Status: Queued})
	waits := func(id string) bool { return id == "waiting" }
	if forget, logs := Retain(runs, now, waits); len(forget) != 1 || forget[0].IntentID != "decided" || len(logs) != keepRuns-keepLogs {
		t.Errorf("forgets %v, and %d logs", forget, len(logs))
	}
	if forget, _ := Retain([]Run{ended}, now.Add(keepFor), waits); len(forget) != 1 {
		t.Error("an old run is kept")
	}
}
