package core

import (
	"regexp"
	"slices"

	"gar/internal/fault"
	"gar/internal/tool"
)

// deepPath matches a path from a folder in which the server or a plugin names
// files after players. It captures that folder.
var deepPath = regexp.MustCompile(`(\b(?:playerdata|players|stats|advancements|plugins/[^/\s]+)/)[^:;"]*[^:;"\s]`)

// withoutFileNames returns op as an agent may see it. When a step fails on a
// file, the kernel's error names that file, which can be a player's name or ID.
func withoutFileNames(op tool.Operation) tool.Operation {
	op.Failure, op.Steps = hideFilesIn(op.Failure), slices.Clone(op.Steps)
	for i, step := range op.Steps {
		op.Steps[i].Detail, op.Steps[i].Failure = hideFiles(step.Detail), hideFilesIn(step.Failure)
	}
	return op
}

func hideFiles(text string) string { return deepPath.ReplaceAllString(text, "$1[file]") }

func hideFilesIn(e *fault.Error) *fault.Error {
	if e == nil {
		return nil
	}
	return &fault.Error{Code: e.Code, Message: hideFiles(e.Message), Hint: hideFiles(e.Hint)}
}
