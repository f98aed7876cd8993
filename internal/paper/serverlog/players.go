package serverlog

import "bytes"

const (
	maxPlayerName = 32 // Minecraft allows 16, and proxies add prefixes
	// playerGeneration is how many names are sure to be remembered.
	playerGeneration = 200_000
)

// A nameHash stands for a name in any case. It is FNV-1a, which can be
// extended a byte at a time. A collision only hides one more word.
type nameHash uint64

const emptyName nameHash = 14695981039346656037

func (h nameHash) with(c byte) nameHash {
	if 'A' <= c && c <= 'Z' {
		c += 'a' - 'A'
	}
	return (h ^ nameHash(c)) * 1099511628211
}

func hashName[T string | []byte](name T) nameHash {
	h := emptyName
	for i := range len(name) {
		h = h.with(name[i])
	}
	return h
}

// players is a bounded set of names. Those that it forgets are the ones that
// have not been seen for longest.
type players struct{ recent, earlier map[nameHash]struct{} }

func (p *players) add(name []byte) {
	// Bedrock players have a mark before their name, which plugins may drop.
	name = bytes.Trim(name, "<>.*!+-")
	if len(name) == 0 || len(name) > maxPlayerName {
		return
	}
	if p.recent == nil {
		p.recent = map[nameHash]struct{}{}
	}
	p.recent[hashName(name)] = struct{}{}
}

func (p *players) has(h nameHash) bool {
	_, recent := p.recent[h]
	_, earlier := p.earlier[h]
	return recent || earlier
}

func (p *players) empty() bool { return len(p.recent)+len(p.earlier) == 0 }

func (p *players) full() bool { return len(p.recent) >= playerGeneration }

func (p *players) forgetOldest() { p.recent, p.earlier = nil, p.recent }
