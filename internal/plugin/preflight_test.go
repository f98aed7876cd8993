package plugin

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"gar/internal/fault"
)

// described returns the jar that words describe, as in "Homes depend=Vault,Maps".
func described(words string) Artifact {
	name, rest, _ := strings.Cut(words, " ")
	d := Descriptor{Name: name, Version: "1", APIVersion: "1.21"}
	for word := range strings.FieldsSeq(rest) {
		key, value, _ := strings.Cut(word, "=")
		list := strings.Split(value, ",")
		switch key {
		case "paper":
			d.Format, d.Bootstrap = PaperFormat, &Bootstrap{Class: value}
		case "unrecorded":
			d.Format = PaperFormat
		case "early":
			d.Depend, d.Bootstrap.Depend = list, list
		case "earlyafter":
			d.Bootstrap.LoadAfter = list
		case "v", "api", "main", "loader":
			*map[string]*string{"v": &d.Version, "api": &d.APIVersion, "main": &d.Main, "loader": &d.Loader}[key] = value
		default:
			*map[string]*[]string{
				"depend": &d.Depend, "soft": &d.SoftDepend, "before": &d.LoadBefore, "after": &d.LoadAfter, "provides": &d.Provides, "libraries": &d.Libraries,
			}[key] = list
		}
	}
	return Artifact{SHA256: words, Descriptor: d}
}

// A trial is a server's plugins and changes to them, each parted by "; ", where
// -NAME is a removal. The outcome is "refused: " and the reason, or the warnings.
type trial struct{ installed, changes, want string }

func (c trial) outcome(settings Loading) string {
	d := Deployment{Server: Server{MinecraftVersion: "1.21.4"}}
	for words := range strings.SplitSeq(c.installed, "; ") {
		d.Plugins = append(d.Plugins, described(words))
	}
	var changes []Change
	for words := range strings.SplitSeq(c.changes, "; ") {
		a := described(strings.TrimPrefix(words, "-"))
		change := Change{Plugin: a.Plugin()}
		if old, found := d.Find(a.Plugin()); found {
			change.From = &old
		}
		if words[0] != '-' {
			change.To = &a
		}
		changes = append(changes, change)
	}
	result, err := d.CheckUnder(settings, changes)
	if fault.Is(err, fault.UnsupportedPluginTransition) {
		return "refused: " + err.Error()
	}
	return strings.Join(result.Warnings, "\n")
}

func try(t *testing.T, settings Loading, trials ...trial) {
	t.Helper()
	for _, c := range trials {
		if got := c.outcome(settings); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%q on %q:\n got %s\nwant %s", c.changes, c.installed, got, c.want)
		}
	}
}

const spark = "spark main=me.lucko.spark.bukkit.BukkitSparkPlugin"

func TestRefusalNamesAllThatIsMissingAndAllWhoNeedIt(t *testing.T) {
	try(t, Loading{},
		trial{"Vault; Homes depend=Vault; Shop depend=Vault; Signs depend=Shop", "-Vault",
			"refused: Homes 1 and Shop 1 need Vault, which this change would take away; Signs 1 needs Shop, which cannot load without Vault"},
		trial{"Maps", "Shop depend=Bank,Vault", "refused: Shop 1 needs Bank, which is not installed; Shop 1 needs Vault, which is not installed"},
		trial{"Vault", "Shop depend=vault", "refused: Shop 1 needs vault, which is not installed: Paper does not take Vault for it"},
		trial{"Bank provides=Vault; Shop depend=Vault", "Bank v=2", "refused: Shop 1 needs Vault, which this change would take away"},
		trial{"Broken depend=Absent", "Shop depend=Broken", "refused: Shop 1 needs Broken, which cannot load without Absent"},
		trial{spark, "Shop depend=spark", "refused: Shop 1 needs spark, which Paper bundles"},
		trial{"Core paper", "Addon paper=B early=Core", "refused: Addon 1 needs Core, at bootstrap, and it has no bootstrapper"},
		trial{"Core paper=B", "Addon paper=B early=Core", ""},
		trial{"Core unrecorded", "Addon paper=B early=Core", ""},
		trial{"Maps", "Shop depend=GARGuard soft=Absent", ""},
	)
}

