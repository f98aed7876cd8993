package chore

import (
	"testing"
	"time"

	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/point"
	"gar/internal/session"
	"gar/internal/verb"
)

func at(d time.Duration) Moment {
	return Moment{Wall: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(d), UptimeMS: d.Milliseconds(), Boot: "first"}
}

var difficulty = observe.ReadingName{Kind: observe.Difficulty}

func reads(value string) Seen {
	reading := observe.NewReading(observe.From("guard", time.Time{}, ""), value)
	return Seen{Run: "run", Value: reading, Check: reading}
}

// sets returns a command that took effect at now, and lasts a minute.
func sets(before, after string, earlier *Request, now Moment) Request {
	r := Request{Frozen: Frozen{ID: "command-1", Line: "to " + after, Verbs: []Shown{{Name: "set"}}, Sets: Value{difficulty, after}}, TookEffect: true}
	return r.Provisionally(Undo{Before: before, Line: "to " + before}, time.Minute, earlier, now).Send(now).Delivered(true, now)
}

func settles(t *testing.T, r Request, seen Seen, now time.Duration, want Status, sends bool) Request {
	t.Helper()
	r, send := r.Settle(seen, at(now))
	if r.Status != want || send != sends {
		t.Fatalf("%s, send %t; want %s, %t", r.Status, send, want, sends)
	}
	return r
}

func TestSettingTheClockDoesNotProlongADeadline(t *testing.T) {
	deadline := at(0).Plus(time.Minute)
	for name, c := range map[string]struct {
		now    Moment
		passed bool
	}{
		"set back":           {Moment{at(-time.Hour).Wall, 60_000, "first"}, true},
		"set ahead":          {Moment{at(time.Hour).Wall, 59_000, "first"}, false},
		"rebooted in time":   {Moment{at(59 * time.Second).Wall, 1e9, "second"}, false},
		"rebooted late":      {Moment{at(time.Minute).Wall, 1, "second"}, true},
		"rebooted into 1970": {Moment{time.Unix(0, 0), 1, "second"}, true},
	} {
		if deadline.Passed(c.now) != c.passed {
			t.Errorf("%s: %s left", name, deadline.Left(c.now))
		}
	}
}

func TestOnlyAReadingEndsAnUndo(t *testing.T) {
	r := sets("easy", "hard", nil, at(0))
	if r.Due(at(59*time.Second)) || !r.Due(at(time.Minute)) {
		t.Error("it is not due at its deadline")
	}
	settles(t, r, Seen{}, time.Minute, Provisional, false)
	settles(t, r, reads("normal"), time.Minute, Superseded, false)
	settles(t, r, reads("easy"), time.Minute, Undone, false)
	r = settles(t, r, reads("hard"), time.Minute, Undoing, true)
	settles(t, r, reads("hard"), time.Minute+time.Second, Undoing, false)
	settles(t, r, Seen{}, time.Hour, Undoing, false)
	settles(t, r, reads("easy"), time.Minute+time.Second, Undone, false)
}

func TestUndoFollowsACommandThatMayStillBeQueued(t *testing.T) {
	r := sets("easy", "hard", nil, at(0))
	r.TookEffect = false
	settles(t, r, reads("easy"), time.Minute, Undoing, true)
}

func TestCheckKeepsOnlyWhatIsNotReverted(t *testing.T) {
	r := sets("easy", "hard", nil, at(0))
	r.Undo.Check = Value{difficulty, "hard"}
	settles(t, r, reads("hard"), time.Minute, Kept, false)
	settles(t, r, Seen{Value: reads("hard").Value}, time.Minute, Undoing, true)
	r, _ = r.Revert(at(time.Second))
	settles(t, r, reads("hard"), time.Second, Undoing, true)
}

func TestOwnerIsWarnedOfAnUndoThatIsLateOrFails(t *testing.T) {
	r := sets("easy", "hard", nil, at(0))
	if (Requests{r}).Overdue(at(90*time.Second)) != nil || (Requests{r}).Overdue(at(3*time.Minute)) == nil {
		t.Error("the warning does not come a minute after the deadline")
	}
	for attempt := range maxAttempts {
		r = settles(t, r, reads("hard"), time.Minute+time.Duration(attempt)*attemptLasts, Undoing, true)
	}
	r = settles(t, r, reads("hard"), 90*time.Second, UndoFailed, false)
	if (Requests{r}).Overdue(at(90*time.Second)) == nil {
		t.Error("no warning of the failure")
	}
	r = settles(t, r, reads("hard"), time.Hour, UndoFailed, false)
	r, _ = r.Revert(at(time.Hour))
	settles(t, r, reads("hard"), time.Hour, Undoing, true)
}

