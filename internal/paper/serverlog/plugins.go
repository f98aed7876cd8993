package serverlog

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	maxPluginAliases = 2048
	maxPluginName    = 64
)

// jarVersion matches the version at the end of a jar's name.
var jarVersion = regexp.MustCompile(`[-_ ]v?\d.*$`)

// plugins maps the names and log prefixes of the plugins that the server has
// announced, in lower case, to their names.
type plugins map[string]string

func (p *plugins) learn(l line) {
	if len(l.logger) == 0 || len(*p) >= maxPluginAliases {
		return
	}
	for _, announcement := range []string{"Loading server plugin ", "Enabling "} {
		if !hasPrefix(l.message, announcement) {
			continue
		}
		name, version, _ := bytes.Cut(l.message[len(announcement):], []byte(" "))
		if hasPrefix(version, "v") && isPluginName(string(name)) {
			p.alias(string(name), string(name))
			p.alias(string(l.logger), string(name))
		}
	}
}

// alias keeps the first meaning of a name. Paper announces every plugin before
// any of them, or any player, can print something that looks the same.
func (p *plugins) alias(alias, name string) {
	if *p == nil {
		*p = plugins{}
	}
	if p.named(alias) == "" {
		(*p)[strings.ToLower(alias)] = name
	}
}

// named returns the announced plugin with a name or a log prefix, or "".
func (p plugins) named(alias string) string { return p[strings.ToLower(alias)] }

// inJar returns the plugin that a jar's file name stands for, and whether the
// server announced it. If not, the name is a guess.
func (p plugins) inJar(file string) (name string, announced bool) {
	stem := strings.TrimSuffix(path.Base(file), ".jar")
	unversioned := jarVersion.ReplaceAllString(stem, "")
	firstWord, _, _ := strings.Cut(unversioned, "-")
	for _, candidate := range []string{stem, unversioned, firstWord} {
		if name := p.named(candidate); name != "" {
			return name, true
		}
	}
	return unversioned, false
}

// inTrace returns the plugin whose code is nearest to the root cause, or "".
func (p plugins) inTrace(chain []exception) string {
	for _, x := range slices.Backward(chain) {
		for _, f := range x.frames {
			if f.loader != "" {
				name, _ := p.inJar(f.loader)
				return name
			}
			if f.source == "" || f.isPlatform() {
				continue
			}
			// A library's jar has a version in its name; those GAR installs do not.
			if name, announced := p.inJar(f.source); announced || name+".jar" == f.source {
				return name
			}
		}
	}
	return ""
}

func isPluginName(text string) bool { return len(text) <= maxPluginName && isWord(text, "_.-") }
