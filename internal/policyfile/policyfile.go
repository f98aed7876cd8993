// Package policyfile passes the owner's network policy from gar-core to the
// units that apply it. The file is on a tmpfs, so they outlast a restart of
// gar-core and get nothing from an earlier boot.
package policyfile

import (
	"fmt"
	"os"

	"github.com/go-json-experiment/json"

	"gar/internal/durable"
	"gar/internal/network"
)

// A File is the path of the policy.
type File string

// Write replaces the policy.
func (f File) Write(p network.Policy) error {
	encoded, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return durable.WriteFile(string(f), encoded, 0o644)
}

// Read returns the policy or, with an error, one that allows nothing.
func (f File) Read() (p network.Policy, err error) {
	encoded, err := os.ReadFile(string(f))
	if err == nil {
		err = json.Unmarshal(encoded, &p)
	}
	if err != nil {
		return network.Policy{}, fmt.Errorf("the network policy: %w", err)
	}
	return p, nil
}
