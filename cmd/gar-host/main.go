// Command gar-host observes the appliance for gar-core.
package main

import (
	"gar/internal/appliance"
	"gar/internal/daemon"
	"gar/internal/service/host"
	"gar/internal/service/reader"
)

func main() {
	roles := daemon.Roles{"observe": host.Run, "read": reader.Live, "console": reader.Console}
	for _, site := range appliance.Clones() {
		roles["read "+site.Name] = reader.Clone(site)
	}
	daemon.Main(roles)
}
