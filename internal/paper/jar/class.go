package jar

import (
	"encoding/binary"
	"fmt"
	"strings"

	"gar/internal/plugin"
)

const (
	classMagic = 0xCAFEBABE
	// A class file's major version is its Java release plus classVersionBase.
	classVersionBase = 44
	// previewMinor marks a class that loads only under --enable-preview.
	previewMinor = 0xFFFF
)

// javaRelease returns the oldest Java that can load the classes by which Paper
// enters a plugin. Others may well be newer, and are never loaded by an older Java.
func (a archive) javaRelease(d plugin.Descriptor) (newest int, _ error) {
	if a[classFile(d.Main)] == nil {
		return 0, fmt.Errorf("the main class %s is not in the jar", quote(d.Main))
	}
	classes := []string{d.Main, d.Loader}
	if d.Bootstrap != nil {
		classes = append(classes, d.Bootstrap.Class)
	}
	for _, class := range classes {
		if class == "" || a[classFile(class)] == nil {
			continue
		}
		release, err := a.classRelease(class)
		if err != nil {
			return 0, err
		}
		newest = max(newest, release)
	}
	return newest, nil
}

func classFile(class string) string { return strings.ReplaceAll(class, ".", "/") + ".class" }

func (a archive) classRelease(class string) (int, error) {
	var header struct {
		Magic        uint32
		Minor, Major uint16
	}
	start, err := a.head(classFile(class), int64(binary.Size(header)))
	if err != nil {
		return 0, err
	}
	_, err = binary.Decode(start, binary.BigEndian, &header)
	switch {
	case err != nil || header.Magic != classMagic || header.Major <= classVersionBase:
		return 0, fmt.Errorf("the class %s is not a Java class file", quote(class))
	case header.Minor == previewMinor:
		return 0, fmt.Errorf("the class %s needs Java's preview features, which the server does not turn on", quote(class))
	}
	return int(header.Major) - classVersionBase, nil
}
