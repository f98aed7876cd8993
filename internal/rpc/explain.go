package rpc

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/inert"
)

// Explain words an error from strict JSON decoding for whoever wrote the JSON.
// It returns nil for nil.
func Explain(err error) error {
	field := func(at jsontext.Pointer) string { return inert.Clip(strings.TrimPrefix(string(at), "/"), 100) }
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("field %q is given twice", field(syntax.JSONPointer))
		}
		return fmt.Errorf("bad JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	meaning, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return err
	case meaning.JSONPointer == "":
		return errors.New("expected a JSON object")
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("there is no field %q; names are case-sensitive", field(meaning.JSONPointer))
	}
	return fmt.Errorf("field %q has the wrong type", field(meaning.JSONPointer))
}
