package backup

import (
	"cmp"
	"crypto/ed25519"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"gar/internal/fault"
	"gar/internal/network"
	"gar/internal/plugin"
	"gar/internal/point"
)

// ManifestFormat is the version of a manifest, and of the layout of its backup.
const ManifestFormat = 1

const (
	// MaxManifest bounds a manifest, in bytes, so that it fits in a request to a job.
	MaxManifest = 768 << 10
	// otherVersions is how many of a plugin's jars are carried besides the deployed one.
	otherVersions = 3
)

// A Manifest is what a backup knows of the appliance. It has no member for what
// gives access: the passphrase, SSH keys, sessions, grants and approvals.
type Manifest struct {
	Format     int    `json:"format"`
	Enrollment string `json:"enrollment_id"`
	// Point is the restore point that the folder was read from.
	Point     point.Point       `json:"point"`
	Artifacts []plugin.Artifact `json:"artifacts"`
	Network   network.Policy    `json:"network"`
	Reopen    network.Reopen    `json:"reopen"`
	Muted     []string          `json:"muted"`
	// Settings and Notify are those files, or empty where there was none.
	Settings []byte `json:"settings"`
	Notify   []byte `json:"notify"`
	// Verbs and GoodVerbs are likewise the owner's verbs, and the last that had no mistake.
	Verbs     []byte `json:"verbs,omitempty"`
	GoodVerbs []byte `json:"good_verbs,omitempty"`
	// Name and TimeZone are the machine's. Its addresses suit no other.
	Name     string   `json:"name"`
	TimeZone string   `json:"time_zone"`
	Evidence Evidence `json:"evidence"`
}

// Evidence describes the log as far as a backup holds it, which is up to a signature.
type Evidence struct {
	Seq   uint64            `json:"head_seq"`
	Hash  string            `json:"head_hash"`
	Bytes int64             `json:"bytes"`
	Key   ed25519.PublicKey `json:"public_key"`
	// PrunedSeq and PrunedHash name the record that the log follows, if its start was deleted.
	PrunedSeq  uint64 `json:"pruned_seq,omitzero"`
	PrunedHash string `json:"pruned_hash,omitzero"`
	// Anchor is the line of the checkpoint with which the log ends.
	Anchor string `json:"anchor,omitzero"`
}

// ParseManifest reads a manifest.
func ParseManifest(file []byte) (m Manifest, _ error) {
	var version struct {
		Format int `json:"format"`
	}
	err := json.Unmarshal(file, &version)
	if err == nil && version.Format != ManifestFormat {
		return m, fault.New(fault.BackupNotReady, "the backup has format %d, and this release reads format %d", version.Format, ManifestFormat).
			WithHint("garctl os update")
	}
	if err == nil {
		err = json.Unmarshal(file, &m)
	}
	if err != nil {
		return m, fmt.Errorf("the backup's manifest cannot be read: %w", err)
	}
	return m, nil
}

// Carry returns m with some of the artifacts: the deployed ones, and the highest
// few other versions of each plugin, as far as they fit in MaxManifest.
func (m Manifest) Carry(all []plugin.Artifact) (Manifest, error) {
	m.Artifacts = nil
	encoded, err := json.Marshal(m)
	if err != nil {
		return m, err
	}
	size := len(encoded)
	if size > MaxManifest {
		return m, invalid("the installed plugins and the settings take %d KiB to describe, and a backup has %d for that", size>>10, MaxManifest>>10)
	}
	for _, a := range byWorth(all, m.Deployed()) {
		if encoded, err = json.Marshal(a); err != nil {
			return m, err
		}
		if grown := size + len(encoded) + len(","); grown <= MaxManifest {
			m.Artifacts, size = append(m.Artifacts, a), grown
		}
	}
	return m, nil
}

// byWorth returns the deployed artifacts, then the highest other version of every
// plugin, then the second highest, and so on to otherVersions.
func byWorth(all []plugin.Artifact, deployed []string) []plugin.Artifact {
	var ranks [1 + otherVersions][]plugin.Artifact
	others := map[plugin.ID]int{}
	for _, a := range slices.SortedFunc(slices.Values(all), highestFirst) {
		if slices.Contains(deployed, a.SHA256) {
			ranks[0] = append(ranks[0], a)
		} else if rank := others[a.Plugin()] + 1; rank <= otherVersions {
			ranks[rank], others[a.Plugin()] = append(ranks[rank], a), rank
		}
	}
	return slices.Concat(ranks[:]...)
}

func highestFirst(a, b plugin.Artifact) int {
	v, w := a.Descriptor.Version, b.Descriptor.Version
	return cmp.Or(plugin.CompareVersions(w, v), cmp.Compare(w, v), cmp.Compare(a.SHA256, b.SHA256))
}

// Deployed returns the hashes of the jars that the server ran, which no backup lacks.
func (m Manifest) Deployed() []string {
	return append(hashes(m.Point.Deployment.Plugins), m.Point.Deployment.Server.SHA256)
}

// Needed returns those, and the hash of any jar of Mojang's that it takes to start.
func (m Manifest) Needed() []string {
	if sum := m.Point.Deployment.Server.Mojang.SHA256; sum != "" {
		return append(m.Deployed(), sum)
	}
	return m.Deployed()
}

// Jars returns those, and the hashes of the other artifacts, sorted.
func (m Manifest) Jars() []string {
	return slices.Compact(slices.Sorted(slices.Values(append(m.Needed(), hashes(m.Artifacts)...))))
}

func hashes(artifacts []plugin.Artifact) (sums []string) {
	for _, a := range artifacts {
		sums = append(sums, a.SHA256)
	}
	return sums
}
