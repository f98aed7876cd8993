package ctl

import "errors"

// On Windows garctl only explains logs and inspects jars, so it has no console to lock and no editor.

func (*keyboard) await() error { return nil }

func (*terminal) nano(string) error { return errors.ErrUnsupported }
