package api

import (
	"gar/internal/catalog"
	"gar/internal/fault"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/tool"
)

// The owner's calls about catalogues.
const (
	// CatalogList asks no service.
	CatalogList rpc.Method[rpc.None, Catalog] = "/catalog/list"
	// CatalogMatch asks about the jars of some installed plugins, or of all, that have no match yet.
	CatalogMatch rpc.Method[[]plugin.ID, Catalog] = "/catalog/match"
	// CatalogUpdates asks afresh, about some installed plugins or about all.
	CatalogUpdates rpc.Method[[]plugin.ID, tool.Updates] = "/catalog/updates"
	// CatalogTrust takes the projects that the owner was shown.
	CatalogTrust rpc.Method[[]catalog.Trust, rpc.None] = "/catalog/trust"
	// CatalogUntrust gives the IDs of the intents that it rejected.
	CatalogUntrust rpc.Method[[]plugin.ID, []string]     = "/catalog/untrust"
	CatalogStage   rpc.Method[catalog.Wish, tool.Staged] = "/catalog/stage"

	// ArtifactTrust and ArtifactRemove take an artifact's ID.
	ArtifactTrust  rpc.Method[string, plugin.Artifact] = "/artifact/trust"
	ArtifactRemove rpc.Method[string, plugin.Artifact] = "/artifact/remove"
)

// A Catalog is what the appliance knows of where its plugins come from.
type Catalog struct {
	// Plugins are those that are installed, or for which a project is trusted.
	Plugins []Sourced `json:"plugins"`
	Waiting []Waiting `json:"waiting"`
	// Problems are the services that could not be asked just now.
	Problems []*fault.Error `json:"problems"`
}

// Sourced is a plugin with its projects.
type Sourced struct {
	Plugin    plugin.ID `json:"plugin_id"`
	Installed bool      `json:"installed"`
	Version   string    `json:"version"`
	// Match is about the installed jar.
	Match   tool.MatchStatus `json:"match,omitzero"`
	Project *catalog.Project `json:"project,omitzero"`
	Trusted *catalog.Project `json:"trusted_project,omitzero"`
}

// Waiting is a staged jar that is not trusted.
type Waiting struct {
	catalog.Staged
	Name    string          `json:"name"`
	Project catalog.Project `json:"project"`
	Doubt   string          `json:"doubt"`
}

// The download job's calls to a catalogue.
const (
	// DownloadMatch leaves out the jars that it did not get to.
	DownloadMatch rpc.Method[Question[[]catalog.Digests], Answer[[]catalog.Match]] = "/catalog/match"
	// DownloadListings leaves out the projects that it did not get to.
	DownloadListings rpc.Method[Question[[]catalog.ProjectID], Answer[[]catalog.Listing]] = "/catalog/listings"
	DownloadOffer    rpc.Method[Question[catalog.Wish], Answer[Offer]]                    = "/catalog/offer"
	// DownloadPlugin gives the file's name among the downloads.
	DownloadPlugin rpc.Method[FetchPlugin, string] = "/catalog/fetch"
)

// A Question is for one catalogue, on behalf of a server.
type Question[T any] struct {
	Service   catalog.Service `json:"service"`
	Minecraft string          `json:"minecraft"`
	About     T               `json:"about"`
}

// An Answer is all that a catalogue said before any failure.
type Answer[T any] struct {
	Found   T            `json:"found"`
	Failure *fault.Error `json:"failure,omitzero"`
	// QuietMS is how long the catalogue must now be left alone.
	QuietMS int64 `json:"quiet_ms"`
}

// An Offer is the version that a wish names.
type Offer struct {
	Project catalog.Project `json:"project"`
	Version catalog.Version `json:"version"`
}

// FetchPlugin downloads a catalogue's file, if that leaves enough of the data volume free.
type FetchPlugin struct {
	Service    catalog.Service `json:"service"`
	File       catalog.File    `json:"file"`
	LeaveBytes uint64          `json:"leave_bytes"`
}

// InspectDigests takes the SHA-256 of stored jars, and gives all their digests.
const InspectDigests rpc.Method[[]string, []catalog.Digests] = "/digests"
