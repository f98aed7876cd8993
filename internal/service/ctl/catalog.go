package ctl

type catalogCmd struct{}
