// Package download fetches Paper from its makers' service, Fill v3, and the jar
// of Mojang's that Paper needs. It speaks HTTPS to their hosts alone, and looks
// into no jar.
package download

import (
	"context"
	"crypto"
	"regexp"

	"gar/internal/fault"
	"gar/internal/plugin"
	"gar/internal/web"
)

// Site is where Paper and Mojang's jar come from.
var Site = web.Site{
	Name: "PaperMC or Mojang",
	// A jar names Mojang's address, so that has no room for anything but an object's hash.
	Permitted: regexp.MustCompile(`^https://(([a-z0-9-]+\.)+papermc\.io/.*|(piston-data|launcher)\.mojang\.com/v1/objects/[0-9a-f]{40}/server\.jar)$`),
	Contacted: regexp.MustCompile(`\.papermc\.io$`),
	Attempts:  4,
}

// A Client is a client of Site.
type Client struct{ *web.Client }

// Fetch is [web.Client.Fetch] for a jar.
func (c Client) Fetch(ctx context.Context, d plugin.Download, path string, fits func(size int64) error) error {
	return c.Client.Fetch(ctx, web.File{URL: d.URL, Name: d.File, Size: d.Size, Hash: crypto.SHA256, Sum: d.SHA256}, path, fits)
}

func (c Client) ask(ctx context.Context, address string, answer any) error {
	err := c.Get(ctx, address, answer)
	if fault.Is(err, fault.VerificationFailed) {
		return fault.New(fault.PreconditionUnavailable, "PaperMC's answer is not a list of versions or builds, in JSON of %d MiB at most", web.MaxAnswer>>20)
	}
	return err
}
