package serverlog

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	maxPluginAliases = 2048
	maxPluginName    = 64
)

var (
	// jarSuffix matches the platform and the version at the end of a jar's name.
	jarSuffix = regexp.MustCompile(`(?i)(?:[-_ ](?:bukkit|spigot|paper|folia)[-_ ]|[-_ ]v?\d| \(\d).*$`)
	// serverJar matches what people call the server's own jar.
	serverJar  = regexp.MustCompile(`(?i)^(?:(?:minecraft_)?server|paper|paperclip|spigot|craftbukkit|purpur|folia|patched|custom)$`)
	pluginPath = regexp.MustCompile(`plugins[/\\](?:\.paper-remapped[/\\])?([\w.+-]*\w)`)
)

// plugins maps the names and log prefixes of the plugins that the server has
// announced, in lower case, to their names.
type plugins map[string]string

// learn notes the plugin that l announces, if any. It reports whether l is the
// heading of a list of plugins.
func (p *plugins) learn(l *line) (heading bool) {
	if len(l.logger) == 0 {
		return false
	}
	if string(l.logger) == "PluginInitializerManager" {
		return hasPrefix(l.message, "Bukkit plugins (", "Paper plugins (")
	}
	for _, announcement := range [...]string{"Loading server plugin ", "Enabling ", "Loading "} {
		if !hasPrefix(l.message, announcement) {
			continue
		}
		name, version, _ := bytes.Cut(l.message[len(announcement):], []byte(" "))
		// Spigot's bare "Loading" is also how plugins begin sentences of their own.
		if hasPrefix(version, "v") && (announcement != "Loading " || bytes.Equal(name, l.logger)) && isPluginName(string(name)) {
			p.alias(string(name), string(name))
			p.alias(string(l.logger), string(name))
			p.alias(strings.ReplaceAll(string(name), ".", ""), string(name)) // as in its jar's name
		}
		break
	}
	return false
}

// learnList notes the plugins in " - Homes (1.0), Shop (2)". Unlike their own
// announcements, that list has those which then fail to load.
func (p *plugins) learnList(text string) {
	for item := range strings.SplitSeq(strings.TrimPrefix(text, " - "), "), ") {
		if name, _, ok := strings.Cut(item, " ("); ok && isPluginName(name) {
			p.alias(name, name)
		}
	}
}

// alias keeps the first meaning of a name. Paper announces every plugin before
// any of them, or any player, can print something that looks the same.
func (p *plugins) alias(alias, name string) {
	if *p == nil {
		*p = plugins{}
	}
	if p.named(alias) == "" && len(*p) < maxPluginAliases {
		(*p)[strings.ToLower(alias)] = name
	}
}

// named returns the announced plugin with a name or a log prefix, or "".
func (p plugins) named(alias string) string { return p[strings.ToLower(alias)] }

// inJar returns the plugin that a jar's file name stands for. Unless the server
// announced one that fits, the name is a guess.
func (p plugins) inJar(file string) string {
	if file == "" {
		return ""
	}
	guess := strings.ReplaceAll(jarSuffix.ReplaceAllString(stemOf(file), ""), " ", "")
	return cmp.Or(p.named(stemOf(file)), p.named(guess), p.named(strings.ReplaceAll(guess, "-", "")), guess)
}

func stemOf(file string) string {
	return strings.TrimSuffix(file[strings.LastIndexAny(file, `/\`)+1:], ".jar")
}

// announcedIn returns the announced plugin whose name is the longest start of
// a jar's, with or without its punctuation, or "". That suits only a jar
// whose code has run: an add-on that never loaded may be named after its host.
func (p plugins) announcedIn(file string) string {
	stem := stemOf(file)
	for end := min(len(stem), maxPluginName); end > 0; end-- {
		if end < len(stem) && isAlphanumeric(stem[end]) && !isDigit(stem[end]) {
			continue
		}
		if name := cmp.Or(p.named(stem[:end]), p.named(strings.ReplaceAll(stem[:end], "-", ""))); name != "" {
			return name
		}
	}
	return ""
}

// inPackage returns the announced plugin after which a class's package is named, or "".
func (p plugins) inPackage(class string) string {
	if isPlatformClass(class) {
		return ""
	}
	parts := strings.Split(class, ".")
	for _, part := range parts[:min(len(parts)-1, 4)] {
		if name := p.named(part); name != "" {
			return name
		}
	}
	return ""
}

// inPath returns the plugin whose jar or folder a message names, or "".
func (p plugins) inPath(message string) string {
	if !strings.Contains(message, "plugins") {
		return ""
	}
	switch match := pluginPath.FindStringSubmatch(message); {
	case match == nil:
		return ""
	case strings.HasSuffix(match[1], ".jar"):
		return p.inJar(match[1])
	default:
		return p.named(match[1])
	}
}

// inFirstWord returns the announced plugin that begins a message with its own
// name, as some do that write past their logger, or "".
func (p plugins) inFirstWord(message string) string {
	word, _, _ := strings.Cut(message, " ")
	if len(word) > len("&e") && word[0] == '&' { // A colour that was not translated.
		word = word[len("&e"):]
	}
	if name := p.named(word); name == word {
		return name
	}
	return ""
}

// inCauses returns the plugin whose jar or folder an exception names, or "".
func (p plugins) inCauses(chain []exception) string {
	for _, x := range chain {
		if name := p.inPath(x.message); name != "" {
			return name
		}
	}
	return ""
}

// inTrace returns the plugin whose code is nearest to the root cause, or "".
func (p plugins) inTrace(chain []exception) string {
	for _, x := range slices.Backward(chain) {
		for _, f := range x.frames {
			if name := p.inFrame(f); name != "" {
				return name
			}
		}
	}
	return ""
}

func (p plugins) inFrame(f frame) string {
	switch {
	case f.loader != "":
		return cmp.Or(p.announcedIn(f.loader), p.inPackage(f.method), p.inJar(f.loader))
	case f.isPlatform():
		return ""
	case f.source == "":
		return p.inPackage(f.method)
	}
	if name := p.announcedIn(f.source); name != "" {
		return name
	}
	// A library's jar has a version in its name; those GAR installs do not.
	if name := p.inJar(f.source); name+".jar" == f.source && !serverJar.MatchString(name) {
		return name
	}
	return p.inPackage(f.method)
}

func isPluginName(text string) bool { return len(text) <= maxPluginName && isWord(text, "_.-") }