func TestSecondCommandGoesBackToBeforeTheFirstAndByItsDeadline(t *testing.T) {
	first := sets("easy", "hard", nil, at(0))
	for _, value := range []string{"hard", "normal"} {
		second := sets("hard", value, &first, at(50*time.Second))
		if second.Undo.Line != "to easy" || !second.Due(at(time.Minute)) {
			t.Errorf("%s: %+v, %+v", value, second.Undo, second.Deadline)
		}
		settles(t, second, reads("hard"), time.Minute, Undoing, true)
	}
	if after := sets("peaceful", "normal", &first, at(0)); after.Undo.Line != "to peaceful" {
		t.Errorf("someone else's value is lost: %+v", after.Undo)
	}
	if idle := sets("hard", "hard", nil, at(0)); idle.Status != Sent || idle.Undo != nil {
		t.Errorf("a command that changes nothing is %s", idle.Status)
	}
}

func TestUndoThatMayHaveBeenLostIsOwedAgain(t *testing.T) {
	r, later := settles(t, sets("easy", "hard", nil, at(0)), reads("easy"), time.Minute, Undone, false), at(time.Hour)
	restored := func(taken time.Duration, paths ...string) Status {
		return r.AfterRestore("op-1", later.Wall, &point.Restore{TakenAt: at(taken).Wall, Paths: paths}, later).Status
	}
	for name, c := range map[string]struct{ got, want Status }{
		"another run":           {r.During("next", later).Status, Undoing},
		"another run, saved":    {r.During("run", later).During("next", later).Status, Undone},
		"a point of that time":  {restored(time.Second), Undoing},
		"its world":             {restored(time.Second, "world"), Undoing},
		"a plugin of that time": {restored(time.Second, "plugins/Homes"), Undone},
		"an earlier point":      {restored(-time.Second), Undone},
		"a later point":         {restored(2 * time.Minute), Undone},
	} {
		if c.got != c.want {
			t.Errorf("%s: %s, want %s", name, c.got, c.want)
		}
	}
}

func TestGrantCoversOnlyTheVerbThatWasShownWhileItLasts(t *testing.T) {
	kick, _ := verb.Shipped().Find("kick")
	changed := kick
	changed.Template = "ban {player} {reason}"
	asked := Request{Frozen: Frozen{Principal: "agent-1", Verbs: []Shown{Show(kick)}}, Status: Waiting}
	once, timed := asked.Grant(Terms{}, at(0)), asked.Grant(Terms{ForMS: 1000}, at(0))
	covers := func(r Request, principal string, v verb.Verb, now time.Duration) bool {
		_, found := Requests{r}.GrantFor(principal, v, at(now))
		return found
	}
	for name, c := range map[string]struct{ got, want bool }{
		"as shown":        {covers(once, "agent-1", kick, 0), true},
		"undecided":       {covers(asked, "agent-1", kick, 0), false},
		"spent":           {covers(once.Spend(at(0)), "agent-1", kick, 0), false},
		"revoked":         {covers(once.Withdraw("", at(0)), "agent-1", kick, 0), false},
		"another session": {covers(once, "agent-2", kick, 0), false},
		"redefined":       {covers(once, "agent-1", changed, 0), false},
		"any number":      {covers(timed.Spend(at(0)).Spend(at(0)), "agent-1", kick, 0), true},
		"too late":        {covers(timed, "agent-1", kick, time.Second), false},
	} {
		if c.got != c.want {
			t.Errorf("%s: covered is %t", name, c.got)
		}
	}
}

func TestAccessNeverWidensTheScope(t *testing.T) {
	scope := session.Scope{Capabilities: []session.Capability{session.Operate}, Verbs: []string{"whitelist"}}
	for name, code := range map[string]fault.Code{"kick": fault.ScopeDenied, "op": fault.NotFound, "*": fault.NotFound} {
		if _, err := Grantable(Ask{Rationale: "why", Verbs: []string{"whitelist.add", name}}, scope, verb.Shipped()); !fault.Is(err, code) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestHeldCommandLapsesAndItsDigestCoversItsLine(t *testing.T) {
	r, err := Freeze(Frozen{Line: "kick Steve", Generation: 1}, verb.Trace{}, at(0))
	if err != nil || r.Named(r.Digest) != nil || r.At(at(time.Hour), 1).Undecided() != nil {
		t.Fatalf("%+v, %v", r, err)
	}
	altered := r
	altered.Frozen.Line = "kick Alex"
	for code, err := range map[fault.Code]error{
		fault.InvalidIntentDigest: altered.Named(r.Digest),
		fault.ApprovalExpired:     r.At(at(24*time.Hour), 1).Undecided(),
		fault.IntentStale:         r.At(at(0), 2).Undecided(),
		fault.InvalidRequest:      r.Send(at(0)).Undecided(),
	} {
		if !fault.Is(err, code) {
			t.Errorf("got %v, want %s", err, code)
		}
	}
}

func TestRepeatingARevertedCommandNeverBringsItsCheckBack(t *testing.T) {
	r, _ := sets("easy", "hard", nil, at(0)).Revert(at(0))
	for range 2 {
		u := Undo{Before: "hard", Line: "to hard", Check: Value{difficulty, "hard"}}
		r = Request{Frozen: r.Frozen}.Provisionally(u, time.Minute, &r, at(0)).Delivered(true, at(0))
		settles(t, r, reads("hard"), time.Second, Undoing, true)
	}
}
