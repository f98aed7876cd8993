//go:build container

package tests

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"regexp"
	"testing"

	"gar/internal/appliance"
)

// conforms runs the scenarios of the official suite that need no tools of its own.
func (b *box) conforms(token string) {
	target, err := url.Parse(b.MCPURL())
	must(b.t, err)
	// The proxy adds a bearer, which the suite cannot send, and stands for the
	// appliance's own origin. Any other origin passes as it is.
	var proxy *httptest.Server
	proxy = httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
		if r.In.Header.Get("Origin") == proxy.URL {
			r.Out.Header.Set("Origin", "http://"+appliance.MCPAddress)
		}
	}})
	defer proxy.Close()
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "dns-rebinding-protection", "caching", "http-header-validation"} {
		out, err := exec.CommandContext(b.ctx, node22, "clients/node_modules/.bin/conformance",
			"server", "--url", proxy.URL+target.Path, "--scenario", scenario).CombinedOutput()
		if err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed`).Match(out) {
			b.t.Errorf("%s: %v\n%s", scenario, err, out)
		}
	}
}

func TestMCPConformance(t *testing.T) {
	b := boot(t, setup{})
	b.conforms(b.issue("--capability", "catalog,rehearse"))
}
