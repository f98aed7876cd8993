package serverlog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"gar/internal/finding"
	"gar/internal/inert"
)

// The parts of a finding add up to about 1 KiB.
const (
	maxMessage    = 220
	maxTraceLines = 4
	maxTraceLine  = 120
)

const chatThread = "Async Chat Thread"

var (
	// typedInput matches events and threads that carry what a player typed.
	typedInput = regexp.MustCompile(`Chat|Command|TabComplete|SignChange|EditBook`)
	// fixedWording matches the exceptions whose message the JVM or the server
	// makes up from names in the code.
	fixedWording = regexp.MustCompile(`^java\.lang\.(?:NullPointerException: Cannot |ClassCastException: class |(?:NoClassDefFound|NoSuchMethod|NoSuchField|AbstractMethod|OutOfMemory)Error|ClassNotFoundException|` +
		`\w*IndexOutOfBoundsException: Index [01] out of bounds for length \d+$|IllegalStateException: zip file closed$)|` +
		`^org\.bukkit\.command\.CommandException: (?:Cannot execute|Unhandled exception executing) command '[\w:-]+' in plugin `)

	// generated matches the numbering of lambdas and other synthetic code.
	generated = regexp.MustCompile(`0x[0-9a-f]+|\d+`)
)

// An assessment is as much of a finding as it takes to group it.
type assessment struct {
	kind              finding.Kind
	plugin, signature string
	// typed reports that what a player typed was at hand. An exception can
	// repeat that in any shape, so root then keeps only fixed words.
	typed bool
	root  exception
}

func (s *Scanner) assess(e *entry) assessment {
	kind, plugin, subject := s.diagnose(e)
	a := assessment{kind: kind, plugin: plugin, typed: handlesTypedInput(e, kind, subject), root: e.root()}
	if a.typed {
		a.root = withFixedWords(a.root)
	}
	a.signature = a.sign(s.redactor.redact(subject) + "\n" + s.redactor.redact(a.root.message))
	return a
}

func withFixedWords(x exception) exception {
	if !fixedWording.MatchString(x.String()) {
		x.message = ""
	}
	return x
}

// describe returns e as a finding whose text is redacted but not yet clipped.
func (s *Scanner) describe(e *entry, a assessment) finding.Finding {
	quote := func(text string) string { return s.typed.without(plain(text), s.plugins) }
	message := e.message
	switch {
	case len(e.chain) > 0 && (e.isPrinted() && a.typed || message == "null" || !hasWords([]byte(message))):
		message = withFixedWords(e.chain[0]).String()
	case a.kind == finding.Other:
		message = quote(message)
	}
	// The prefix is a plugin's name, which can look like the start of chat.
	message = s.redactor.redact(message)
	if !isServerLogger(e.logger) {
		message = "[" + s.redactor.redact(e.logger) + "] " + message
	}

	root := a.root
	if !fixedWording.MatchString(root.String()) {
		root.message = quote(root.message)
	}
	cause := s.redactor.redact(root.String())
	if root.place != "" {
		cause = cmp.Or(cause, "invalid YAML") + " (" + root.place + ")"
	}

	f := finding.Finding{Signature: a.signature, Kind: a.kind, Plugin: a.plugin, Message: message, Cause: cause, FirstSeen: e.time}
	for _, frame := range e.trace() {
		f.Trace = append(f.Trace, s.redactor.redact(frame.String()))
	}
	return f
}

func handlesTypedInput(e *entry, kind finding.Kind, subject string) bool {
	isHandler := func(f frame) bool {
		return strings.HasSuffix(f.method, ".onCommand") || strings.HasSuffix(f.method, ".onTabComplete")
	}
	return kind == finding.CommandException ||
		kind == finding.EventException && typedInput.MatchString(subject) ||
		strings.HasPrefix(e.thread, chatThread) ||
		slices.ContainsFunc(e.chain, func(x exception) bool { return slices.ContainsFunc(x.frames, isHandler) })
}

// sign names a fault by what stays the same when it happens again: its words
// without those that have a digit, and the plugin's method that ran into it.
func (a assessment) sign(words string) string {
	var site string
	// A thread dump catches a hang at a different place each time.
	if frames := a.root.frames; len(frames) > 0 && a.kind != finding.Watchdog {
		first := slices.IndexFunc(frames, func(f frame) bool { return !f.isPlatform() })
		site = generated.ReplaceAllString(frames[max(first, 0)].method, "")
	}
	words = replaceRuns(words, "_.+-", func(word string) string {
		if hasDigit(word) {
			return "#"
		}
		return word
	})
	sum := sha256.Sum256([]byte(strings.Join([]string{string(a.kind), strings.ToLower(a.plugin), a.root.class, site, words}, "\n")))
	return hex.EncodeToString(sum[:8])
}

// present returns f as it may leave the package. It hides the names and secrets
// that became known after f was described, and only then clips.
func (s *Scanner) present(f finding.Finding) finding.Finding {
	if s.redactor.isPlayer(f.Plugin) && f.Kind == finding.Other && len(f.Trace) == 0 && s.plugins.named(f.Plugin) == "" {
		f.Plugin = "" // The prefix of the line was not a plugin's after all.
	}
	f = rewrite(f, s.redactor.withoutKnown)
	if s.plugins.named(f.Plugin) == "" { // A verdict needs a real plugin's name, whatever its settings hold.
		f.Plugin = inert.Clip(s.redactor.withoutSecrets(f.Plugin), maxPluginName)
	}
	f.Message, f.Cause = inert.Clip(f.Message, maxMessage), inert.Clip(f.Cause, maxMessage)
	for i, text := range f.Trace {
		f.Trace[i] = inert.Clip(text, maxTraceLine)
	}
	return f
}

// rewrite returns f with a trace of its own, and edit applied to all that it quotes.
func rewrite(f finding.Finding, edit func(string) string) finding.Finding {
	trace := make([]string, len(f.Trace))
	for i, text := range f.Trace {
		trace[i] = edit(text)
	}
	f.Message, f.Cause, f.Trace = edit(f.Message), edit(f.Cause), trace
	return f
}
