package ctl

type artifactInspectCmd struct{}
