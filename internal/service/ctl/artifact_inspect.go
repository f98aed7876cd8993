package ctl

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/paper/jar"
	"gar/internal/plugin"
)

type artifactInspectCmd struct {
	File      string `arg:"" help:"The jar. On the appliance, its name in the inbox."`
	Minecraft string `placeholder:"VERSION" help:"Also refuse a jar that Paper for this version would not load."`
}

// An inspection is what garctl tells of a jar. Every field is always present.
type inspection struct {
	Name         string    `json:"name"`
	Version      string    `json:"version"`
	PluginID     plugin.ID `json:"plugin_id"`
	Format       string    `json:"format"`
	Main         string    `json:"main"`
	APIVersion   string    `json:"api_version"`
	JavaRelease  int       `json:"java_release"`
	Depend       []string  `json:"depend"`
	SoftDepend   []string  `json:"softdepend"`
	LoadBefore   []string  `json:"loadbefore"`
	LoadAfter    []string  `json:"loadafter"`
	Provides     []string  `json:"provides"`
	Libraries    []string  `json:"libraries"`
	Loader       string    `json:"loader"`
	Bootstrapper string    `json:"bootstrapper"`
	SHA256       string    `json:"sha256"`
	Size         int64     `json:"size"`
	Warnings     []string  `json:"warnings"`
}

// Run leaves the parsing to the job that has no network, where there is one.
func (c artifactInspectCmd) Run(ctx context.Context, o *owner) (err error) {
	release, _, _ := strings.Cut(c.Minecraft, "-")
	if version, _ := plugin.ParseAPIVersion(release); c.Minecraft != "" && version == "" {
		return fault.New(fault.InvalidRequest, "--minecraft takes a version such as 1.21.4 or 26.2, not %q", c.Minecraft)
	}
	var a plugin.Artifact
	if onAppliance() {
		a, err = call(ctx, o, api.ArtifactInspect, strings.TrimPrefix(c.File, appliance.InboxDir+"/"))
	} else {
		a, err = readJar(c.File)
	}
	if err := cmp.Or(err, plugin.Server{MinecraftVersion: c.Minecraft}.CanLoad(a)); err != nil {
		return err
	}
	if o.json {
		return o.printJSON(inspectionOf(a))
	}
	o.print(inspectionOf(a).rows())
	return nil
}

// onAppliance looks for the canaries, which are in the image's read-only /usr
// and on no other computer. In doubt, it says yes.
func onAppliance() bool {
	_, err := os.Stat(appliance.CanaryDir)
	return !errors.Is(err, fs.ErrNotExist)
}

// openRegular opens a file of a computer that is not the appliance, and returns its size.
func openRegular(name string) (*os.File, int64, error) {
	// Opening a FIFO would wait for its writer.
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, 0, fault.New(fault.NotFound, "there is no file %s", name)
	case err == nil && !info.Mode().IsRegular():
		return nil, 0, fault.New(fault.InvalidRequest, "%s is not a regular file", name)
	}
	file, openErr := os.Open(name)
	if err := cmp.Or(err, openErr); err != nil {
		return nil, 0, fault.New(fault.InvalidRequest, "%v", err)
	}
	return file, info.Size(), nil
}

func readJar(name string) (a plugin.Artifact, _ error) {
	file, size, err := openRegular(name)
	if err != nil {
		return a, err
	}
	defer file.Close()
	if a.Descriptor, err = jar.Inspect(file, size); err != nil {
		return a, fault.New(fault.InvalidRequest, "%s: %v", name, err)
	}
	hash := sha256.New()
	a.Size, err = io.Copy(hash, file)
	a.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return a, err
}

func inspectionOf(a plugin.Artifact) inspection {
	d := a.Descriptor
	i := inspection{
		Name: d.Name, Version: d.Version, PluginID: d.ID(), Format: d.Format, Main: d.Main,
		APIVersion: d.APIVersion, JavaRelease: d.JavaRelease,
		Depend: d.Depend, SoftDepend: d.SoftDepend, LoadBefore: d.LoadBefore, LoadAfter: d.LoadAfter, Provides: d.Provides,
		Libraries: d.Libraries, Loader: d.Loader, SHA256: a.SHA256, Size: a.Size, Warnings: a.Cautions(),
	}
	if d.Bootstrap != nil {
		i.Bootstrapper = d.Bootstrap.Class
	}
	return i
}

func (i inspection) rows() (rows table) {
	add := func(label string, values ...string) {
		if text := strings.Join(values, ", "); text != "" {
			rows.add(label, text)
		}
	}
	add("Name", i.Name)
	add("Version", i.Version)
	add("Descriptor", i.Format)
	add("Main class", i.Main)
	add("API version", i.APIVersion)
	rows.add("Java", i.JavaRelease)
	add("Requires", i.Depend...)
	add("Can use", i.SoftDepend...)
	add("Loads before", i.LoadBefore...)
	add("Loads after", i.LoadAfter...)
	add("Provides", i.Provides...)
	add("Bootstrapper", i.Bootstrapper)
	add("SHA-256", i.SHA256)
	for _, warning := range i.Warnings {
		add("Warning", warning)
	}
	return rows
}
