// Package web asks public services over HTTPS: only at the addresses that its
// user permits, no faster than the service allows, and for bounded answers.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/go-retryablehttp"

	"gar/internal/fault"
	"gar/internal/inert"
)

// MaxAnswer bounds an answer in JSON.
const MaxAnswer = 16 << 20

const (
	// firstWait doubles with each attempt, unless the service says how long to wait.
	firstWait    = time.Second
	maxWait      = time.Minute
	maxRedirects = 5
)

// A Site is a service, and the rules for asking it.
type Site struct {
	// Name is its owner's, for messages.
	Name string
	// Permitted matches every address that a request or a redirect may go to.
	Permitted *regexp.Regexp
	Attempts  int
	// Gap is the least time between requests. Window is how long to keep quiet
	// after a 429 that does not say.
	Gap, Window time.Duration
	// Contacted matches the hosts that want to know how to reach the owner. It may be nil.
	Contacted *regexp.Regexp
}

// A Client asks one site on behalf of one owner, one request at a time.
type Client struct {
	Site
	// Release is GAR's version. Contact is the owner's, if the owner gave one.
	Release, Contact string
	// Progress is told what is going on, and how many bytes of how many are done.
	Progress func(doing string, done, total int64)
	// Transport is nil for the network.
	Transport http.RoundTripper

	// quietUntil is when the next request may go.
	quietUntil time.Time
}

func (c *Client) contacts(host string) bool {
	return c.Contacted != nil && c.Contacted.MatchString(host)
}

func (c *Client) userAgent(host string) string {
	about := "Guarded Agent Runner, a self-hosted Minecraft server appliance"
	if c.Contact != "" && c.contacts(host) {
		about += "; " + c.Contact
	}
	return fmt.Sprintf("GAR/%s (%s)", c.Release, about)
}

// Get decodes the JSON at an address into answer. An address that has none is
// NOT_FOUND, and an answer of another shape VERIFICATION_FAILED.
func (c *Client) Get(ctx context.Context, address string, answer any) error {
	return c.ask(ctx, http.MethodGet, address, nil, answer)
}

// Post is Get for a question that is sent as JSON. It must be safe to repeat.
func (c *Client) Post(ctx context.Context, address string, question, answer any) error {
	body, err := json.Marshal(question)
	if err != nil {
		return err
	}
	return c.ask(ctx, http.MethodPost, address, body, answer)
}

func (c *Client) ask(ctx context.Context, method, address string, question []byte, answer any) error {
	return c.do(ctx, method, address, question, func(resp *http.Response) error {
		body, err := io.ReadAll(io.LimitReader(resp.Body, MaxAnswer))
		if err == nil && json.Unmarshal(body, answer, jsontext.AllowInvalidUTF8(true)) != nil {
			return fault.New(fault.VerificationFailed, "the answer of %s is not as its API describes, in JSON of %d MiB at most", c.Name, MaxAnswer>>20)
		}
		return err
	})
}

// do gives read the answer to a request. It tries again after any error but a
// [*fault.Error], read's included, and returns no other kind.
func (c *Client) do(ctx context.Context, method, address string, body []byte, read func(*http.Response) error) error {
	req, err := retryablehttp.NewRequestWithContext(ctx, method, address, nil)
	if err != nil || !c.Permitted.MatchString(address) {
		return c.foreign(address)
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
		_ = req.SetBody(body) // it takes any bytes
	}
	host := req.URL.Host
	req.Header.Set("User-Agent", c.userAgent(host))
	req.SetResponseHandler(func(resp *http.Response) error {
		defer resp.Body.Close()
		if err := c.judge(host, resp); err != nil {
			return err
		}
		return read(resp)
	})
	client := retryablehttp.Client{
		HTTPClient: &http.Client{Transport: paced{c}, CheckRedirect: c.redirect},
		RetryMax:   c.Attempts - 1, RetryWaitMin: firstWait, RetryWaitMax: maxWait,
		CheckRetry: func(ctx context.Context, _ *http.Response, err error) (bool, error) {
			_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
			_, final := errors.AsType[*fault.Error](err)
			return err != nil && !final && !untrusted, ctx.Err()
		},
		Backoff: func(least, most time.Duration, attempt int, resp *http.Response) time.Duration {
			wait := retryablehttp.DefaultBackoff(least, most, attempt, resp)
			c.Progress(fmt.Sprintf("trying %s again in %v", host, wait.Round(time.Second)), 0, 0)
			return wait
		},
		ErrorHandler: func(_ *http.Response, err error, tried int) (*http.Response, error) {
			return nil, explain(host, err, tried)
		},
	}
	_, err = client.Do(req) //nolint:bodyclose // the response handler has
	return err
}

func (c *Client) redirect(req *http.Request, via []*http.Request) error {
	switch {
	case !c.Permitted.MatchString(req.URL.String()):
		return c.foreign(req.URL.String())
	case len(via) > maxRedirects:
		return unavailable("%s redirects without end", via[0].URL.Host)
	}
	req.Header.Set("User-Agent", c.userAgent(req.URL.Host))
	return nil
}

var errTooMany = errors.New("it answers 429 Too Many Requests")

// judge returns nil if resp is worth reading.
func (c *Client) judge(host string, resp *http.Response) error {
	answer := strings.TrimSpace(fmt.Sprint(resp.StatusCode, " ", http.StatusText(resp.StatusCode)))
	switch code := resp.StatusCode; {
	case code != http.StatusOK && c.Quiet() > maxWait:
		return c.hushed(host)
	case code == http.StatusTooManyRequests:
		return errTooMany
	case code >= http.StatusInternalServerError:
		return fmt.Errorf("it answers %s", answer)
	case code == http.StatusNotFound:
		return fault.New(fault.NotFound, "%s answers %s", host, answer)
	case code == http.StatusForbidden && c.contacts(host):
		return unavailable("%s answers %s", host, answer).WithHint("it wants to know who asks: give --contact, with your e-mail address or website")
	case code != http.StatusOK:
		return unavailable("%s answers %s", host, answer)
	case strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html"):
		return unavailable("%s answers with a web page: it may be down for maintenance", host)
	}
	return nil
}

// explain returns the last error of a request as a [*fault.Error].
func explain(host string, err error, tried int) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	cause := inert.Clip(err.Error(), 200)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return unavailable("%s cannot be trusted: %s", host, cause).WithHint("check the clock, and that nothing intercepts HTTPS: garctl doctor")
	}
	if errors.Is(err, errTooMany) {
		return fault.New(fault.RateLimited, "%s failed %d times: %s", host, tried, cause)
	}
	return unavailable("%s failed %d times: %s", host, tried, cause)
}

func (c *Client) foreign(address string) error {
	return unavailable("%q is not a download of %s over HTTPS", inert.Clip(address, 200), c.Name)
}

func unavailable(format string, args ...any) *fault.Error {
	return fault.New(fault.PreconditionUnavailable, format, args...)
}
