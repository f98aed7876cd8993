package core

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// onlyRead are the owner's methods that decide and change nothing.
var onlyRead = strings.Fields(`GetStatus Diagnose QualifyPropose QualifyWatch IntentList IntentShow OperationList OperationWatch
	GateStatus EgressList ArtifactInspect ArtifactList PluginList StrayList ServerErrors ServerOutput
	FileList FileDiff FileVersions FileRead PointList UndoChoices BackupDrives BackupList NotifyStatus SettingsShow MachineShow
	AgentList SSHStatus OSStatus OSDisks OSSlots OSInspect OSTrustList CatalogList RehearsalWatch RehearsalList RehearsalLogs AccessList AccessShow PolicyShow PolicyExplain
	AuditRead AuditAnchor`)

// recorders put a record in the log.
var recorders = []string{"(*core.change).record", "(*core.journal).record", "(*core.journal).recordAnyway", "(*gar/internal/evidence.Log).Prune"}

// recordedLater maps a method that runs when the log may not work to the function that records it.
var recordedLater = map[string]string{"Rescue": "noteSalvage"}

// A source is this package, type-checked.
type source struct {
	types.Info
	files  []*ast.File
	bodies map[types.Object]ast.Node
}

// exportsOf returns the file that has the types of each package.
func exportsOf(t *testing.T, packages []string) map[string]string {
	t.Helper()
	listed, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, packages...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	return exports
}

func loadSource(t *testing.T) *source {
	t.Helper()
	set := token.NewFileSet()
	s := &source{Info: types.Info{Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{}}, bodies: map[types.Object]ast.Node{}}
	var imports []string
	names, _ := filepath.Glob("*.go")
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(set, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		s.files = append(s.files, file)
		for _, imported := range file.Imports {
			imports = append(imports, strings.Trim(imported.Path.Value, `"`))
		}
	}
	exports := exportsOf(t, imports)
	config := types.Config{Importer: importer.ForCompiler(set, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	if _, err := config.Check("core", set, s.files, &s.Info); err != nil {
		t.Fatal(err)
	}
	for _, file := range s.files {
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok {
				s.bodies[s.Defs[f.Name]] = f.Body
			}
		}
	}
	return s
}

// reach adds to seen all that node names, and all that this package's functions among them do.
func (s *source) reach(node ast.Node, seen map[string]bool) map[string]bool {
	for n := range ast.Preorder(node) {
		id, _ := n.(*ast.Ident)
		switch used := s.Uses[id].(type) {
		case *types.Const:
			if used.Pkg() != nil {
				seen[used.Pkg().Name()+"."+used.Name()] = true
			}
		case *types.Func:
			if name, body := used.Origin().FullName(), s.bodies[used.Origin()]; !seen[name] {
				if seen[name] = true; body != nil {
					s.reach(body, seen)
				}
			}
		}
	}
	return seen
}

// ownerMethods returns the handler of each method that is offered to the owner.
func (s *source) ownerMethods() map[string]ast.Node {
	handlers := map[string]ast.Node{}
	for _, file := range s.files {
		for n := range ast.Preorder(file) {
			call, ok := n.(*ast.CallExpr)
			if !ok || !slices.Contains([]string{"own", "ownOnceOwned", "guard"}, types.ExprString(call.Fun)) {
				continue
			}
			if method, ok := call.Args[2].(*ast.SelectorExpr); ok {
				handlers[method.Sel.Name] = call.Args[3]
			}
		}
	}
	return handlers
}

// The test reads the code, so it holds for a method that no other test calls.
func TestEveryOwnerMethodRecordsOrOnlyReads(t *testing.T) {
	s := loadSource(t)
	methods := s.ownerMethods()
	for _, name := range onlyRead {
		if methods[name] == nil {
			t.Errorf("%s is no longer an owner's method", name)
		}
	}
	for object, body := range s.bodies {
		for method, recorder := range recordedLater {
			if object.Name() == recorder {
				methods[method] = body
			}
		}
	}
	for name, handler := range methods {
		seen := s.reach(handler, map[string]bool{})
		records := seen["session.Owner"] && slices.ContainsFunc(recorders, func(name string) bool { return seen[name] })
		if !records && !slices.Contains(onlyRead, name) {
			t.Errorf("%s records nothing in the owner's name; if it changes nothing either, add it to onlyRead", name)
		}
	}
}
