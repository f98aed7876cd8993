package core

import (
	"slices"

	"gar/internal/audit"
	"gar/internal/fault"
	"gar/internal/tool"
)

// withoutFileNames returns op as an agent may see it. When a step fails on a
// file, the kernel's error names that file, which can be a player's name or ID.
func withoutFileNames(op tool.Operation) tool.Operation {
	op.Failure, op.Steps = hideFilesIn(op.Failure), slices.Clone(op.Steps)
	for i, step := range op.Steps {
		op.Steps[i].Detail, op.Steps[i].Failure = audit.WithoutFiles(step.Detail), hideFilesIn(step.Failure)
	}
	return op
}

func hideFilesIn(e *fault.Error) *fault.Error {
	if e == nil {
		return nil
	}
	return &fault.Error{Code: e.Code, Message: audit.WithoutFiles(e.Message), Hint: audit.WithoutFiles(e.Hint)}
}
