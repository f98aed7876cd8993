package serverlog

import (
	"cmp"
	"regexp"
	"strings"

	"gar/internal/finding"
)

// A rule recognises one of the server's own sentences. Its pattern may capture
// the "plugin" at fault or its "jar", and a "detail" that tells two faults of
// the kind apart. The rest of the sentence, such as a version, is incidental.
type rule struct {
	kind    finding.Kind
	pattern *regexp.Regexp
}

func newRule(kind finding.Kind, pattern string) rule {
	pattern = strings.ReplaceAll(pattern, "PLUGIN", `(?P<plugin>[\w.-]+)`)
	return rule{kind, regexp.MustCompile("^(?:" + pattern + ")")}
}

var watchdogHeadline = regexp.MustCompile(`^(?:The server|Tick region .*|Global region) has (?P<detail>not responded (?:for|in)|stopped responding)`)

// messageRules apply to the message of an entry.
var messageRules = []rule{
	newRule(finding.DuplicatePlugin, "Ambiguous plugin name ['`]PLUGIN'"),
	newRule(finding.EnableFailed, `Error occurred (?:\(in the plugin loader\) )?while enabling PLUGIN`),
	newRule(finding.DisableFailed, `Error occurred (?:\(in the plugin loader\) )?while disabling PLUGIN`),
	newRule(finding.EventException, `Could not pass event (?P<detail>\S+) to PLUGIN`),
	newRule(finding.TaskException, `Task #\d+ for PLUGIN v.* generated an exception`),
	newRule(finding.TaskException, `(?:Async|Entity|Global|Location|Region) task for PLUGIN v.* generated an exception`),
	newRule(finding.TaskException, `Plugin PLUGIN v.* generated an exception while executing task`),
	newRule(finding.CommandException, `Command exception: |Unexpected exception while parsing console command|Exception when \S+ attempted to tab complete`),
	{finding.Watchdog, watchdogHeadline},
	newRule(finding.Crash, `(?P<detail>Encountered an unexpected exception|Exception stopping the server|Failed to start the minecraft server|This crash report has been saved to|Crash report: .*|Exception in thread "main")`),
	newRule(finding.Crash, `(?P<detail>Error occurred during initialization of VM|Error: LinkageError|# A fatal error|Failed to load datapacks, can't proceed|\*\*\*\* FAILED TO BIND TO PORT)`),
	newRule(finding.Crash, `(?:Region #\d+ .*|Global region) (?P<detail>failed to tick)`),
	newRule(finding.Watchdog, `(?P<detail>A single server tick took|Considering it to be crashed)`),
	newRule(finding.OutOfMemory, `Exception: java\.lang\.OutOfMemoryError|# There is insufficient memory`),
	newRule(finding.Other, `(?P<detail>Could not load|Error initializing)(?: plugin)? '(?P<jar>[^']+\.jar)'`),
	newRule(finding.Other, `(?P<detail>Failed to run bootstrapper) for (?P<jar>.+\.jar)`),
	newRule(finding.Other, `(?P<detail>Could not set (?:generator|biome provider)) for default world '.*': Plugin 'PLUGIN`),
	newRule(finding.Other, `Nag author\(s\): .* of 'PLUGIN v.*' about (?P<detail>.*)`),
}

// causeRules apply to each exception, as "class: message". They know better.
var causeRules = []rule{
	newRule(finding.OutOfMemory, `java\.lang\.OutOfMemoryError`),
	newRule(finding.MissingDependency, `[\w.]+\.UnknownDependencyException(?:.* to run 'PLUGIN')?`),
	newRule(finding.UnsupportedAPIVersion, `[\w.]+\.InvalidPluginException: (?:Unsupported API version|Plugin API version \S+ is lower)`),
	newRule(finding.UnsupportedClassVersion, `(?:[\w.]+: )?java\.lang\.(?:UnsupportedClassVersionError|IllegalArgumentException: Unsupported class file major version)`),
	newRule(finding.CommandException, `org\.bukkit\.command\.CommandException(?:.* in (?:plugin |[\w.]+\([^,]*, )PLUGIN v)?`),
}

// A diagnosis is what the rules make of an entry.
type diagnosis struct {
	kind                finding.Kind // empty if no rule applies
	plugin, jar, detail string
}

func applyRules(rules []rule, text string) diagnosis {
	for _, r := range rules {
		match := r.pattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		group := func(name string) string {
			if i := r.pattern.SubexpIndex(name); i >= 0 {
				return match[i]
			}
			return ""
		}
		return diagnosis{r.kind, group("plugin"), group("jar"), group("detail")}
	}
	return diagnosis{}
}

func applyCauseRules(x exception) diagnosis {
	text := x.String()
	if !containsAny(text, "OutOfMemory", "UnknownDependency", "InvalidPlugin", "Unsupported", "CommandException") {
		return diagnosis{}
	}
	return applyRules(causeRules, text)
}

// diagnose returns the kind of e, the plugin at fault if the log shows one,
// and the part of e's message that belongs in its signature.
func (s *Scanner) diagnose(e *entry) (kind finding.Kind, plugin, subject string) {
	said := applyRules(messageRules, e.message)
	var caused diagnosis
	for _, x := range e.chain {
		d := applyCauseRules(x)
		caused = diagnosis{kind: cmp.Or(d.kind, caused.kind), plugin: cmp.Or(caused.plugin, d.plugin)}
	}

	plugin = cmp.Or(said.plugin, caused.plugin, s.plugins.inJar(said.jar), s.plugins.named(e.logger))
	if plugin == "" && caused.kind != finding.OutOfMemory { // Who asked for the last byte says nothing.
		plugin = cmp.Or(s.plugins.inPath(e.message), s.plugins.inTrace(e.chain), s.plugins.inPackage(e.logger),
			s.plugins.inCauses(e.chain), s.plugins.inFirstWord(e.message))
	}
	// A line's prefix is the last resort, but spells a name better than a jar does.
	if (plugin == "" || strings.EqualFold(plugin, e.logger) && s.plugins.named(plugin) == "") &&
		!isServerLogger(e.logger) && !strings.Contains(e.logger, ".") && !s.redactor.isPlayer(e.logger) {
		plugin = e.logger
	}
	if !isPluginName(plugin) {
		plugin = ""
	}

	switch {
	case said.kind != "":
		subject = said.detail
	case !e.isPrinted():
		subject = e.message
	}
	// That a plugin is not running matters more than what its onEnable ran into.
	if said.kind == finding.EnableFailed {
		return said.kind, plugin, subject
	}
	return cmp.Or(caused.kind, said.kind, finding.Other), plugin, subject
}
