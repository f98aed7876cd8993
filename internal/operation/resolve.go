package operation

import (
	"slices"
	"time"

	"gar/internal/fault"
)

// A Choice is a way out of a held operation.
type Choice string

// The choices.
const (
	// Retry looks again, and repeats the step only if it provably did not happen.
	Retry Choice = "retry"
	// ForceStop kills a server that will not stop, and abandons the change.
	ForceStop Choice = "force-stop"
	// RollBack puts the whole folder back as it was.
	RollBack Choice = "roll-back"
	// Keep ends the operation as FAILED and leaves everything as it is, closed.
	Keep Choice = "keep"
)

// Choices returns what the owner may safely do about op. A held operation
// always has Keep.
func (op *Operation) Choices() []Choice {
	if !op.Status.Held() {
		return nil
	}
	switch kind := op.Current().Kind; {
	case kind == Stop:
		return []Choice{Retry, ForceStop, Keep}
	case kind != Finalize && !kind.Back() && op.mayHave(Replace) && !op.mayHave(Release):
		return []Choice{Retry, RollBack, Keep}
	}
	return []Choice{Retry, Keep}
}

// Resolve sets a held operation going again, the way that the owner chose.
func (op *Operation) Resolve(choice Choice, bootID string, now time.Time) error {
	if !op.Status.Held() {
		return fault.New(fault.InvalidRequest, "%s is %s and needs no decision", op.ID, op.Status)
	}
	if !slices.Contains(op.Choices(), choice) {
		return fault.New(fault.RecoveryUnsafe, "%q is not a safe choice for %s", choice, op.ID).
			WithHint("to see the choices: garctl operation resolve")
	}
	switch choice {
	case ForceStop, RollBack:
		op.Prepare(Halt, bootID, now)
	case Keep:
		op.Prepare(Finalize, bootID, now)
	case Retry:
		op.retry(bootID, now)
	}
	return nil
}

func (op *Operation) retry(bootID string, now time.Time) {
	step := op.Current()
	if !step.Kind.Back() && step.Kind != Finalize {
		op.Failure = nil
	}
	switch {
	case step.Kind == Verify:
		op.Prepare(Verify, bootID, now)
	case step.Kind == Reverify:
		op.Prepare(Restart, bootID, now)
	case step.Effect == EffectUnknown:
		step.Outcome, step.SettledAt = Outcome{}, time.Time{}
		op.Status = op.activity()
	default:
		op.Prepare(step.Kind, bootID, now)
	}
}
