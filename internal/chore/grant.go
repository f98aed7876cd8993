package chore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/session"
	"gar/internal/verb"
)

// How long a grant lasts if the owner does not say, and at most.
const (
	DefaultGrant = 24 * time.Hour
	MaxGrant     = 30 * 24 * time.Hour
)

// Grantable returns the verbs that a asks for, if the scope lists them all.
func Grantable(a Ask, scope session.Scope, catalogue verb.Catalogue) (verbs []Shown, _ error) {
	switch {
	case strings.TrimSpace(a.Rationale) == "":
		return nil, fault.New(fault.InvalidRequest, "rationale must tell the owner what the verbs are needed for")
	case len(a.Verbs) == 0 || len(a.Verbs) > MaxVerbs:
		return nil, fault.New(fault.InvalidRequest, "a request must name 1 to %d verbs, not %d", MaxVerbs, len(a.Verbs))
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(a.Verbs))) {
		v, found := catalogue.Find(name)
		if !found {
			return nil, fault.New(fault.NotFound, "there is no verb %q", inert.Clip(name, 64)).WithHint("name each one as list_verbs does")
		}
		if err := scope.AllowVerb(v.Name); err != nil {
			return nil, err
		}
		verbs = append(verbs, Show(v))
	}
	return verbs, nil
}

// AccessTrace is the trace of every request for access.
func AccessTrace() verb.Trace {
	return verb.Trace{
		Decision: verb.Hold, Source: verb.ByScope, Reason: "the scope lists these verbs, and only the owner can grant them",
		Next: "it waits until the owner decides, with: garctl review",
	}
}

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

// Terms says how far a grant is used, and nothing of any other request.
func (r Request) Terms() string {
	switch length := time.Duration(r.Deadline.LengthMS) * time.Millisecond; {
	case r.Status != Granted:
		return ""
	case r.Uses == 0:
		return fmt.Sprintf("%d used of any number in %s", r.Used, length)
	default:
		return fmt.Sprintf("%d used of %d in %s", r.Used, r.Uses, length)
	}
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
func (rs Requests) GrantFor(principal string, v verb.Verb, now Moment) (Request, bool) {
	digest := v.Digest()
	grants := rs.Where(func(r Request) bool {
		return r.Status == Granted && r.Frozen.Principal == principal && !r.Deadline.Passed(now) &&
			slices.ContainsFunc(r.Frozen.Verbs, func(s Shown) bool { return s.Name == v.Name && s.Digest == digest })
	})
	if len(grants) == 0 {
		return Request{}, false
	}
	return slices.MinFunc(grants, func(a, b Request) int { return cmp.Compare(a.Deadline.Left(now), b.Deadline.Left(now)) }), true
}
