//go:build container

package tests

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"regexp"
	"testing"
)

// conforms runs the scenarios of the official suite that need no tools of its own.
func (b *box) conforms(token string) {
	appliance, err := url.Parse(b.MCPURL())
	must(b.t, err)
	// The suite sends no bearer. All else passes as it is, Host and Origin too.
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = appliance.Scheme, appliance.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}})
	defer proxy.Close()
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "dns-rebinding-protection", "caching", "http-header-validation"} {
		out, err := exec.CommandContext(b.ctx, node22, "clients/node_modules/.bin/conformance",
			"server", "--url", proxy.URL+appliance.Path, "--scenario", scenario).CombinedOutput()
		if err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed`).Match(out) {
			b.t.Errorf("%s: %v\n%s", scenario, err, out)
		}
	}
}

func TestMCPConformance(t *testing.T) {
	b := boot(t, setup{})
	b.conforms(b.issue("--capability", "catalog,rehearse"))
}
