package jar

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	mainDigest = regexp.MustCompile(`(?im)^SHA-256-Digest-Manifest-Main-Attributes: (\S+)`)
	blankLine  = regexp.MustCompile(`\n\r?\n`)
)

// checkSignatures refuses a jar that took in a signed library together with its
// signature. Paper opens jars with verification on, so it can read nothing of
// such a one. This finds that accident, and verifies no signature.
func (a archive) checkSignatures() error {
	var signatures []string
	for name := range a {
		stem, isSignature := strings.CutSuffix(name, ".SF")
		if isSignature && path.Dir(name) == "META-INF" && (a[stem+".RSA"] != nil || a[stem+".DSA"] != nil || a[stem+".EC"] != nil) {
			signatures = append(signatures, name)
		}
	}
	if len(signatures) == 0 || a[manifestName] == nil {
		return nil
	}
	const enough = 64 << 10 // for the main section, which comes first
	manifest, err := a.head(manifestName, enough)
	end := blankLine.FindIndex(manifest)
	if err != nil || end == nil {
		return err
	}
	sum := sha256.Sum256(manifest[:end[1]])

	name := slices.Min(signatures)
	signature, err := a.head(name, enough)
	signed := mainDigest.FindStringSubmatch(unfoldManifest.Replace(string(signature)))
	if signed != nil && signed[1] != base64.StdEncoding.EncodeToString(sum[:]) {
		return fmt.Errorf("the signature %s is of another jar, so Java refuses this one: its build must leave that file out", quote(name))
	}
	return err
}
