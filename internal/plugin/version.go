package plugin

import (
	"slices"
	"strconv"
	"strings"
)

// ParseAPIVersion returns the version that Paper reads in an api-version, or ""
// if it declares none. It reports whether Paper can read it at all.
func ParseAPIVersion(text string) (version string, ok bool) {
	if strings.TrimSpace(text) == "" || strings.EqualFold(text, "none") {
		return "", true
	}
	parts := strings.Split(strings.TrimRight(text, "."), ".")
	for i, part := range parts {
		n, err := strconv.ParseInt(part, 10, 32)
		if err != nil || n < 0 {
			return "", false
		}
		parts[i] = strconv.FormatInt(n, 10)
	}
	if len(parts) != 2 && len(parts) != 3 {
		return "", false
	}
	return strings.Join(parts, "."), true
}

// Before reports whether s runs a version of Minecraft older than the given one.
func (s Server) Before(version string) bool {
	return CompareVersions(s.MinecraftVersion, version) < 0
}

// CompareVersions orders versions of Minecraft. A pre-release counts as its release.
func CompareVersions(a, b string) int { return slices.Compare(versionNumbers(a), versionNumbers(b)) }

// versionNumbers returns the three numbers of a version such as 1.21.4, 26.2
// or 26.3-rc-1. A missing one is zero.
func versionNumbers(version string) []int {
	version, _, _ = strings.Cut(version, "-")
	numbers := make([]int, 3)
	for i, part := range strings.SplitN(version, ".", len(numbers)) {
		numbers[i], _ = strconv.Atoi(part)
	}
	return numbers
}
