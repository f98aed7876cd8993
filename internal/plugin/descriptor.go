// Package plugin says what a plugin is, which ones a server has, and whether
// a set of them can start together.
package plugin

import (
	"regexp"
	"strings"
)

// An ID is a descriptor's name in lower case. Plugins are known by it, never
// by the name of their file.
type ID string

// IDOf returns the ID of the plugin that a descriptor calls name.
func IDOf(name string) ID { return ID(strings.ToLower(name)) }

var validID = regexp.MustCompile(`^[a-z0-9_.-]{1,128}$`)

// Valid reports whether a plugin could have this ID.
func (id ID) Valid() bool { return validID.MatchString(string(id)) }

// A Descriptor is what a jar says about itself, as Paper would read it.
type Descriptor struct {
	// Format is the file it came from: "plugin.yml" or "paper-plugin.yml".
	Format     string `json:"format"`
	Name       string `json:"name"`
	Version    string `json:"version"`
	Main       string `json:"main"`
	APIVersion string `json:"api_version"`

	// Depend lists the plugins without which this one does not load.
	Depend     []string `json:"depend"`
	SoftDepend []string `json:"softdepend"`
	Provides   []string `json:"provides"`

	// Libraries and Loader bring in code at start that the jar's hash does
	// not cover.
	Libraries []string `json:"libraries"`
	Loader    string   `json:"loader,omitzero"`

	// JavaRelease is the oldest Java that can load the main class.
	JavaRelease int `json:"java_release"`
}

// ID returns the ID of the plugin that d describes.
func (d Descriptor) ID() ID { return IDOf(d.Name) }
