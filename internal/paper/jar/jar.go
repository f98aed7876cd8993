// Package jar reads what plugin and server jars say about themselves.
//
// A jar is hostile input. Every read is bounded, and every string that the
// package returns, in errors too, is inert and short.
package jar

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"gar/internal/inert"
	"gar/internal/plugin"
)

// MaxSize is the size in bytes of the largest jar that is accepted.
const MaxSize = 512 << 20

const (
	maxError = 400
	maxQuote = 100 // of the jar's own text within an error
)

// Inspect returns the descriptor of the plugin in a jar, as Paper would read
// it. Whether the plugin suits a given server is for the caller to judge.
//
// It refuses what Paper would, and some jars that Paper would load: those that
// Java and Go might read differently, those beyond the package's limits, and
// those whose name is only dots.
func Inspect(r io.ReaderAt, size int64) (plugin.Descriptor, error) {
	d, err := inspect(r, size)
	if err != nil {
		return plugin.Descriptor{}, refusal{err}
	}
	return d, nil
}

func inspect(r io.ReaderAt, size int64) (plugin.Descriptor, error) {
	a, err := openArchive(r, size)
	if err != nil {
		return plugin.Descriptor{}, err
	}
	format, err := a.descriptorName()
	if err != nil {
		return plugin.Descriptor{}, err
	}
	text, err := a.read(format)
	if err != nil {
		return plugin.Descriptor{}, err
	}
	d, err := parseDescriptor(format, text)
	if err != nil {
		return plugin.Descriptor{}, fmt.Errorf("%s: %w", format, err)
	}
	if d.JavaRelease, err = a.javaRelease(d); err != nil {
		return plugin.Descriptor{}, err
	}
	return d, a.checkSignatures()
}

// otherKinds are the jars that get mistaken for plugins, by an entry of each.
var otherKinds = []struct{ entry, kind string }{
	{"META-INF/versions.list", "a server"},
	{"fabric.mod.json", "a Fabric mod"},
	{"META-INF/neoforge.mods.toml", "a NeoForge mod"},
	{"META-INF/mods.toml", "a Forge mod"},
	{"velocity-plugin.json", "for Velocity"},
	{"bungee.yml", "for BungeeCord"},
}

// descriptorName returns the entry that Paper would take for the descriptor.
func (a archive) descriptorName() (string, error) {
	jars := 0
	for name := range a {
		// Paper opens jars as multi-release, where such a copy would win.
		dir, base := path.Split(name)
		versioned, _ := path.Match("META-INF/versions/*/", dir)
		if versioned && (base == paperFormat || base == bukkitFormat) {
			return "", errors.New("the jar has a descriptor under META-INF/versions, so what it is depends on the Java version")
		}
		if strings.HasSuffix(name, ".jar") {
			jars++
		}
	}
	switch {
	case a[paperFormat] != nil:
		return paperFormat, nil
	case a[bukkitFormat] != nil:
		return bukkitFormat, nil
	case jars > 0 && a[manifestName] == nil:
		return "", errors.New("the file is a zip of jars, not a plugin: unpack it and use the jars inside")
	}
	for _, other := range otherKinds {
		if a[other.entry] != nil {
			return "", fmt.Errorf("the jar is %s, not a Paper plugin: it has no plugin.yml or paper-plugin.yml", other.kind)
		}
	}
	return "", errors.New("the jar has no plugin.yml or paper-plugin.yml, so it is not a Paper plugin")
}

// A refusal is an error whose text is safe to show, whatever its cause quotes.
type refusal struct{ cause error }

func (r refusal) Error() string { return inert.Clip(r.cause.Error(), maxError) }
func (r refusal) Unwrap() error { return r.cause }

// quote clips s so that the rest of an error still fits after it.
func quote(s string) string { return `"` + inert.Clip(s, maxQuote) + `"` }
