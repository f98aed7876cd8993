package tool

import (
	"testing"

	"gar/internal/intent"
	"gar/internal/plugin"
)

func TestLimitIsOneToTwoHundred(t *testing.T) {
	for limit, want := range map[*int]int{nil: 50, new(1): 1, new(200): 200, new(0): 0, new(201): 0} {
		if got, err := (Page{Limit: limit}).Size(); got != want || (err != nil) != (want == 0) {
			t.Errorf("got %d, %v; want %d", got, err, want)
		}
	}
}

func TestProposalHasExactlyOneForm(t *testing.T) {
	changes := []intent.Wish{{Action: plugin.Remove, Plugin: "homes"}}
	for p, valid := range map[*Proposal]bool{
		{Plugin: "homes", Artifact: "a"}: true,
		{Changes: changes}:               true,
		{}:                               false,
		{Plugin: "homes"}:                false,
		{Changes: []intent.Wish{}}:       false,
		{Plugin: "homes", Artifact: "a", Changes: changes}: false,
	} {
		p.ClientRequestID, p.Rationale = "r1", "why"
		if _, err := p.Request(); (err == nil) != valid {
			t.Errorf("%+v: %v", *p, err)
		}
	}
}
