package serverlog

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// private draws a private value, and tells s of it if its shape does not.
func private(t *rapid.T, s *Scanner) string {
	switch rapid.IntRange(0, 5).Draw(t, "sort") {
	case 0:
		network := rapid.ByteMin(1).Draw(t, "network") // No machine is in 0.0.0.0/8, and versions are.
		return netip.AddrFrom4([4]byte(append([]byte{network}, rapid.SliceOfN(rapid.Byte(), 3, 3).Draw(t, "IPv4")...))).String()
	case 1:
		rest := rapid.SliceOfN(rapid.Byte(), 14, 14).Draw(t, "IPv6")
		return netip.AddrFrom16([16]byte(append([]byte{0x20, 0x01}, rest...))).String()
	case 2:
		return rapid.StringMatching(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}`).Draw(t, "UUID")
	case 3:
		name := rapid.StringMatching(`Q\w{3,15}`).Draw(t, "name")
		write(s, infoHeader+rapid.SampledFrom([]string{"", ".", "*"}).Draw(t, "mark")+name+" joined the game")
		return name
	default:
		secret := rapid.StringMatching(`Q[!-~]{5,30}`).Draw(t, "secret")
		s.Hide(secret)
		return secret
	}
}

func TestNoPrivateValueSurvivesAnywhereInAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s Scanner
		value := private(t, &s)
		text := rapid.SampledFrom([]string{"%s", "no %s here", "for (%s)", "id=%s, next", "'%s' failed", "§a%s§r", "from /%s"}).Draw(t, "sentence")
		place := rapid.SampledFrom([]string{
			errorHeader + "oops %s",
			errorHeader + "[Homes] oops\njava.lang.RuntimeException: %s\n" + homesFrame,
			warnHeader + "java.io.IOException: %s\n" + warnHeader + homesFrame,
			errorHeader + "oops\na.BException\nCaused by: %s",
		}).Draw(t, "place")
		findings := write(&s, fmt.Sprintf(place, fmt.Sprintf(text, value))).Findings()
		if len(findings) != 1 || strings.Contains(findings[0].Message+findings[0].Cause, value) {
			t.Fatalf("%q in %+v", value, findings)
		}
	})
}

func TestEveryErrorIsCountedOnceWhateverComesBetween(t *testing.T) {
	faults := []string{
		errorHeader + "Could not pass event PlayerJoinEvent to Homes v1\njava.lang.IllegalStateException: slot %d\n" + homesFrame,
		warnHeader + "java.io.IOException: block %d\n" + infoHeader + "meanwhile\n" + warnHeader + homesFrame,
		errorHeader + "[Shop] lost %d coins",
	}
	noise := []string{infoHeader + "<Eve> " + errorHeader + "boom", warnHeader + "Can't keep up!", infoHeader + "list\n - item"}
	rapid.Check(t, func(t *rapid.T) {
		var s Scanner
		counts, order := map[int]int{}, []int{}
		for _, i := range rapid.SliceOf(rapid.IntRange(0, len(faults)+len(noise)-1)).Draw(t, "log") {
			if i >= len(faults) {
				write(&s, noise[i-len(faults)])
				continue
			}
			write(&s, fmt.Sprintf(faults[i], rapid.IntMin(0).Draw(t, "number")))
			if counts[i]++; counts[i] == 1 {
				order = append(order, i)
			}
		}
		findings := s.Findings()
		if len(findings) != len(order) {
			t.Fatalf("%d findings, want %d", len(findings), len(order))
		}
		for position, i := range order {
			if findings[position].Count != counts[i] {
				t.Fatalf("%+v, want a count of %d", findings[position], counts[i])
			}
		}
	})
}

func TestQuickTestOfAShapeMissesNoMatch(t *testing.T) {
	for _, s := range shapes {
		// No pattern needs a word's boundary to be likely, and rapid cannot make one.
		matching := rapid.StringMatching(strings.NewReplacer(`\b`, "", `\B`, "").Replace(s.pattern.String()))
		rapid.Check(t, func(t *rapid.T) {
			if text := matching.Draw(t, "text"); s.pattern.MatchString(text) && !s.likely(strings.ToLower(strings.ToUpper(text))) {
				t.Fatalf("%s matches %q", s.pattern, text)
			}
		})
	}
}
