package evidence

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSavedFile is the size of the largest key file or anchor file.
const maxSavedFile = 4 << 20

// ReadPublicKey is [ParsePublicKey] for a file.
func ReadPublicKey(path string) (ed25519.PublicKey, error) { return readSaved(path, ParsePublicKey) }

// ParsePublicKey returns the key whose 32 bytes file holds in base64. It takes
// nothing else but white space: a key that was picked out of other text, such
// as a bundle, might not be the one that the user trusts.
func ParsePublicKey(file []byte) (ed25519.PublicKey, error) {
	key, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(savedText(file)), ""))
	if err != nil || len(key) != ed25519.PublicKeySize {
		return nil, errors.New("does not hold 32 bytes in base64 and nothing else")
	}
	return key, nil
}

// savedText decodes a file that an editor or a shell may have saved.
func savedText(file []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), file) // It replaces what it cannot decode.
	return string(text)
}

// readSaved parses a small file. The errors of parse follow the file's name.
func readSaved[T any](path string, parse func([]byte) (T, error)) (value T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer f.Close()
	file, err := io.ReadAll(io.LimitReader(f, maxSavedFile+1))
	if err != nil {
		return value, err
	}
	if len(file) > maxSavedFile {
		return value, fmt.Errorf("%s is larger than %d MiB", path, maxSavedFile>>20)
	}
	if value, err = parse(file); err != nil {
		return value, fmt.Errorf("%s %w", path, err)
	}
	return value, nil
}
