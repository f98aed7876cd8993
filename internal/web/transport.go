package web

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"gar/internal/clock"
	"gar/internal/fault"
)

const (
	// maxSilence is how long a connection may bring nothing.
	maxSilence = 30 * time.Second
	// maxQuiet bounds what a service can ask for, so that a wrong header is outlived.
	maxQuiet = 24 * time.Hour
)

var network = &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: 64 << 10}

// Quiet returns how long the site should now be left alone, by any client.
func (c *Client) Quiet() time.Duration { return max(time.Until(c.quietUntil), 0) }

func (c *Client) hushed(host string) error {
	return fault.New(fault.RateLimited, "%s asks to be left alone for %v", host, c.Quiet().Round(time.Second))
}

// paced is the transport of a client, which holds each request until its time.
type paced struct{ *Client }

func (p paced) RoundTrip(req *http.Request) (*http.Response, error) {
	if p.Quiet() > maxWait {
		return nil, p.hushed(req.URL.Host)
	}
	if err := clock.Sleep(req.Context(), p.Quiet()); err != nil {
		return nil, err
	}
	transport := p.Transport
	if transport == nil {
		transport = network
	}
	resp, err := transport.RoundTrip(req)
	if err == nil {
		p.quietUntil = time.Now().Add(p.pause(resp))
	}
	return resp, err
}

// pause returns how long to keep quiet after resp.
func (s Site) pause(resp *http.Response) time.Duration {
	asked := retryablehttp.DefaultBackoff(0, 0, 0, resp).Abs() // its Retry-After
	if reset, err := strconv.ParseUint(resp.Header.Get("X-Ratelimit-Reset"), 10, 31); err == nil && resp.Header.Get("X-Ratelimit-Remaining") == "0" {
		asked = max(asked, time.Duration(reset)*time.Second)
	}
	if asked == 0 && resp.StatusCode == http.StatusTooManyRequests {
		asked = s.Window
	}
	return max(s.Gap, min(asked, maxQuiet))
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: maxSilence}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatient{conn}, nil
}

// An impatient connection fails after maxSilence, however long it has worked.
type impatient struct{ net.Conn }

func (c impatient) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(maxSilence)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}
