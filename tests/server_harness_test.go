//go:build container || vm

package tests

import (
	"archive/zip"
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"gar/internal/lab"
)

const (
	fillHost, paperHost, mojangHost = "fill.papermc.io", "fill-data.papermc.io", "piston-data.mojang.com"
	fillProject                     = fillHost + "/v3/projects/paper"
)

func sum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// A paperclip is a stand-in that needs another jar in cache/, as Paper does.
type paperclip struct {
	version     string
	jar, mojang []byte
}

func (p paperclip) jarAt() string { return paperHost + "/v1/objects/" + sum(p.jar) + "/paper.jar" }
func (p paperclip) mojangAt() string {
	return mojangHost + "/v1/objects/" + sum(p.mojang)[:40] + "/server.jar"
}
func (p paperclip) buildsAt() string { return fillProject + "/versions/" + p.version + "/builds" }
func (p paperclip) cached() string   { return "/srv/gar/server/cache/mojang_" + p.version + ".jar" }

func (b *box) paperclip(standIn, version string) paperclip {
	b.t.Helper()
	path, err := lab.Built("build/java/" + standIn)
	must(b.t, err)
	original, err := zip.OpenReader(path)
	must(b.t, err)
	defer original.Close()

	p := paperclip{version: version, mojang: []byte("in the place of Mojang's jar for " + version)}
	var jar bytes.Buffer
	w := zip.NewWriter(&jar)
	for _, file := range original.File {
		must(b.t, w.Copy(file))
	}
	context, err := w.Create("META-INF/download-context")
	must(b.t, err)
	fmt.Fprintf(context, "%s\thttps://%s\t%s", sum(p.mojang), p.mojangAt(), filepath.Base(p.cached()))
	must(b.t, w.Close())
	p.jar = jar.Bytes()
	return p
}

// upload puts a file in the inbox.
func (b *box) upload(name string, content []byte) {
	b.t.Helper()
	file := filepath.Join(b.t.TempDir(), name)
	must(b.t, os.WriteFile(file, content, 0o644))
	must(b.t, b.Push(b.ctx, file))
}

// Makers are mocks of PaperMC's and Mojang's hosts, on the lab's LAN.
type makers struct {
	mu     sync.Mutex
	files  map[string][]byte
	faults map[string]http.HandlerFunc // each answers once, in place of its file
	served map[string]int
	agents string
}

func (m *makers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	address := r.Host + r.URL.Path
	m.agents += r.Host + " " + r.UserAgent() + "\n"
	switch fail := m.faults[address]; {
	case fail != nil:
		delete(m.faults, address)
		fail(w, r)
	case m.files[address] == nil:
		http.NotFound(w, r)
	default:
		m.served[address]++
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(m.files[address]))
	}
}

func (m *makers) with(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
}

func (m *makers) failOnce(address string, status int, body string, headers ...string) {
	m.with(func() {
		m.faults[address] = func(w http.ResponseWriter, _ *http.Request) {
			for _, header := range headers {
				name, value, _ := strings.Cut(header, ": ")
				w.Header().Set(name, value)
			}
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	})
}

func (m *makers) downloads(address string) (n int) {
	m.with(func() { n = m.served[address] })
	return n
}

// mockMakers offers each jar as stable build 7 of its version, as Fill v3 does.
// Its certificate is not trusted until trust is called.
func (b *box) mockMakers(jars ...paperclip) (_ *makers, trust func()) {
	b.t.Helper()
	b.mockInternet()
	m := &makers{files: map[string][]byte{}, faults: map[string]http.HandlerFunc{}, served: map[string]int{}}
	var families []string
	for _, p := range jars {
		families = append(families, fmt.Sprintf("%q:[%[1]q]", p.version))
		m.files[p.jarAt()], m.files[p.mojangAt()] = p.jar, p.mojang
		m.files[p.buildsAt()] = fmt.Appendf(nil, `[{"id":7,"time":"2026-08-01T00:00:00Z","channel":"STABLE","commits":[],"downloads":`+
			`{"server:default":{"name":"paper-%s-7.jar","checksums":{"sha256":%q},"size":%d,"url":"https://%s"}}}]`, p.version, sum(p.jar), len(p.jar), p.jarAt())
	}
	m.files[fillProject] = fmt.Appendf(nil, `{"project":{"id":"paper","name":"Paper"},"versions":{%s}}`, strings.Join(families, ","))
	return m, b.serveHTTPS(m, makers4, fillHost, paperHost, mojangHost)
}

// serveHTTPS answers for some hosts at an address of the mock internet. The download
// job does not trust its certificate until trust is called.
func (b *box) serveHTTPS(handler http.Handler, address string, hosts ...string) (trust func()) {
	b.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(b.t, err)
	template := &x509.Certificate{DNSNames: hosts, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(b.t, err)
	server := &httptest.Server{
		Config: &http.Server{Handler: handler},
		TLS:    &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}},
	}
	must(b.t, b.OnLAN(func() (err error) {
		server.Listener, err = net.Listen("tcp", at(address, 443))
		return err
	}))
	server.StartTLS()
	b.t.Cleanup(server.Close)
	return func() {
		b.sh(fmt.Sprintf(`echo '%s' >/etc/mock.pem; mkdir -p /run/systemd/system/gar-download@.service.d
			printf '[Service]\nEnvironment=SSL_CERT_FILE=/etc/mock.pem\n' >/run/systemd/system/gar-download@.service.d/lab.conf
			systemctl daemon-reload`, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	}
}

// prints runs garctl, which must end with a status and have printed each part.
func (b *box) prints(status int, command string, parts ...string) {
	b.t.Helper()
	out, got := b.ctl("", strings.Fields(command)...)
	equal(b.t, "the status of "+command+", which printed\n"+out, got, status)
	contains(b.t, out, parts...)
}
