package serverlog

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// letters spells a number without digits, so that it makes a new signature.
func letters(n int) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'q' }, fmt.Sprint(n))
}

func BenchmarkReadSaved(b *testing.B) {
	trace := "\njava.lang.IllegalStateException: no home\n" + homesFrame + strings.Repeat("\n"+serverFrame, 25)
	for _, shape := range []struct {
		name  string
		entry func(i int) string
	}{
		{"routine", func(i int) string {
			return fmt.Sprintf("%s[Homes] Loaded %d homes from the database\n%[1]s<Alex> hello there, how are you", infoHeader, i)
		}},
		{"traces", func(i int) string {
			return fmt.Sprintf("%sCould not pass event E to Homes v1.%d%s", errorHeader, i, trace)
		}},
		{"printed traces", func(int) string { return strings.ReplaceAll(trace, "\n", "\n"+warnHeader)[1:] }},
		{"short errors", func(i int) string {
			return fmt.Sprintf("%s[Homes] Could not save the home at %d, 64, -12", errorHeader, i)
		}},
		{"distinct errors", func(i int) string { return errorHeader + "[Homes] Could not save the home " + letters(i) }},
		{"distinct players", func(i int) string { return infoHeader + letters(i) + " joined the game" }},
	} {
		b.Run(shape.name, func(b *testing.B) {
			var log []byte
			for i := 0; len(log) < 16<<20; i++ {
				log = append(append(log, shape.entry(i)...), '\n')
			}
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				if err := new(Scanner).ReadSaved(bytes.NewReader(log)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
