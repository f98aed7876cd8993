package plugindb

import (
	"bytes"
	"crypto/sha256"
	"iter"
	"maps"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/magiconair/properties"

	"gar/internal/plugin"
)

const (
	maxPrivatePlugins = 512
	maxPrivateBytes   = 16 << 20 // of all settings together
	maxPrivateValues  = 32       // of each sort, from one file
	// minSecret is the length below which a value is found in any text.
	minSecret = 4
)

// serverSettings are the server's own files that can hold a secret.
var serverSettings = []string{"server.properties", "config/paper-global.yml", "paper.yml", "bukkit.yml", "purpur.yml"}

var (
	// secretKey matches squashed keys.
	secretKey = regexp.MustCompile(`(?:password|passwd|passphrase|pass|pwd|secret|token|(?:api|access|private|secret|licen[sc]e|auth|server|encryption)key|^licen[sc]e|webhook(?:url)?|dsn)$`)
	// passwordInURL captures a login's password, or one in a query.
	passwordInURL = regexp.MustCompile(`://[^:/@]*:(.+)@|(?i:[?&;]password=([^&;]+))`)

	privateWords = []string{"pass", "pwd", "secret", "token", "key", "licen", "webhook", "dsn", "host", "address", "://"}

	// notPrivate are the values that settings come with. To hide them would
	// protect nothing, and would take these words out of every error.
	notPrivate = []string{
		"password", "passwd", "pass", "secret", "token", "root", "admin", "user", "username", "minecraft", "server", "database",
		"default", "none", "null", "true", "false", "test", "mysql", "mariadb", "postgres", "redis", "mongo", "mongodb", "localhost", "host", "address",
	}
)

// Private is what a server's settings hold that no outsider may learn.
type Private struct {
	// Secrets are passwords, tokens and keys.
	Secrets []string
	// Hosts are the names of the machines that plugins log in to.
	Hosts []string
}

// A PrivateFinder parses again only the files that have changed since its last
// search. The zero value is ready, and safe for concurrent use.
type PrivateFinder struct {
	mu     sync.Mutex
	parsed map[content]Private
}

type content struct {
	file string
	sum  [sha256.Size]byte
}

// Find reads the settings of the server in root and of its plugins, within
// bounds. What cannot be read is passed over.
func (f *PrivateFinder) Find(root *os.Root) (all Private) {
	f.mu.Lock()
	defer f.mu.Unlock()
	earlier := f.parsed
	f.parsed = map[content]Private{}
	for file, text := range allSettings(root) {
		key := content{file, sha256.Sum256(text)}
		p, known := earlier[key]
		if !known {
			p = privateIn(file, text)
		}
		f.parsed[key] = p
		all.Secrets, all.Hosts = append(all.Secrets, p.Secrets...), append(all.Hosts, p.Hosts...)
	}
	return all
}

// allSettings yields the name and text of the server's settings, then of its plugins'.
func allSettings(root *os.Root) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, file := range serverSettings {
			if text, err := readStart(root, file, maxFileBytes); err == nil && !yield(file, text) {
				return
			}
		}
		folders, _ := foldersOf(root) // without them, there is nothing more to read
		maps.DeleteFunc(folders, func(id plugin.ID, _ []string) bool { return strings.HasSuffix(string(id), ".jar") })
		budget := maxPrivateBytes
		for _, id := range first(slices.Sorted(maps.Keys(folders)), maxPrivatePlugins) {
			for file, text := range settingsFiles(root, first(folders[id], maxSpellings)) {
				if budget -= len(text); budget < 0 || !yield(file, text) {
					return
				}
			}
		}
	}
}

func privateIn(file string, text []byte) (found Private) {
	lower := bytes.ToLower(text)
	if !slices.ContainsFunc(privateWords, func(word string) bool { return bytes.Contains(lower, []byte(word)) }) {
		return found
	}
	found.collect(parse(file, text))
	if strings.HasSuffix(file, ".properties") {
		// Only this format's own reader undoes its escapes and keeps a # in a value.
		loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
		if exact, err := loader.LoadBytes(text); err == nil {
			for _, key := range exact.Keys() {
				value, _ := exact.Get(key)
				found.addSecrets(setting{squash(key), value})
			}
		}
	}
	return Private{first(found.Secrets, maxPrivateValues), first(found.Hosts, maxPrivateValues)}
}

func (p *Private) collect(s *section) {
	hasLogin := slices.ContainsFunc(s.settings, func(s setting) bool { return loginKey.MatchString(s.key) })
	for _, setting := range s.settings {
		if setting.key == "" {
			setting.key = s.name
		}
		p.addSecrets(setting)
		if hasLogin && hostKey.MatchString(setting.key) || addressed(setting.value) != "" {
			p.addHost(placeAt(mention{}, setting.value).host)
		}
	}
	for _, inner := range s.sections {
		p.collect(inner)
	}
}

func (p *Private) addSecrets(s setting) {
	if len(s.value) < minSecret {
		return
	}
	values := []string{s.value}
	if !secretKey.MatchString(s.key) || strings.HasSuffix(s.key, "bypass") || strings.HasSuffix(s.key, "compass") {
		if !strings.Contains(s.value, ":/") {
			return
		}
		if values = passwordInURL.FindStringSubmatch(s.value); values != nil {
			values = values[1:]
		}
	}
	for _, value := range values {
		if _, isSwitch := truth(value); !isSwitch && isPrivate(value) {
			p.Secrets = append(p.Secrets, value)
		}
	}
}

// addHost leaves out an address, which is known by its shape, and a name of one
// plain word, which is too likely to be a word of the error's own.
func (p *Private) addHost(host string) {
	if _, err := netip.ParseAddr(host); err != nil && strings.ContainsAny(host, ".-_0123456789") && isPrivate(host) {
		p.Hosts = append(p.Hosts, host)
	}
}

func isPrivate(value string) bool {
	return len(value) >= minSecret && !slices.Contains(notPrivate, strings.ToLower(value))
}
