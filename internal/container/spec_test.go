package container

import (
	"slices"
	"testing"

	"github.com/opencontainers/runtime-spec/specs-go"
)

func TestSeccompAllowsEveryIoctlButBtrfs(t *testing.T) {
	spec := &specs.Spec{Process: &specs.Process{Capabilities: &specs.LinuxCapabilities{}}, Linux: &specs.Linux{}}
	if err := confine(t.Context(), nil, nil, spec); err != nil || spec.Linux.Seccomp.DefaultAction != specs.ActErrno {
		t.Fatalf("the profile is not an allow-list: %v", err)
	}
	for kind := range uint64(256) {
		for _, rest := range []uint64{0, 0x5000_0018, ^uint64(0xff00)} {
			request := rest | kind<<8
			allowed := slices.ContainsFunc(spec.Linux.Seccomp.Syscalls, func(rule specs.LinuxSyscall) bool {
				return rule.Action == specs.ActAllow && slices.Contains(rule.Names, "ioctl") &&
					!slices.ContainsFunc(rule.Args, func(arg specs.LinuxSeccompArg) bool {
						return arg.Index != 1 || arg.Op != specs.OpMaskedEqual || request&arg.Value != arg.ValueTwo
					})
			})
			if allowed != (kind != 0x94) {
				t.Errorf("ioctl %#x: allowed is %t", request, allowed)
			}
		}
	}
}
