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

const (
	triedNetwork = "it tried to use the network, which a clone lacks"
	// A library logs under its own name, and not its plugin's.
	libraryTriedNetwork = "something new tried to use the network, which a clone lacks"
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
	kinds := []finding.Kind{finding.UnsupportedAPIVersion, finding.UnsupportedClassVersion, finding.DuplicatePlugin}
	return slices.Contains(kinds, f.Kind) || unlinked.MatchString(f.Cause)
}

func blames(findings []finding.Finding, id plugin.ID, is func(finding.Finding) bool) bool {
	return slices.ContainsFunc(findings, func(f finding.Finding) bool { return plugin.IDOf(f.Plugin) == id && is(f) })
}

// news returns the errors, muted or not, that the unchanged clone did not have.
// If that never ran, the server's last good run stands in for it.
func (s Seen) news() []finding.Finding {
	if s.Before.Unready != "" {
		return s.Live.NewIn(s.After.Log.Findings)
	}
	return s.Before.Baseline().NewIn(s.After.Log.Findings)
}

// wantsNetwork returns why the network may be all that keeps a plugin from running, or "".
// An error that the unchanged clone had too, an update check's say, explains nothing new.
func (s Seen) wantsNetwork(id plugin.ID) string {
	news := s.news()
	switch {
	case blames(news, id, isDefinite):
		return ""
	case blames(news, id, isOffline):
		return triedNetwork
	case s.brings(id) && blames(news, "", isOffline):
		return libraryTriedNetwork
	}
	return s.outside(id)
}

// missesNetwork returns why a plugin that runs on the clone does not work there as
// it would on the server, or "". An error that the server has too makes no difference.
func (s Seen) missesNetwork(id plugin.ID) string {
	switch unusual := s.Live.Knowing(s.After.Muted).NewIn(s.After.Log.Findings); {
	case blames(unusual, id, isOffline):
		return "it enabled, but " + triedNetwork
	case s.brings(id) && blames(s.Before.Baseline().NewIn(unusual), "", isOffline):
		return "it enabled, but " + libraryTriedNetwork
	}
	return s.outside(id)
}

func (s Seen) outside(id plugin.ID) string {
	for _, db := range s.Outside {
		if plugin.ID(db.Plugin) == id {
			return fmt.Sprintf("it keeps data in an outside database (%s), which a clone cannot reach", db.Kind)
		}
	}
	return ""
}

// unchecked returns the plugins that a ready clone has no verdict on.
func (s Seen) unchecked(base verdict.Baseline) (list []Unchecked) {
	news := s.news()
	// Each pass may excuse what depends on those of the one before.
	for found := -1; found != len(list); {
		found = len(list)
		for _, a := range s.Installed {
			id := a.Plugin()
			var reason string
			switch wasEnabled, isLive := slices.Contains(base.Enabled, id), slices.Contains(s.Live.Enabled, id); {
			case has(list, id), (s.brings(id) || !s.enables(id)) && blames(news, id, isDefinite):
			case s.enables(id):
				reason = s.missesNetwork(id)
			case !s.brings(id) && !wasEnabled && !isLive: // it runs nowhere
			case isLive && !wasEnabled:
				reason = "it runs on the server but not on the unchanged clone, which has no network"
			default:
				reason = cmp.Or(s.wantsNetwork(id), s.wantsPlugin(a, list))
			}
			if reason != "" {
				list = append(list, Unchecked{id, reason})
			}
		}
	}
	return list
}

// wantsPlugin returns why a cannot run if it needs one of the unchecked that does not, or "".
func (s Seen) wantsPlugin(a plugin.Artifact, unchecked []Unchecked) string {
	var others plugin.Deployment
	for _, other := range s.Installed {
		if s.enables(other.Plugin()) || !has(unchecked, other.Plugin()) {
			others.Plugins = append(others.Plugins, other)
		}
	}
	if lacks := others.Lacks(a); len(lacks) > len(plugin.Deployment{Plugins: s.Installed}.Lacks(a)) {
		return fmt.Sprintf("it needs %s, which cannot run on a clone", strings.Join(lacks, ", "))
	}
	return ""
}
