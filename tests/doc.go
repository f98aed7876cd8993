// Package tests boots the built image and uses it as an owner, an agent and a
// player would. The build tags "container" and "vm" choose the tier. In both,
// the server is the stand-in, not Paper.
package tests
