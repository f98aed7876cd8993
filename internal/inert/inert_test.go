package inert

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

var hostileText = rapid.Map(rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
	" ", "word", "\x1b[2J", "\r\n", "\t", "\x7f", "\u009b", "\u202e", "\u2066", "\u061c", "\u200b", "\u2028", "\U000e0041", "\xff", "\xe2\x80", "界",
}))), func(parts []string) string { return strings.Join(parts, "") })

func mustBeInert(t *rapid.T, s string) {
	active := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }
	if !utf8.ValidString(s) || strings.ContainsFunc(s, active) {
		t.Fatalf("%+q is not inert", s)
	}
}

func TestReadableTextSurvives(t *testing.T) {
	got := append([]string{Line("é界\n\x1b[1m\u202ex"), Clip("ééééé", 8), Clip("abc", 3)}, Wrap("one two  three", 7)...)
	if want := []string{"é界 [1mx", "éé…", "abc", "one two", "three"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLineAndClipAreInert(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, limit := hostileText.Draw(t, "s"), rapid.IntRange(3, 60).Draw(t, "limit")
		line, clipped := Line(s), Clip(s, limit)
		mustBeInert(t, line)
		mustBeInert(t, clipped)
		if len(clipped) > limit || !strings.HasPrefix(line, strings.TrimSuffix(clipped, "…")) {
			t.Fatalf("%q is not %q within %d bytes", clipped, line, limit)
		}
	})
}

func TestWrapKeepsEveryWordAndTheWidth(t *testing.T) {
	wide := func(s string) (n int) {
		for _, r := range s {
			n += min(utf8.RuneLen(r), 2)
		}
		return n
	}
	rapid.Check(t, func(t *rapid.T) {
		s, width := hostileText.Draw(t, "s"), rapid.IntRange(2, 40).Draw(t, "width")
		lines := Wrap(s, width)
		for _, line := range lines {
			mustBeInert(t, line)
			if line == "" || wide(line) > width {
				t.Fatalf("line %q of %q", line, lines)
			}
		}
		got, want := strings.Fields(strings.Join(lines, " ")), strings.Fields(Line(s))
		allFit := !slices.ContainsFunc(want, func(word string) bool { return wide(word) > width })
		if strings.Join(got, "") != strings.Join(want, "") || allFit && !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestJSONIsInertAndMeansTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := strings.ToValidUTF8(hostileText.Draw(t, "s"), "")
		encoded, _ := json.Marshal(want)
		escaped := JSON(string(encoded))
		mustBeInert(t, escaped)
		var got string
		if err := json.Unmarshal([]byte(escaped), &got); err != nil || got != want {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