func TestChangesAreJudgedTogether(t *testing.T) {
	try(t, Loading{},
		trial{"Vault; Shop depend=Vault", "-Vault; -Shop", ""},
		trial{"Vault; Shop depend=Vault", "-Vault; Bank provides=Vault", ""},
		trial{"Core; Addon depend=Core; Old", "Addon v=2 depend=Core,Lib; Core v=2; Lib; -Old", ""},
	)
}

func TestWhatWasAlreadyWrongBlocksNothing(t *testing.T) {
	const mess = "Broken depend=Absent,Maps; Maps; A depend=B; B depend=A; Vault; Bank provides=Vault; Future api=99.1"
	try(t, Loading{},
		trial{mess, "Shop", ""}, trial{mess, "-Maps", ""}, trial{mess, "A v=2 depend=B", ""},
		trial{mess, "Broken v=2 depend=Absent", "refused: Broken 2 needs Absent"},
	)
}

func TestOneNameIsOnePlugin(t *testing.T) {
	try(t, Loading{},
		trial{"Vault", "Bank provides=vault", "refused: Bank 1 provides vault, so Paper would refuse the plugin of that name"},
		trial{"Bank provides=Vault", "Vault", "refused: Bank 1 provides Vault"},
		trial{"Maps", "Bank provides=GARGuard", "refused: Bank 1 provides GARGuard"},
		trial{"Bank provides=Vault", "Coins provides=Vault", "Bank 1 and Coins 1 both provide Vault"},
		trial{"Maps", spark, "refused: Paper bundles spark"},
		trial{"Maps", "spark main=a.B", ""},
		trial{"Maps", "maps v=2", "maps 2 spells its name anew, so it will not find its data in plugins/Maps"},
	)
}

func TestCyclesAreJudgedByWhatPaperMakesOfThem(t *testing.T) {
	const broken = "the load order of A, B and C is a cycle: Paper breaks it"
	try(t, Loading{},
		trial{"Maps", "A soft=A", "refused: A 1 names itself"},
		trial{"Maps", "A provides=A", "refused: A 1 names itself"},
		trial{"A depend=B", "B depend=A", "refused: A and B require each other in a cycle"},
		trial{"A depend=X; B provides=X depend=C", "C depend=A", "refused: A, B and C require each other"},
		trial{"A paper depend=B after=B", "B paper depend=A after=A", "refused: A and B require each other"},
		trial{"A paper depend=B", "B paper depend=A", ""},
		trial{"A soft=B", "B depend=A", ""},
		trial{"A depend=B before=B", "B depend=A", ""},
		trial{"A soft=B; B soft=C", "C soft=A", broken},
		trial{"A before=B; B before=C", "C paper soft=A before=A", broken},
		trial{"A soft=B; B soft=C; C soft=A", "C v=2 soft=A", ""},
		trial{"A paper=X earlyafter=B", "B paper=X earlyafter=A", "the load order of A and B is a cycle: Paper breaks it"},
		trial{"A soft=B; B soft=C; C soft=A,D", "D soft=A", "the load order of A, B, C and D is a cycle: it overlaps another"},
	)
}

func TestAPIVersionIsHeldBetweenTheMinimumAndTheServer(t *testing.T) {
	try(t, Loading{MinimumAPI: "1.20"},
		trial{"Old api=1.13", "A api=1.20.0", ""},
		trial{"Maps", "A api=1.9", "refused: A 1 has api-version 1.9, and bukkit.yml's minimum-api is 1.20"},
		trial{"Maps", "A api=", "refused: A 1 has no api-version, and"},
		trial{"Maps", "A paper api=1.19", ""},
		trial{"Maps", "A paper api=26.1", "refused: A 1 needs Minecraft 26.1, and the server runs 1.21.4"},
		trial{"Maps", "A api=1.21.", ""},
		trial{"Maps", "A api=26", `refused: A 1 has api-version "26"`},
	)
	try(t, Loading{MinimumAPI: "none"}, trial{"Maps", "A api=none", "A 1 has no api-version, so Paper treats it"})
}

