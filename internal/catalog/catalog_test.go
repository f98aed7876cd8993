package catalog

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gar/internal/plugin"
)

func jar(name string, provides ...string) plugin.Artifact {
	return plugin.Artifact{Descriptor: plugin.Descriptor{Name: name, Version: "1", Provides: provides}}
}

func TestWishHoldsNothingButIDs(t *testing.T) {
	for w, valid := range map[Wish]bool{
		{Project: "modrinth:Vebnzrzj", Version: "cfNN7sys", Plugin: "luckperms"}: true,
		{Project: "hangar:ViaVersion", Version: "31"}:                            true,

		{}:                                  false,
		{Project: "luckperms"}:              false,
		{Project: "spigot:1"}:               false,
		{Project: "https://a.test/b.jar"}:   false,
		{Project: "modrinth:.."}:            false,
		{Project: "modrinth:a/../b"}:        false,
		{Project: "modrinth:a?b"}:           false,
		{Project: "modrinth:a\n"}:           false,
		{Project: "hangar:1", Version: "a"}: false,

		{Project: "modrinth:a", Version: "1.2.3"}: false,
		{Project: "modrinth:a", Plugin: "Homes"}:  false,
	} {
		if err := w.Validate(); (err == nil) != valid {
			t.Errorf("%+v: got %v", w, err)
		}
	}
}

func TestTrustInAProjectCoversOneName(t *testing.T) {
	d := plugin.Deployment{Plugins: []plugin.Artifact{jar("Homes", "Warps"), jar("Shop", "Vault")}}
	trusts := map[plugin.ID]Trust{"homes": {"homes", Project{ID: "hangar:1"}}, "shop": {"shop", Project{ID: "hangar:2"}}}
	for _, c := range []struct {
		jar  plugin.Artifact
		want string
	}{
		{jar("Homes"), ""},
		{jar("HOMES", "Warps", "Beds"), ""},
		{jar("Shop"), "the owner trusts hangar:2 for shop"},
		{jar("Other"), "trusts no project for other"},
		{jar("Homes", "shop"), "answers to the name shop"},
		{jar("Homes", "Vault"), "answers to the name vault"},
		{jar("Homes", "GARGuard"), "answers to the name garguard"},
	} {
		if got := Doubt(c.jar, "hangar:1", trusts[c.jar.Plugin()], d); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q, want %q", c.jar.Descriptor, got, c.want)
		}
	}
}

// Field case 2.
func TestJarIsBelievedOverTheCatalogue(t *testing.T) {
	for _, c := range []struct{ name, api, server, want string }{
		{"Homes", "1.21.11", "26.2", "<nil>"},
		{"Homes", "1.21.9", "1.21.11", "<nil>"},
		{"Homes", "1.21.11", "1.21.9", "whatever the catalogue says"},
		{"Homes", "26.1", "1.21.11", "whatever the catalogue says"},
		{"Shop", "1.21", "26.2", "not a version of homes"},
		{"GARGuard", "1.21", "26.2", "part of the appliance"},
	} {
		a := jar(c.name)
		a.Descriptor.APIVersion = c.api
		if err := Admit(a, "homes", plugin.Server{MinecraftVersion: c.server}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAddOnIsSucceededByTheSameAddOn(t *testing.T) {
	v := Version{Files: []File{{Name: "Homes-2.10.0.jar"}, {Name: "HomesChat-2.10.0.jar"}, {Name: "Homes-Pl3xMap-2.10.0.jar"}}}
	for earlier, want := range map[string]int{"": 0, "Homes-2.9.jar": 0, "Renamed-1.0.jar": 0, "homeschat-2.9.1-SNAPSHOT.jar": 1, "Homes-Pl3xMap-2.9.jar": 2} {
		if got, err := v.File(earlier); err != nil || got != v.Files[want] {
			t.Errorf("%q: got %s, %v", earlier, got.Name, err)
		}
	}
}

func TestJarIsUnmatchedOnlyOnceEveryServiceDeniesIt(t *testing.T) {
	now := time.Now()
	m := Match{}.With(Hangar, Match{}, now)
	if since := now.Add(-time.Hour); !m.DeniedAt().IsZero() || !m.Due(Modrinth, since) || m.Due(Hangar, since) {
		t.Errorf("after one denial got %+v", m)
	}
	if m = m.With(Modrinth, Match{}, now.Add(time.Minute)); !m.DeniedAt().Equal(now) || !m.Due(Hangar, now) {
		t.Errorf("after both got %+v", m)
	}
}
