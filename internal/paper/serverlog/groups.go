package serverlog

import (
	"maps"
	"slices"

	"gar/internal/finding"
)

const maxSignatures = 500

// OverflowSignature marks the one finding that counts every fault beyond the
// first 500 signatures. It does not stand for the same faults in another run.
const OverflowSignature = "overflow"

// groups holds one finding for each signature, in order of first appearance.
type groups struct {
	list  []finding.Finding
	index map[string]int // into list, by signature
}

func (g *groups) add(f finding.Finding) {
	if _, known := g.index[f.Signature]; !known && len(g.list) >= maxSignatures {
		f = finding.Finding{
			Signature: OverflowSignature,
			Kind:      finding.Other,
			Message:   "too many different errors: the rest are only counted",
			Count:     f.Count,
			FirstSeen: f.FirstSeen,
			LastSeen:  f.LastSeen,
		}
	}
	if i, known := g.index[f.Signature]; known {
		g.list[i].Count += f.Count
		g.list[i].LastSeen = f.LastSeen
		return
	}
	if g.index == nil {
		g.index = map[string]int{}
	}
	g.index[f.Signature] = len(g.list)
	g.list = append(g.list, f)
}

func (g *groups) clone() groups { return groups{slices.Clone(g.list), maps.Clone(g.index)} }
