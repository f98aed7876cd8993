package store

import "gar/internal/catalog"

// Matches holds what the catalogues have said of each jar, by its SHA-256.
func (tx *Tx) Matches() Table[catalog.Match] { return Table[catalog.Match]{tx, "catalog/matches"} }

// Trusts holds the project that the owner trusts for a plugin, by the plugin's ID.
func (tx *Tx) Trusts() Table[catalog.Trust] { return Table[catalog.Trust]{tx, "catalog/trusts"} }

// Staged marks the artifacts that are only as trusted as their projects, by their IDs.
func (tx *Tx) Staged() Table[catalog.Staged] { return Table[catalog.Staged]{tx, "catalog/staged"} }
