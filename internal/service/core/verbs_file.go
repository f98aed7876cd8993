package core

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"

	"gar/internal/appliance"
	"gar/internal/durable"
	"gar/internal/fault"
	"gar/internal/settings"
	"gar/internal/verb"
)

// verbsFile is the owner's verbs as they were last read.
type verbsFile struct {
	mu      sync.Mutex
	text    string // empty until it has been read
	mistake error  // in text
	inForce verb.Catalogue
}

// verbs returns the catalogue in force.
func (c *core) verbs() verb.Catalogue {
	c.verbsFile.mu.Lock()
	defer c.verbsFile.mu.Unlock()
	c.loadVerbs()
	return c.verbsFile.inForce
}

// loadVerbs puts the file in force if it has changed and is good, and keeps a
// copy, which is what is in force while the file is not good. If the copy is
// no good either, no verb is, since the owner may have disabled shipped ones.
// The caller holds the lock.
func (c *core) loadVerbs() {
	f := &c.verbsFile
	text, err := c.verbsText(appliance.VerbsFile)
	if err == nil && text != "" && text == f.text {
		return
	}
	if f.text, f.mistake = text, err; err == nil {
		f.inForce, f.mistake = verb.Parse([]byte(text))
	}
	good, err := c.verbsText(appliance.GoodVerbsFile)
	if f.mistake == nil {
		if err = nil; text != good {
			err = durable.WriteFile(c.stateFile(appliance.GoodVerbsFile), []byte(text), 0o600)
		}
		c.warnings.set("verbs", err)
		return
	}
	stays := "the last good catalogue stays in force"
	if f.inForce = (verb.Catalogue{}); err == nil {
		f.inForce, err = verb.Parse([]byte(good))
	}
	if err != nil {
		stays = "no verb is in force"
	}
	c.warnings.set("verbs", fault.New(fault.InvalidRequest, "your verbs have a mistake, so %s: %v", stays, f.mistake).WithHint("garctl policy edit"))
}

// verbsText returns a file in UTF-8, or the template if there is none.
func (c *core) verbsText(name string) (string, error) {
	file, err := os.ReadFile(c.stateFile(name))
	if errors.Is(err, fs.ErrNotExist) {
		return verb.Template, nil
	}
	return strings.ToValidUTF8(settings.Text(file), "\uFFFD"), err
}
