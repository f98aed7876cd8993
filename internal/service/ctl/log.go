package ctl

type logCmd struct{}
