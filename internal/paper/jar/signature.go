package jar

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"hash"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	mainDigest = regexp.MustCompile(`(?m)^(SHA1|SHA-256|SHA-384|SHA-512)-Digest-Manifest-Main-Attributes: (\S+)`)
	digests    = map[string]func() hash.Hash{"SHA1": sha1.New, "SHA-256": sha256.New, "SHA-384": sha512.New384, "SHA-512": sha512.New}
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
	name := slices.Min(signatures)
	signature, err := a.head(name, enough)
	signed := mainDigest.FindStringSubmatch(unfoldManifest.Replace(string(signature)))
	if signed == nil {
		return err
	}
	digest := digests[signed[1]]()
	digest.Write(manifest[:end[1]])
	if signed[2] != base64.StdEncoding.EncodeToString(digest.Sum(nil)) {
		return fmt.Errorf("the signature %s is of another jar, so Java refuses this one: its build must leave that file out", quote(name))
	}
	return nil
}
