// Package jvm decides how the server's Java is started: its heap, its garbage
// collector, and which of the owner's options it may be given.
package jvm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"gar/internal/fault"
)

// A Heap is the size of the JVM's heap, in MiB. Zero leaves it to [Heap.On].
type Heap int

// Auto is the heap that suits the machine.
const Auto Heap = 0

const (
	gib = 1024

	minHeap Heap = gib / 2
	// maxAuto is where more heap stops paying, and memory does more as disk cache.
	maxAuto Heap = 16 * gib
	step    Heap = 128
)

var heapText = regexp.MustCompile(`^(\d{1,7}(?:\.\d{1,3})?) *([mg])(?:i?b)?$`)

// ParseHeap reads "auto", or a size such as 8G or 6500M. As in Java, the units are binary.
func ParseHeap(text string) (Heap, error) {
	typed := strings.ToLower(strings.TrimSpace(text))
	if typed == "auto" {
		return Auto, nil
	}
	match := heapText.FindStringSubmatch(typed)
	if match == nil {
		return 0, fmt.Errorf("%q is not auto, or a size such as 8G or 6500M", text)
	}
	size, _ := strconv.ParseFloat(match[1], 64) // the pattern has seen to it
	if match[2] == "g" {
		size *= gib
	}
	if Heap(size) < minHeap {
		return 0, fmt.Errorf("%q is less than the %v that a server needs", text, minHeap)
	}
	return Heap(size), nil
}

func (h Heap) String() string {
	switch {
	case h == Auto:
		return "auto"
	case h%gib == 0:
		return fmt.Sprintf("%dG", h/gib)
	}
	return fmt.Sprintf("%dM", h)
}

// On returns what h comes to on a machine with this many bytes of memory, or an
// error if that cannot hold it.
func (h Heap) On(memoryBytes uint64) (Heap, error) {
	memory := Heap(memoryBytes >> 20)
	// The OS, and what the JVM takes beside its heap, which grows with that.
	most := max((memory-memory/16-3*gib/4)/step*step, minHeap)
	if h == Auto {
		// This also leaves room for a backup or the qualification's clone, and for the disk's cache.
		return min(max((memory-memory/8-7*gib/4)/step*step, gib), maxAuto, most), nil
	}
	if h > most {
		return 0, fault.New(fault.InvalidRequest, "java.heap is %v, and this machine's %d MiB of memory hold %v at most", h, memory, most).
			WithHint(`make it smaller, or "auto", with: garctl settings`)
	}
	return h, nil
}

// Beside returns what h comes to for a clone of a server that has the given heap.
// A clone loads the same plugins, but has no players and few chunks.
func (h Heap) Beside(server Heap) Heap {
	if h == Auto {
		h = min(max(server/4/step*step, gib), 2*gib)
	}
	return min(h, server)
}

// Footprint returns the bytes of memory that a JVM with this heap may come to take.
func (h Heap) Footprint() uint64 { return uint64(h+h/4) << 20 }
