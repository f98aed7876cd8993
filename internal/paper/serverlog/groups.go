package serverlog

import (
	"hash/maphash"
	"maps"
	"slices"

	"gar/internal/finding"
)

const (
	maxSignatures = 500
	// maxReserved more are told apart if they are the first of their kind for
	// their plugin, so that one plugin's noise cannot hide another's failure.
	maxReserved = 100
	maxKeys     = 1 << 16

	noGroup = -1
)

// OverflowSignature marks the one finding that counts every fault for which
// there was no room. It does not stand for the same faults in another run.
const OverflowSignature = "overflow"

// seed keeps the writers of a log from choosing records with equal hashes.
var seed = maphash.MakeSeed()

// A group is a finding that is still being counted.
type group struct {
	finding.Finding
	lastSeen [len("12:00:00")]byte
}

func (g *group) count(time []byte) {
	g.Count++
	copy(g.lastSeen[:], time)
}

func (g *group) finding() finding.Finding {
	f := g.Finding
	if g.lastSeen[0] != 0 { // A crash report has no times.
		f.LastSeen = string(g.lastSeen[:])
	}
	return f
}

type blame struct {
	kind   finding.Kind
	plugin string
}

// groups holds one group for each signature, in order of first appearance.
type groups struct {
	list        []group
	bySignature map[string]int
	blamed      map[blame]bool
	// byKey remembers where recent records went, by their hashes.
	byKey map[uint64]int
	// borrowed reports that byKey is another's, and must not be written.
	borrowed bool
}

// place returns the index of the group with the signature. It calls describe
// only to make a new one.
func (g *groups) place(signature string, kind finding.Kind, plugin string, describe func() finding.Finding) int {
	if i, known := g.bySignature[signature]; known {
		return i
	}
	room := len(g.list) < maxSignatures || len(g.list) < maxSignatures+maxReserved && !g.blamed[blame{kind, plugin}]
	if i, overflowed := g.bySignature[OverflowSignature]; !room && overflowed {
		return i
	}
	f := describe()
	if !room {
		f = finding.Finding{
			Signature: OverflowSignature, Kind: finding.Other, FirstSeen: f.FirstSeen,
			Message: "too many different errors: the rest are only counted",
		}
	}
	if g.list == nil {
		g.bySignature, g.blamed = map[string]int{}, map[blame]bool{}
	}
	g.bySignature[f.Signature], g.blamed[blame{kind, plugin}] = len(g.list), true
	g.list = append(g.list, group{Finding: f})
	return len(g.list) - 1
}

func (g *groups) note(key uint64, i int) {
	if g.borrowed {
		return
	}
	if g.byKey == nil || len(g.byKey) >= maxKeys {
		g.byKey = map[uint64]int{}
	}
	g.byKey[key] = i
}

// clone returns groups that can count one more record without changing g.
func (g *groups) clone() groups {
	return groups{slices.Clone(g.list), maps.Clone(g.bySignature), maps.Clone(g.blamed), g.byKey, true}
}