func TestWorldKeepsItsGenerator(t *testing.T) {
	try(t, Loading{Generators: []Generator{
		{Plugin: "void", World: "sky", File: "bukkit.yml"}, {Plugin: "Plots", World: "town", File: "worlds.yml", Manager: "worlds"},
	}},
		trial{"Void", "-Void", `refused: Void 1 generates the world "sky" (bukkit.yml): without it`},
		trial{"Air provides=Void", "Air v=2", `refused: Air 1 generates the world "sky"`},
		trial{"Void", "Void v=2", `Void 1 generates the world "sky" (bukkit.yml): after this change`},
		trial{"Void", "-Void; Air provides=Void", "Void 1 generates"},
		trial{"Plots; Worlds", "-Plots", `refused: Plots 1 generates the world "town"`},
		trial{"Plots; Worlds", "-Plots; -Worlds", ""},
		trial{"Void; Maps", "-Maps", ""},
	)
	try(t, Loading{Unread: []string{"bukkit.yml"}}, trial{"Void", "-Void", "bukkit.yml could not be read"})
}

func TestDownloadedCodeIsDisclosedByName(t *testing.T) {
	try(t, Loading{},
		trial{"Maps", "A libraries=g:a:1,g:b:2", "A 1 downloads code at start, which its hash does not cover: g:a:1, g:b:2,"},
		trial{"Maps", "A loader=a.Loader", "A 1 may download any code at start, which its hash does not cover: its loader a.Loader"},
	)
}

func TestOrderOfChangesDecidesNothing(t *testing.T) {
	names := []string{"A", "B", "C", "D", "E"}
	rapid.Check(t, func(t *rapid.T) {
		some := func(label string) []string {
			return rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 4, rapid.ID).Draw(t, label)
		}
		describe := func(name string) string {
			rule := rapid.SampledFrom([]string{"depend", "soft", "before", "provides"}).Draw(t, "rule")
			return fmt.Sprintf("%s %s=%s", name, rule, rapid.SampledFrom(append(names, "X")).Draw(t, "other"))
		}
		var installed, changes []string
		for _, name := range some("installed") {
			installed = append(installed, describe(name))
		}
		for _, name := range some("changed") {
			changes = append(changes, rapid.SampledFrom([]string{"-" + name, describe(name) + " v=2"}).Draw(t, "change"))
		}
		refused := func(changes []string) bool {
			c := trial{installed: strings.Join(installed, "; "), changes: strings.Join(changes, "; ")}
			return strings.HasPrefix(c.outcome(Loading{}), "refused")
		}
		if refused(changes) != refused(rapid.Permutation(changes).Draw(t, "order")) {
			t.Fatalf("%q on %q", changes, installed)
		}
	})
}

func TestKnotsAreThePluginsThatReachEachOther(t *testing.T) {
	name := rapid.SampledFrom(strings.Fields("A B C D E F"))
	rapid.Check(t, func(t *rapid.T) {
		o := order{}
		for range rapid.IntRange(0, 12).Draw(t, "rules") {
			o.add(name.Draw(t, "name"), name.Draw(t, "earlier"))
		}
		reaches := func(from, to string) bool {
			reached := slices.Clone(o[from])
			for i := 0; i < len(reached); i++ {
				for _, next := range o[reached[i]] {
					if !slices.Contains(reached, next) {
						reached = append(reached, next)
					}
				}
			}
			return slices.Contains(reached, to)
		}
		a, b := name.Draw(t, "a"), name.Draw(t, "b")
		tied := slices.ContainsFunc(o.knots(), func(knot order) bool { return knot[a] != nil && knot[b] != nil })
		if tied != (reaches(a, b) && reaches(b, a)) {
			t.Fatalf("%v has the knots %v", o, o.knots())
		}
	})
}

// A stored intent's digest is computed afresh from what its record decodes to.
func TestDescriptorWithoutLoadOrderIsStoredAsItWas(t *testing.T) {
	const stored = `{"format":"paper-plugin.yml","name":"A","version":"1","main":"a.B","api_version":"1.21",` +
		`"depend":[],"softdepend":[],"provides":[],"libraries":[],"java_release":21}`
	var d Descriptor
	if err := json.Unmarshal([]byte(stored), &d); err != nil {
		t.Fatal(err)
	}
	if again, err := json.Marshal(d); string(again) != stored {
		t.Errorf("%s, %v", again, err)
	}
}
