package clock

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestUntilEndsWithItsConditionLimitOrContext(t *testing.T) {
	const never = time.Hour
	for _, c := range []struct {
		doneAt, limit, cancelAt, took time.Duration
		want                          bool
	}{
		{0, 0, 0, 0, true},
		{time.Second, time.Minute, never, time.Second, true},
		{never, time.Minute, never, time.Minute, false},
		{never, time.Minute, time.Second, time.Second, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.cancelAt)
			defer cancel()
			start := time.Now()
			got := Until(ctx, c.limit, func() bool { return time.Since(start) >= c.doneAt })
			if took := time.Since(start); got != c.want || took < c.took || took > c.took+c.took/20 {
				t.Errorf("%+v: %t after %v", c, got, took)
			}
		})
	}
}
