package core

import (
	"time"

	"golang.org/x/time/rate"

	"gar/internal/fault"
	"gar/internal/session"
)

// What one session may have the appliance ask of the catalogues.
const (
	lookUpsAnHour = 120
	bytesADay     = 1 << 30
)

// An allowance is what is left of that. It fills again evenly.
type allowance struct{ lookUps, bytes *rate.Limiter }

func (c *core) allowance(principal string) allowance {
	if principal == session.Owner {
		return allowance{rate.NewLimiter(rate.Inf, 0), rate.NewLimiter(rate.Inf, 0)}
	}
	return c.catalog.allowances.getOr(principal, allowance{
		lookUps: rate.NewLimiter(rate.Every(time.Hour/lookUpsAnHour), lookUpsAnHour),
		bytes:   rate.NewLimiter(rate.Limit(bytesADay/day.Seconds()), bytesADay),
	})
}

func (a allowance) lookUp(now time.Time) error {
	if a.lookUps.AllowN(now, 1) {
		return nil
	}
	return fault.New(fault.RateLimited, "this session has made its %d look-ups and downloads for the hour", lookUpsAnHour).WithHint("try again in a minute")
}

// refund undoes download.
func (a allowance) refund(size int64, now time.Time) {
	a.lookUps.AllowN(now, -1)
	a.bytes.AllowN(now, -int(size))
}

// download costs a look-up too, or a small file that always fails could be asked for without end.
func (a allowance) download(size int64, now time.Time) error {
	if err := a.lookUp(now); err != nil || a.bytes.AllowN(now, int(size)) {
		return err
	}
	return fault.New(fault.RateLimited, "this session may download %d MiB a day, and has %d left for a jar of %d", bytesADay>>20, int64(a.bytes.TokensAt(now))>>20, size>>20).
		WithHint("try again later, or ask the owner to run: garctl catalog stage")
}
