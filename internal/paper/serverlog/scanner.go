// Package serverlog reads a Paper server's log: which errors it holds, and
// whether the server saved before it stopped.
//
// Players and plugins write much of that log. Nothing in it is believed unless
// the whole line is one that Paper prints, and nothing leaves the package
// before it is redacted, inert and clipped.
package serverlog

import (
	"bytes"

	"gar/internal/finding"
	"gar/internal/observe"
)

const (
	// maxLine is how much of a line is read. The rest is dropped.
	maxLine = 4 << 10
	// maxInterruption is how many routine lines can come between two of a record.
	maxInterruption = 16
)

// A Scanner reads the log of one run of the server, in the form of either
// latest.log or the console. Its memory is bounded whatever it is given.
//
// The zero value is ready for use. A Scanner is not safe for concurrent use.
type Scanner struct {
	partial []byte // the start of a line whose end has not been written
	tidied  []byte // room for a line without its colours
	copied  *copied
	started bool // whether any line had a header

	record      record // the last warning or error, which may still grow
	attached    bool   // whether lines without a header belong to record
	interrupted int    // routine lines since the last of record
	listing     bool   // whether the next line lists the plugins

	plugins  plugins
	redactor redactor
	typed    typed
	groups   groups
	shutdown shutdownWatch
}

// Write reads the next piece of the log, which may end anywhere. A line counts
// once its line feed is written. Write never fails.
func (s *Scanner) Write(p []byte) (int, error) {
	coloured := bytes.IndexByte(p, escape) >= 0
	for rest := p; len(rest) > 0; {
		end := bytes.IndexByte(rest, '\n')
		if end < 0 {
			s.hold(rest)
			break
		}
		if len(s.partial) == 0 {
			s.scan(s.tidy(rest[:end], coloured))
		} else {
			s.hold(rest[:end])
			s.scan(s.tidy(s.partial, true))
			s.partial = s.partial[:0]
		}
		rest = rest[end+1:]
	}
	return len(p), nil
}

// hold keeps part of a line. One byte more than maxLine shows that it was too long.
func (s *Scanner) hold(text []byte) {
	s.partial = append(s.partial, text[:min(len(text), maxLine+1-len(s.partial))]...)
}

// tidy bounds text and removes what only serves a terminal. A long line is cut
// between words, since half of a secret or a name could not be recognised.
func (s *Scanner) tidy(text []byte, coloured bool) []byte {
	if len(text) > maxLine {
		text = text[:bytes.LastIndexByte(text[:maxLine], ' ')+1]
	}
	if coloured && bytes.IndexByte(text, escape) >= 0 {
		s.tidied = appendWithoutEscapes(s.tidied[:0], text)
		text = s.tidied
	}
	for len(text) > 0 && (text[len(text)-1] == '\r' || text[len(text)-1] == ' ') {
		text = text[:len(text)-1]
	}
	return text
}

// NextRun readies s for the log of another run. It keeps only who has played and
// what they last typed, since plugins store both and can repeat them later.
func (s *Scanner) NextRun() {
	*s = Scanner{redactor: redactor{players: s.redactor.players}, typed: s.typed}
}

// Hide adds values that must appear in no finding, also in none already made.
func (s *Scanner) Hide(secrets ...string) { s.redactor.hide(secrets, hiddenSecret) }

// HideHosts is Hide for the names of the owner's machines.
func (s *Scanner) HideHosts(hosts ...string) { s.redactor.hide(hosts, hiddenAddress) }

// HidePlayers adds names that the log may mention without saying that they are
// players'. Unlike a secret, a name never hides the plugin at fault.
func (s *Scanner) HidePlayers(names ...string) {
	for _, name := range names {
		s.rememberPlayer([]byte(name))
	}
}

// Redact returns text, which is not from the log, as a finding would give it.
func (s *Scanner) Redact(text string) string { return s.redactor.redact(text) }

// Findings returns the errors so far, and the warnings that report an
// exception, in order of first appearance. The result is never nil.
//
// The last entry is included although more of it may follow, so the finding it
// counts towards can change. Every other finding keeps its position.
func (s *Scanner) Findings() []finding.Finding {
	groups := s.groups.clone()
	s.count(&groups)
	findings := make([]finding.Finding, len(groups.list))
	for i, g := range groups.list {
		findings[i] = s.present(g.finding())
	}
	return findings
}

// Shutdown returns what the log so far proves about the server's stop.
func (s *Scanner) Shutdown() observe.Shutdown { return s.shutdown.result() }

// Saves returns how often the server has finished a save that it was asked for.
func (s *Scanner) Saves() int { return s.shutdown.saves }

func (s *Scanner) scan(text []byte) {
	if s.copied != nil {
		text = s.copied.original(text)
	}
	l := new(line)
	if !l.parse(text) {
		s.scanHeadless(text)
		return
	}
	s.started = true
	s.shutdown.observe(l)
	if len(l.logger) == 0 || string(l.logger) == "Not Secure" {
		s.learnPlayer(l.message)
	}
	if l.level == routine && hasPrefix(l.thread, chatThread) {
		s.typed.addFormatted(l.message)
	}

	adjacent := s.attached
	s.attached, s.listing = false, false
	switch {
	case l.level == routine:
		s.listing = s.plugins.learn(l)
		if s.interrupted++; s.interrupted == maxInterruption {
			s.settle()
		}
	case s.record.continuedBy(l, adjacent):
		s.record.join(l)
		s.attached, s.interrupted = true, 0
	case isTraceLine(l.message), l.isThreadDump(), hasPrefix(l.message, scriptMark) && !hasPrefix(l.message, scriptTitle):
		// The rest of a record that another thread broke into.
	default:
		s.open(l)
	}
}

func (s *Scanner) scanHeadless(text []byte) {
	switch {
	case s.listing:
		s.plugins.learnList(string(text))
		s.listing = false
	case opensCrash(text) && (!s.attached || !s.started):
		s.open(&line{level: severe, message: text})
	case s.attached:
		s.record.add(text)
	case !s.started && opensException(text):
		s.open(&line{level: warning, message: text})
	}
}

func (s *Scanner) open(l *line) {
	s.settle()
	s.record.begin(l)
	s.attached, s.interrupted = true, 0
}

// settle counts the last record for good.
func (s *Scanner) settle() {
	s.count(&s.groups)
	s.record.open = false
}

// count adds the last record to g, if it is a finding.
func (s *Scanner) count(g *groups) {
	if !s.record.mayBeFault() {
		return
	}
	key, hashed := s.record.hash()
	i, known := g.byKey[key]
	if !hashed || !known {
		i = s.place(s.record.parse(), g)
		if hashed {
			g.note(key, i)
		}
	}
	if i != noGroup {
		g.list[i].count(s.record.time)
	}
}

// place returns the index in g of the group that e belongs to, or noGroup.
func (s *Scanner) place(e *entry, g *groups) int {
	if !e.isFault() {
		return noGroup
	}
	a := s.assess(e)
	return g.place(a.signature, a.kind, a.plugin, func() finding.Finding { return s.describe(e, a) })
}
