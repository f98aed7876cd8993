package chore

import (
	"cmp"
	"slices"
	"time"

	"gar/internal/fault"
	"gar/internal/verb"
)

// How long a grant lasts if the owner does not say, and at most.
const (
	DefaultGrant = 24 * time.Hour
	MaxGrant     = 30 * 24 * time.Hour
)

// Terms bound a grant. With neither it is for one use, and with only a time for any number.
type Terms struct {
	Uses  int   `json:"uses,omitzero"`
	ForMS int64 `json:"for_ms,omitzero"`
}

// Fit returns nil if r can be approved on these terms.
func (t Terms) Fit(r Request) error {
	switch {
	case t.Uses < 0 || t.ForMS < 0 || t.ForMS > MaxGrant.Milliseconds():
		return fault.New(fault.InvalidRequest, "a grant needs at least one use, and lasts at most %d hours", MaxGrant/time.Hour)
	case r.IsCommand() && (t.Uses > 1 || t.ForMS != 0):
		return fault.New(fault.InvalidRequest, "%s is one command, which runs once and at once", r.ID()).WithHint("leave out --uses and --for")
	}
	return nil
}

// Grant returns a request for access as approved on terms that fit.
func (r Request) Grant(t Terms, now Moment) Request {
	if t == (Terms{}) {
		t.Uses = 1
	}
	r.Uses, r.Deadline = t.Uses, now.Plus(cmp.Or(time.Duration(t.ForMS)*time.Millisecond, DefaultGrant))
	return r.Become(Granted, "", now)
}

// Spend returns a grant with one use less.
func (r Request) Spend(now Moment) Request {
	if r.Used++; r.Used == r.Uses {
		return r.Become(Spent, "all its uses are spent", now)
	}
	return r
}

// GrantFor returns the principal's grant that covers v as it is defined now.
// Of several, it is the one that ends first.
func (open Requests) GrantFor(principal string, v verb.Verb, now Moment) (Request, bool) {
	digest := v.Digest()
	grants := open.Where(func(r Request) bool {
		return r.Status == Granted && r.Frozen.Principal == principal && !r.Deadline.Passed(now) &&
			slices.ContainsFunc(r.Frozen.Verbs, func(s Shown) bool { return s.Name == v.Name && s.Digest == digest })
	})
	if len(grants) == 0 {
		return Request{}, false
	}
	return slices.MinFunc(grants, func(a, b Request) int { return cmp.Compare(a.Deadline.Left(now), b.Deadline.Left(now)) }), true
}
