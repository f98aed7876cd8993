package plugin

import (
	"slices"
	"strings"
	"testing"
)

func jar(name, version string, depend ...string) *Artifact {
	return &Artifact{
		SHA256: strings.Repeat(name+version, 32), Trusted: true,
		Descriptor: Descriptor{Name: name, Version: version, Depend: depend},
	}
}

func deployment() Deployment {
	return Deployment{
		Generation: 3, Server: Server{MinecraftVersion: "1.21.4"},
		Plugins: []Artifact{*jar("Broken", "1", "Absent"), *jar("Homes", "1", "Vault"), *jar("Vault", "1")},
	}
}

func says(err error, want string) bool {
	return (err == nil) == (want == "") && (err == nil || strings.Contains(err.Error(), want))
}

func TestPlanRefusesWhatCannotBeDone(t *testing.T) {
	untrusted := jar("Homes", "2")
	untrusted.Trusted = false
	for _, c := range []struct {
		action  Action
		id      ID
		target  *Artifact
		refusal string
	}{
		{Update, "homes", jar("Homes", "2"), ""},
		{Install, "shop", jar("Shop", "1"), ""},
		{Remove, "homes", nil, ""},
		{Install, "garguard", jar("GARGuard", "9"), "part of the appliance"},
		{Update, "homes", jar("Vault", "2"), "not a version of homes"},
		{Update, "homes", untrusted, "has not trusted"},
		{Install, "homes", jar("Homes", "2"), "Homes 1 is already installed"},
		{Update, "homes", jar("Homes", "1"), "this very jar"},
		{Update, "shop", jar("Shop", "1"), "shop is not installed"},
		{Remove, "shop", nil, "shop is not installed"},
	} {
		change, err := deployment().Plan(c.action, c.id, c.target)
		if !says(err, c.refusal) || err == nil && (change.To != c.target || (change.From == nil) != (c.action == Install)) {
			t.Errorf("%s %s: %+v, %v; want %q", c.action, c.id, change, err, c.refusal)
		}
	}
}

func put(a *Artifact) Change {
	c := Change{Action: Install, Plugin: a.Plugin(), To: a}
	if old, found := deployment().Find(a.Plugin()); found {
		c.Action, c.From = Update, &old
	}
	return c
}

func TestPreflightRefusesWhatWouldNotLoad(t *testing.T) {
	shop := func(d Descriptor) Change {
		d.Name, d.Version = "Shop", "1"
		return put(&Artifact{SHA256: "shop", Descriptor: d})
	}
	noVault := Change{Action: Remove, Plugin: "vault", From: jar("Vault", "1")}
	for i, c := range []struct {
		changes []Change
		refusal string
	}{
		{[]Change{shop(Descriptor{JavaRelease: 25, APIVersion: "1.21.4"})}, ""},
		{[]Change{shop(Descriptor{APIVersion: "1.9"})}, ""},
		{[]Change{shop(Descriptor{JavaRelease: 26})}, "Java 26, and the appliance runs Java 25"},
		{[]Change{shop(Descriptor{APIVersion: "1.21.10"})}, "needs Minecraft 1.21.10, and the server runs 1.21.4"},
		{[]Change{shop(Descriptor{APIVersion: "26.1"})}, "needs Minecraft 26.1"},
		{[]Change{shop(Descriptor{APIVersion: "new"})}, "not two or three numbers"},
		{[]Change{put(jar("Shop", "1", "Bank"))}, "Shop 1 needs Bank, which is not installed"},
		{[]Change{put(jar("Shop", "1", "Bank")), put(jar("Bank", "1"))}, ""},
		{[]Change{noVault}, "Homes 1 needs Vault, which this change would take away"},
		{[]Change{noVault, shop(Descriptor{Provides: []string{"Vault"}})}, ""},
	} {
		if _, err := deployment().Check(c.changes); !says(err, c.refusal) {
			t.Errorf("%d: got %v, want %q", i, err, c.refusal)
		}
	}
}

func TestDependentsAreTheUnchangedPluginsThatUseAChangedOne(t *testing.T) {
	vault := put(jar("Vault", "2"))
	if got, err := deployment().Check([]Change{vault}); !slices.Equal(got.Dependents, []string{"Homes"}) {
		t.Errorf("Vault alone: %v, %v", got.Dependents, err)
	}
	if got, err := deployment().Check([]Change{vault, put(jar("Homes", "2", "Vault"))}); err != nil || len(got.Dependents) > 0 {
		t.Errorf("Vault with Homes: %v, %v", got.Dependents, err)
	}
}

func TestNextGenerationLeavesTheLastAlone(t *testing.T) {
	d := deployment()
	next := d.With([]Change{put(jar("Homes", "2")), {Action: Remove, Plugin: "broken"}})
	if next.Generation != 4 || len(next.Plugins) != 2 || next.Plugins[0].String() != "Homes 2" || d.Plugins[1].String() != "Homes 1" {
		t.Errorf("%v follows %v", next, d)
	}
}
