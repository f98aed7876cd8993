//go:build !linux

package rpc

import (
	"errors"
	"net"
)

// UserOf knows nobody: only the appliance serves, and it runs Linux.
func UserOf(net.Conn) (int, error) { return 0, errors.ErrUnsupported }
