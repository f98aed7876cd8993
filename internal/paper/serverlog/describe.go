package serverlog

import (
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

var (
	// typedInput matches events and threads that carry what a player typed.
	typedInput = regexp.MustCompile(`Chat|Command|TabComplete|SignChange|EditBook`)
	// jvmWording matches the exceptions whose message the JVM makes up from
	// names in the code.
	jvmWording = regexp.MustCompile(`^java\.lang\.(?:NullPointerException: Cannot |ClassCastException: class |(?:NoClassDefFound|NoSuchMethod|NoSuchField|AbstractMethod|OutOfMemory)Error|ClassNotFoundException)`)

	// variable matches a word with a digit in it: a number, a version, a hash.
	variable = regexp.MustCompile(`[\w.+-]*\d[\w.+-]*`)
	// generated matches the numbering of lambdas and other synthetic code.
	generated = regexp.MustCompile(`0x[0-9a-f]+|\d+`)
)

// describe returns e as a finding whose text is redacted but not yet clipped.
func (s *Scanner) describe(e *entry) finding.Finding {
	kind, plugin, subject := s.diagnose(e)
	root, message := e.root(), e.message

	// An exception can repeat a command's arguments or a chat message in any
	// shape, so where either is at hand, only the JVM's own words are kept.
	if handlesTypedInput(e, kind, subject) {
		if !jvmWording.MatchString(root.String()) {
			root.message = ""
		}
		if e.isPrinted() {
			message = e.chain[0].class
		}
	}
	if e.logger != "" && !isServerLogger(e.logger) {
		message = "[" + e.logger + "] " + message
	}

	f := finding.Finding{
		Kind:      kind,
		Plugin:    plugin,
		Message:   s.redactor.redact(message),
		Cause:     s.redactor.redact(root.String()),
		Count:     1,
		FirstSeen: e.time,
		LastSeen:  e.time,
	}
	for _, frame := range root.frames[:min(len(root.frames), maxTraceLines)] {
		f.Trace = append(f.Trace, s.redactor.redact(frame.String()))
	}
	f.Signature = signature(f, s.redactor.redact(subject)+"\n"+s.redactor.redact(root.message), root)
	return f
}

func handlesTypedInput(e *entry, kind finding.Kind, subject string) bool {
	isHandler := func(f frame) bool {
		return strings.HasSuffix(f.method, ".onCommand") || strings.HasSuffix(f.method, ".onTabComplete")
	}
	return kind == finding.CommandException ||
		kind == finding.EventException && typedInput.MatchString(subject) ||
		strings.HasPrefix(e.thread, "Async Chat Thread") ||
		slices.ContainsFunc(e.chain, func(x exception) bool { return slices.ContainsFunc(x.frames, isHandler) })
}

// signature names a fault by what stays the same when it happens again: its
// words without their numbers, and the plugin's method that ran into it.
func signature(f finding.Finding, words string, root exception) string {
	var site string
	// A thread dump catches a hang at a different place each time.
	if frames := root.frames; len(frames) > 0 && f.Kind != finding.Watchdog {
		first := slices.IndexFunc(frames, func(f frame) bool { return !f.isPlatform() })
		site = generated.ReplaceAllString(frames[max(first, 0)].method, "")
	}
	parts := []string{string(f.Kind), strings.ToLower(f.Plugin), root.class, site, variable.ReplaceAllString(words, "#")}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return hex.EncodeToString(sum[:8])
}

// present returns f as it may leave the package. It hides the names and secrets
// that became known after f was described, and only then clips.
func (s *Scanner) present(f finding.Finding) finding.Finding {
	f.Plugin = inert.Clip(s.redactor.withoutSecrets(f.Plugin), maxPluginName)
	f.Message = inert.Clip(s.redactor.withoutKnown(f.Message), maxMessage)
	f.Cause = inert.Clip(s.redactor.withoutKnown(f.Cause), maxMessage)
	trace := make([]string, len(f.Trace))
	for i, text := range f.Trace {
		trace[i] = inert.Clip(s.redactor.withoutKnown(text), maxTraceLine)
	}
	f.Trace = trace
	return f
}
