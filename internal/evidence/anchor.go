package evidence

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// A checkpoint has no nested object, so it is a pair of braces with none between.
	flatObject = regexp.MustCompile(`\{[^{}]*\}`)
	// checkpointSign finds a checkpoint even if most of it is lost.
	checkpointSign = regexp.MustCompile(`"v":"agw-evidence-v\d+","type|"type":"checkpoint"|"issuedAt":|"signature":"`)
	// A mail client starts each quoted line with these.
	quoteMarks = regexp.MustCompile(`(?m)^[> \t]+`)
	// retyped undoes what a word processor does, and the escapes of a message
	// that was saved as JSON.
	retyped = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, `\"`, `"`, `\/`, `/`)
)

// ReadAnchors is [ParseAnchors] for a file.
func ReadAnchors(path string) ([]Checkpoint, error) { return readSaved(path, ParseAnchors) }

// ParseAnchors returns the distinct checkpoints in file, which may be pasted
// from a chat or a mail with whatever surrounded them. Leniency is safe here,
// because a checkpoint that was misread fails its signature.
//
// It is an error if there is none, or if one is damaged: to pass over the
// latest anchor would hide the very cut that it is there to show.
func ParseAnchors(file []byte) ([]Checkpoint, error) {
	var anchors []Checkpoint
	d, known := newDecoder(), map[string]bool{}
	take := func(object string) error {
		l, err := d.anyLine([]byte(object))
		if l.Checkpoint != nil && !known[l.Checkpoint.String()] {
			known[l.Checkpoint.String()] = true
			anchors = append(anchors, *l.Checkpoint)
		}
		return err
	}

	// Whole lines are taken as they are, whatever another writer put in them.
	lines := slices.DeleteFunc(strings.Split(savedText(file), "\n"), func(line string) bool { return take(line) == nil })
	rest := retyped.Replace(strings.Map(dropBlank, quoteMarks.ReplaceAllString(strings.Join(lines, "\n"), "")))
	for _, object := range flatObject.FindAllString(rest, -1) {
		if err := take(object); err != nil && checkpointSign.MatchString(object) {
			return nil, fmt.Errorf("holds a damaged checkpoint: %w", malformed(0, err))
		}
	}
	switch {
	case checkpointSign.MatchString(flatObject.ReplaceAllString(rest, "")):
		return nil, errors.New("holds a checkpoint that is cut short")
	case len(anchors) == 0:
		return nil, errors.New("holds no checkpoint")
	}
	return anchors, nil
}

// dropBlank removes what a wrapped line gains: white space, and marks of no width.
func dropBlank(r rune) rune {
	if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}
