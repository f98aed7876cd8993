package jar

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// refusedAfterParsing are descriptors that Paper's parser accepts: Paper
// refuses the first when it loads it, and the second would escape plugins/.
var refusedAfterParsing = []string{"namespace.yml", "namedots.yml"}

func corpusDir(t *testing.T) string {
	dir := os.Getenv("GAR_CORPUS")
	if dir == "" {
		t.Skip("GAR_CORPUS is not set")
	}
	return dir
}

func TestVerdictsAgreeWithPapersParser(t *testing.T) {
	dir := corpusDir(t)
	for _, set := range []string{"descriptors", "quirks"} {
		table := string(must(os.ReadFile(filepath.Join(dir, set+"-verdicts.tsv"))))
		for _, row := range slices.Collect(strings.Lines(table))[1:] {
			column := strings.Split(strings.TrimSuffix(row, "\n"), "\t")
			file, verdict := column[0], column[1]
			t.Run(file, func(t *testing.T) {
				d, err := parseDescriptor(bukkitFormat, must(os.ReadFile(filepath.Join(dir, set, file))))
				if accepted := verdict == "ok" && !slices.Contains(refusedAfterParsing, file); accepted != (err == nil) {
					t.Fatalf("error = %v, and Paper says %s", err, row)
				} else if !accepted {
					return
				}
				got := []string{d.Name, d.Version, d.Main, cmp.Or(d.APIVersion, "null")}
				for _, list := range [][]string{d.Depend, d.SoftDepend, d.LoadBefore, d.Provides, d.Libraries} {
					got = append(got, strings.Join(list, ","))
				}
				if want := slices.Concat(column[2:6], column[7:12]); !slices.Equal(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			})
		}
	}
}

func TestRealPaperDescriptorsAreRead(t *testing.T) {
	files := must(filepath.Glob(filepath.Join(corpusDir(t), "descriptors", "*."+paperFormat)))
	if len(files) == 0 {
		t.Fatal("the corpus has no paper-plugin.yml")
	}
	for _, file := range files {
		// They are sources, with placeholders that a build fills in.
		text := os.Expand(string(must(os.ReadFile(file))), func(string) string { return "1.21" })
		if d, err := parseDescriptor(paperFormat, []byte(text)); err != nil || d.Name == "" {
			t.Errorf("%s: got %+v, %v", filepath.Base(file), d, err)
		}
	}
}
