package rehearsal

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gar/internal/finding"
	"gar/internal/plugin"
	"gar/internal/verdict"
)

var (
	// offline is what Java, Paper and the usual database drivers say where there is only a loopback.
	offline = regexp.MustCompile(`(?i)\b(UnknownHost|UnresolvedAddress|NoRouteToHost|Connect|SocketTimeout|HttpConnectTimeout|Communications|` +
		`SQL(Non)?TransientConnection|PoolInitialization|JedisConnection|RedisConnection|MongoSocket\w*|MongoTimeout|ArtifactTransfer)Exception\b` +
		`|network is unreachable|connection refused|failure in name resolution|communications link failure|error resolving libraries`)
	// unlinked is code that does not fit what it calls. A missing class is left
	// out, since it may be in a library that could not be downloaded.
	unlinked = regexp.MustCompile(`\b(NoSuchMethod|NoSuchField|AbstractMethod|IncompatibleClassChange)Error\b`)
)

func textOf(f finding.Finding) string {
	return strings.Join(append([]string{f.Message, f.Cause}, f.Trace...), "\n")
}

func isOffline(f finding.Finding) bool { return offline.MatchString(textOf(f)) }

// isDefinite reports whether f would be the same with a network.
func isDefinite(f finding.Finding) bool {
	switch f.Kind {
	case finding.UnsupportedAPIVersion, finding.UnsupportedClassVersion, finding.DuplicatePlugin:
		return true
	}
	return unlinked.MatchString(f.Cause)
}

func blames(findings []finding.Finding, id plugin.ID, is func(finding.Finding) bool) bool {
	return slices.ContainsFunc(findings, func(f finding.Finding) bool { return plugin.IDOf(f.Plugin) == id && is(f) })
}

// wantsNetwork returns why the network may be all that a plugin lacks, or "".
// An error that the unchanged clone had too, an update check's say, explains nothing new.
func (s Seen) wantsNetwork(id plugin.ID, fresh []finding.Finding) string {
	if blames(fresh, id, isDefinite) {
		return ""
	}
	for _, db := range s.Outside {
		if plugin.ID(db.Plugin) == id {
			return fmt.Sprintf("it keeps data in an outside database (%s), which a clone cannot reach", db.Kind)
		}
	}
	if blames(fresh, id, isOffline) {
		return "it tried to use the network, which a clone lacks"
	}
	return ""
}

// unchecked returns the plugins that a ready clone has no verdict on.
func (s Seen) unchecked(base verdict.Baseline, fresh []finding.Finding) (list []Unchecked) {
	enabled := s.After.Baseline().Enabled
	// Each pass may excuse what depends on those of the one before.
	for found := -1; found != len(list); {
		found = len(list)
		for _, a := range s.Installed {
			id := a.Plugin()
			var reason string
			switch wasEnabled, isLive := slices.Contains(base.Enabled, id), slices.Contains(s.Live.Enabled, id); {
			case has(list, id):
			case slices.Contains(enabled, id):
				if s.brings(id) {
					reason = s.wantsNetwork(id, fresh)
				}
			case !s.brings(id) && !wasEnabled && !isLive: // it runs nowhere
			case s.brings(id) && blames(fresh, id, isDefinite):
			case isLive && !wasEnabled:
				reason = "it runs on the server but not on the unchanged clone, which has no network"
			default:
				reason = cmp.Or(s.wantsNetwork(id, fresh), s.wantsPlugin(a, list, enabled))
			}
			if reason != "" {
				list = append(list, Unchecked{id, reason})
			}
		}
	}
	return list
}

// wantsPlugin returns why a cannot run if it needs one of the unchecked that does not, or "".
func (s Seen) wantsPlugin(a plugin.Artifact, unchecked []Unchecked, enabled []plugin.ID) string {
	for _, other := range s.Installed {
		names := append([]string{other.Descriptor.Name}, other.Descriptor.Provides...)
		needed := slices.ContainsFunc(a.Descriptor.Depend, func(name string) bool { return slices.Contains(names, name) })
		if needed && has(unchecked, other.Plugin()) && !slices.Contains(enabled, other.Plugin()) {
			return fmt.Sprintf("it needs %s, which does not run on a clone", other.Descriptor.Name)
		}
	}
	return ""
}
