package download

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/migration"
	"gar/internal/plugin"
)

const (
	project = "https://fill.papermc.io/v3/projects/paper"
	// maxTried is how many versions are searched for a stable build, and maxListed how many are suggested.
	maxTried, maxListed = 5, 12
)

var versionName = regexp.MustCompile(`^[0-9][0-9a-z.-]{0,31}$`)

// Find returns the build that wish names: "latest" for the newest stable one, a
// version for its newest stable one, or VERSION@BUILD for exactly that.
func (c Client) Find(ctx context.Context, wish string) (plugin.Build, error) {
	c.Progress("asking PaperMC for its builds", 0, 0)
	versions, err := c.versions(ctx)
	if err != nil {
		return plugin.Build{}, err
	}
	releases := slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return strings.Contains(v, "-") })
	wish = strings.ToLower(strings.TrimSpace(wish))
	if wish == "latest" {
		return c.latest(ctx, releases[:min(len(releases), maxTried)])
	}
	version, number, exact := strings.Cut(wish, "@")
	if !slices.Contains(versions, version) {
		return plugin.Build{}, fault.New(fault.NotFound, "%q is not a version of Paper that GAR runs (%s and later)", inert.Clip(version, 40), migration.Oldest).
			WithHint("give latest, or one of: %s", strings.Join(releases[:min(len(releases), maxListed)], ", "))
	}
	builds, err := c.builds(ctx, version)
	if err != nil {
		return plugin.Build{}, err
	}
	wanted := plugin.Build.Stable
	if exact {
		wanted = func(b plugin.Build) bool { return strconv.Itoa(b.Number) == number }
	}
	switch i := slices.IndexFunc(builds, wanted); {
	case i >= 0:
		return builds[i], nil
	case len(builds) == 0:
		return plugin.Build{}, fault.New(fault.NotFound, "Paper %s has no build yet", version).WithHint("give latest")
	case exact:
		return plugin.Build{}, fault.New(fault.NotFound, "Paper %s has no build %q", version, inert.Clip(number, 20)).WithHint("its newest is %s", builds[0])
	}
	return plugin.Build{}, fault.New(fault.NotFound, "Paper %s has no stable build yet", version).
		WithHint("give latest for the newest version that has one, or %s to risk your worlds on that %s build", builds[0], builds[0].Channel)
}

func (c Client) latest(ctx context.Context, versions []string) (plugin.Build, error) {
	for _, version := range versions {
		builds, err := c.builds(ctx, version)
		if err != nil {
			return plugin.Build{}, err
		}
		if i := slices.IndexFunc(builds, plugin.Build.Stable); i >= 0 {
			return builds[i], nil
		}
	}
	return plugin.Build{}, fault.New(fault.NotFound, "none of Paper's %d newest versions has a stable build", len(versions))
}

// versions returns those that GAR supports, newest first.
func (c Client) versions(ctx context.Context) ([]string, error) {
	var answer struct {
		Families map[string][]string `json:"versions"`
	}
	if err := c.ask(ctx, project, &answer); err != nil {
		return nil, err
	}
	versions := slices.DeleteFunc(slices.Concat(slices.Collect(maps.Values(answer.Families))...), func(v string) bool {
		return !versionName.MatchString(v) || plugin.CompareVersions(v, migration.Oldest) < 0
	})
	if len(versions) == 0 {
		return nil, fault.New(fault.PreconditionUnavailable, "PaperMC lists no version of Paper")
	}
	slices.SortFunc(versions, func(a, b string) int { return plugin.CompareVersions(b, a) })
	return versions, nil
}

// builds returns those of a version that have a jar of known hash and size, newest first.
func (c Client) builds(ctx context.Context, version string) (builds []plugin.Build, _ error) {
	var answer []struct {
		ID        int    `json:"id"`
		Channel   string `json:"channel"`
		Downloads map[string]struct {
			Name      string `json:"name"`
			Size      int64  `json:"size"`
			URL       string `json:"url"`
			Checksums struct {
				SHA256 string `json:"sha256"`
			} `json:"checksums"`
		} `json:"downloads"`
	}
	if err := c.ask(ctx, project+"/versions/"+version+"/builds", &answer); err != nil {
		return nil, err
	}
	for _, b := range answer {
		jar := b.Downloads["server:default"]
		if _, err := appliance.Artifact(jar.Checksums.SHA256); err == nil && jar.Size > 0 {
			builds = append(builds, plugin.Build{Version: version, Number: b.ID, Channel: inert.Clip(b.Channel, 20), Jar: plugin.Download{
				SHA256: jar.Checksums.SHA256, URL: jar.URL, File: inert.Clip(jar.Name, 100), Size: jar.Size,
			}})
		}
	}
	slices.SortFunc(builds, func(a, b plugin.Build) int { return cmp.Compare(b.Number, a.Number) })
	return builds, nil
}
