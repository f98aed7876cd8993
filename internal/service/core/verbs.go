package core

import (
	"context"

	"gar/internal/session"
	"gar/internal/tool"
	"gar/internal/verb"
)

// verbs returns the catalogue in force.
func (c *core) verbs() verb.Catalogue { return verb.Shipped() }

func (c *core) listVerbs(_ context.Context, s session.Session, at tool.Cursor) (result tool.Verbs, _ error) {
	inScope := func(yield func(tool.Verb) bool) {
		for _, v := range c.verbs().Verbs() {
			if v.Name > at.Cursor && s.Scope.ListsVerb(v.Name) == nil && !yield(tool.VerbOf(v)) {
				return
			}
		}
	}
	var more bool
	if result.Verbs, more = take(inScope, tool.MaxLimit); more {
		result.NextCursor = result.Verbs[len(result.Verbs)-1].Name
	}
	return result, nil
}
