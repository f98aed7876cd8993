package fault

import (
	"errors"
	"fmt"
	"testing"
)

func TestWrappingKeepsCodeAndHint(t *testing.T) {
	err := fmt.Errorf("op-1: %w", New(NotFound, "no %s", "jar").WithHint("add it"))
	if got := *From(err); got != (Error{NotFound, "op-1: no jar", "add it"}) || !Is(err, NotFound) || Is(err, TargetBusy) {
		t.Errorf("%+v", got)
	}
	if got := From(errors.New("broken")); got.Code != PreconditionUnavailable || From(nil) != nil {
		t.Errorf("%+v", got)
	}
}
